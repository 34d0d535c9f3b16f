// The C interface. No exception gets past it.
#include <spoke/tokenizers.h>

#include <cstdio>
#include <new>

#include "isa.hpp"
#include "tokenizer.hpp"

namespace core = spoke::core;

struct spoke_tokenizer : core::Tokenizer {
  using Tokenizer::Tokenizer;
};

struct spoke_array {
  template <typename T>
  explicit spoke_array(core::Buffer<T> buffer)
      : size(buffer.size()), memory(std::move(buffer).release()) {}

  size_t size;
  core::Allocation memory;
};

namespace {

void report(spoke_error* error, spoke_error_code code, const std::exception& cause) {
  error->code = code;
  std::snprintf(error->message, sizeof error->message, "%s", cause.what());
}

template <typename Body>
auto guarded(spoke_error* error, Body body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::invalid_argument& cause) {
    report(error, SPOKE_ERROR_ARGUMENT, cause);
  } catch (const core::IsaError& cause) {
    report(error, SPOKE_ERROR_ISA, cause);
  } catch (const std::bad_alloc& cause) {
    report(error, SPOKE_ERROR_MEMORY, cause);
  } catch (const std::exception& cause) {
    report(error, SPOKE_ERROR_SYSTEM, cause);
  }
  return nullptr;
}

}  // namespace

const char* spoke_active_isa(spoke_error* error) {
  return guarded(error, [] { return core::isa_name(core::active_isa()); });
}

const char* spoke_supported_isa(size_t index) {
  const std::span<const core::Isa> isas = core::supported_isas();
  return index < isas.size() ? core::isa_name(isas[index]) : nullptr;
}

spoke_tokenizer* spoke_tokenizer_new(const spoke_tables* tables, spoke_error* error) {
  return guarded(error, [&] { return new spoke_tokenizer(*tables); });
}

spoke_tokenizer* spoke_tokenizer_with_added_tokens(const spoke_tokenizer* base,
                                                   const spoke_added_token* tokens, size_t count,
                                                   spoke_error* error) {
  return guarded(error, [&] { return new spoke_tokenizer(*base, {tokens, count}); });
}

void spoke_tokenizer_free(spoke_tokenizer* tokenizer) { delete tokenizer; }

spoke_array* spoke_tokenizer_encode(const spoke_tokenizer* tokenizer, const spoke_text* texts,
                                    size_t count, size_t threads, int64_t* starts,
                                    spoke_error* error) {
  return guarded(
      error, [&] { return new spoke_array(tokenizer->encode({texts, count}, threads, starts)); });
}

spoke_array* spoke_tokenizer_decode(const spoke_tokenizer* tokenizer, const uint32_t* ids,
                                    size_t count, int skip_special_tokens, spoke_error* error) {
  return guarded(error, [&] {
    return new spoke_array(tokenizer->decode({ids, count}, skip_special_tokens != 0));
  });
}

spoke_array* spoke_tokenizer_segment(const spoke_tokenizer* tokenizer, spoke_text text,
                                     spoke_error* error) {
  return guarded(error,
                 [&] { return new spoke_array(tokenizer->segment({text.data, text.size})); });
}

const spoke_tokenizer* spoke_tokenizer_reset_cache(const spoke_tokenizer* tokenizer,
                                                   spoke_error* error) {
  return guarded(error, [&] {
    tokenizer->reset_cache();
    return tokenizer;
  });
}

void* spoke_array_data(spoke_array* array) { return array->memory.get(); }

size_t spoke_array_size(const spoke_array* array) { return array->size; }

void spoke_array_free(spoke_array* array) { delete array; }
