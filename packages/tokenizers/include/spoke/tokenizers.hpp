// Ownership and exceptions over the C interface. Exceptions are thrown on the caller's side because
// they can lose their type when they cross a shared library's boundary.
#pragma once

#include <spoke/tokenizers.h>

#include <memory>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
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

// tokenizers.h describes each call.
class Tokenizer {
 public:
  explicit Tokenizer(const std::string& path)
      : handle_(detail::call(spoke_tokenizer_open, path.c_str())) {}
  Tokenizer(const void* data, size_t size)
      : handle_(detail::call(spoke_tokenizer_from_memory, data, size)) {}

  uint32_t id_count() const { return spoke_tokenizer_id_count(get()); }

  Array<uint32_t> encode(std::string_view text, bool add_special_tokens = true) const {
    return encode_batch({&text, 1}, add_special_tokens).ids;
  }

  Batch encode_batch(std::span<const std::string_view> texts, bool add_special_tokens = true,
                     size_t threads = 1) const {
    std::vector<spoke_text> views;
    for (const std::string_view text : texts) {
      views.push_back({text.data(), text.size()});
    }
    std::vector<int64_t> starts(texts.size() + 1);
    Array<uint32_t> ids(detail::call(spoke_tokenizer_encode, get(), views.data(), views.size(),
                                     add_special_tokens, threads, starts.data()));
    return {std::move(ids), std::move(starts)};
  }

  std::string decode(std::span<const uint32_t> ids, bool skip_special_tokens = true) const {
    const Array<char> bytes(
        detail::call(spoke_tokenizer_decode, get(), ids.data(), ids.size(), skip_special_tokens));
    return {bytes.begin(), bytes.end()};
  }

 private:
  const spoke_tokenizer* get() const { return handle_.get(); }

  std::unique_ptr<spoke_tokenizer, detail::Free> handle_;
};

}  // namespace spoke
