// Ownership and exceptions over the C interface. Exceptions are thrown on the caller's side because
// they can lose their type when they cross a shared library's boundary.
#pragma once

#include <spoke/tokenizers.h>

#include <memory>
#include <new>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace spoke {
namespace detail {

template <typename Function, typename... Arguments>
auto* call(Function function, Arguments... arguments) {
  spoke_error error;
  if (auto* result = function(arguments..., &error)) {
    return result;
  }
  switch (error.code) {
    case SPOKE_ERROR_ARGUMENT:
      throw std::invalid_argument(error.message);
    case SPOKE_ERROR_MEMORY:
      throw std::bad_alloc();
    default:
      throw std::runtime_error(error.message);
  }
}

struct Free {
  void operator()(spoke_array* array) const { spoke_array_free(array); }
  void operator()(spoke_tokenizer* tokenizer) const { spoke_tokenizer_free(tokenizer); }
};

}  // namespace detail

inline std::string_view active_isa() { return detail::call(spoke_active_isa); }

inline std::vector<std::string_view> supported_isas() {
  std::vector<std::string_view> names;
  while (const char* name = spoke_supported_isa(names.size())) {
    names.emplace_back(name);
  }
  return names;
}

template <typename T>
class Array {
 public:
  explicit Array(spoke_array* handle) : handle_(handle) {}

  T* data() const { return static_cast<T*>(spoke_array_data(handle_.get())); }
  size_t size() const { return spoke_array_size(handle_.get()); }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }

 private:
  std::unique_ptr<spoke_array, detail::Free> handle_;
};

// Text i has the ids from starts[i] up to starts[i + 1].
struct Batch {
  Array<uint32_t> ids;
  std::vector<int64_t> starts;
};

class Tokenizer {
 public:
  explicit Tokenizer(const spoke_tables& tables)
      : handle_(detail::call(spoke_tokenizer_new, &tables)) {}

  Tokenizer with_added_tokens(std::span<const spoke_added_token> tokens) const {
    return Tokenizer(
        detail::call(spoke_tokenizer_with_added_tokens, get(), tokens.data(), tokens.size()));
  }

  Array<uint32_t> encode(spoke_text text) const {
    int64_t starts[2];
    return Array<uint32_t>(detail::call(spoke_tokenizer_encode, get(), &text, 1u, 1u, starts));
  }

  Batch encode_batch(std::span<const spoke_text> texts, size_t threads) const {
    std::vector<int64_t> starts(texts.size() + 1);
    Array<uint32_t> ids(detail::call(spoke_tokenizer_encode, get(), texts.data(), texts.size(),
                                     threads, starts.data()));
    return {std::move(ids), std::move(starts)};
  }

  Array<char> decode(std::span<const uint32_t> ids, bool skip_special_tokens) const {
    return Array<char>(
        detail::call(spoke_tokenizer_decode, get(), ids.data(), ids.size(), skip_special_tokens));
  }

  Array<spoke_segment> segment(spoke_text text) const {
    return Array<spoke_segment>(detail::call(spoke_tokenizer_segment, get(), text));
  }

  void reset_cache() const { detail::call(spoke_tokenizer_reset_cache, get()); }

 private:
  explicit Tokenizer(spoke_tokenizer* handle) : handle_(handle) {}

  const spoke_tokenizer* get() const { return handle_.get(); }

  std::unique_ptr<spoke_tokenizer, detail::Free> handle_;
};

}  // namespace spoke
