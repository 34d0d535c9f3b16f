// The C interface. No exception gets past it.
#include <spoke/tokenizers.h>

#include <cstdio>
#include <new>

#include "batch.hpp"
#include "compiled_file.hpp"
#include "isa.hpp"
#include "mapped_file.hpp"

namespace core = spoke::core;

struct spoke_tokenizer {
  explicit spoke_tokenizer(core::MappedFile mapped)
      : file(std::move(mapped)),
        parts(core::read_compiled(file.content)),
        engine(parts.model, parts.tables),
        tokenizer(engine, parts.pipeline, nullptr) {}

  core::MappedFile file;
  core::CompiledFile parts;
  core::Engine engine;
  core::Tokenizer tokenizer;
};

struct spoke_array {
  template <typename T>
  explicit spoke_array(core::Buffer<T> buffer)
      : size(buffer.size()), memory(std::move(buffer).release()) {}

  size_t size;
  core::Allocation memory;
};

namespace {

// `subject` is a file's name, or empty.
template <typename Body>
auto guarded(spoke_error* error, const char* subject, Body body) -> decltype(body()) {
  const auto report = [=](spoke_error_code code, const std::exception& cause) {
    if (error != nullptr) {
      error->code = code;
      std::snprintf(error->message, sizeof error->message, "%.800s%s%s", subject,
                    *subject ? ": " : "", cause.what());
    }
  };
  try {
    return body();
  } catch (const std::invalid_argument& cause) {
    report(SPOKE_ERROR_ARGUMENT, cause);
  } catch (const core::IsaError& cause) {
    report(SPOKE_ERROR_ISA, cause);
  } catch (const std::bad_alloc& cause) {
    report(SPOKE_ERROR_MEMORY, cause);
  } catch (const std::exception& cause) {
    report(SPOKE_ERROR_SYSTEM, cause);
  }
  return nullptr;
}

}  // namespace

spoke_tokenizer* spoke_tokenizer_open(const char* path, spoke_error* error) {
  return guarded(error, path, [&] { return new spoke_tokenizer(core::map_file(path)); });
}

spoke_tokenizer* spoke_tokenizer_from_memory(const void* data, size_t size, spoke_error* error) {
  const std::string_view content(static_cast<const char*>(data), size);
  return guarded(error, "", [&] { return new spoke_tokenizer({content, nullptr}); });
}

void spoke_tokenizer_free(spoke_tokenizer* tokenizer) { delete tokenizer; }

uint32_t spoke_tokenizer_id_count(const spoke_tokenizer* tokenizer) {
  return tokenizer->tokenizer.id_count();
}

spoke_array* spoke_tokenizer_encode(const spoke_tokenizer* tokenizer, const spoke_text* texts,
                                    size_t count, int add_special_tokens, size_t threads,
                                    int64_t* starts, spoke_error* error) {
  return guarded(error, "", [&] {
    std::vector<std::string_view> views;
    for (const spoke_text& text : std::span(texts, count)) {
      views.emplace_back(text.data, text.size);
    }
    const core::BatchOptions options = {threads, add_special_tokens != 0};
    core::Buffer<uint32_t> ids = core::encode_batch(tokenizer->tokenizer, views, options, starts);
    ids.trim();
    return new spoke_array(std::move(ids));
  });
}

spoke_array* spoke_tokenizer_decode(const spoke_tokenizer* tokenizer, const uint32_t* ids,
                                    size_t count, int skip_special_tokens, spoke_error* error) {
  return guarded(error, "", [&] {
    return new spoke_array(tokenizer->tokenizer.decode({ids, count}, skip_special_tokens, true));
  });
}

void* spoke_array_data(spoke_array* array) { return array->memory.get(); }

size_t spoke_array_size(const spoke_array* array) { return array->size; }

void spoke_array_free(spoke_array* array) { delete array; }
