/* The C interface of spoke-tokenizers. It runs a file from `spoke-tokenizers convert --to
 * compiled`.
 *
 * A tokenizer never changes once it is open. Any number of threads may use one, and it stays usable
 * in the child of a fork. A function that can fail returns NULL and fills in `error`, if that is
 * not NULL itself.
 */
#ifndef SPOKE_TOKENIZERS_H_
#define SPOKE_TOKENIZERS_H_

#include <stddef.h>
#include <stdint.h>

#if !defined(_WIN32)
#define SPOKE_API __attribute__((visibility("default")))
#elif defined(SPOKE_BUILDING_LIBRARY)
#define SPOKE_API __declspec(dllexport)
#else
#define SPOKE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct spoke_tokenizer spoke_tokenizer;
typedef struct spoke_array spoke_array;

typedef enum spoke_error_code {
  SPOKE_ERROR_ARGUMENT = 1, /* A damaged file, an unknown id, or text that cannot be encoded. */
  SPOKE_ERROR_ISA,          /* SPOKE_ISA names an instruction set that this CPU lacks. */
  SPOKE_ERROR_MEMORY,
  SPOKE_ERROR_SYSTEM /* A file cannot be read. */
} spoke_error_code;

typedef struct spoke_error {
  spoke_error_code code;
  char message[1020];
} spoke_error;

/* Text is UTF-8. Anything else is safe to pass, but its ids are unspecified. */
typedef struct spoke_text {
  const char* data;
  size_t size;
} spoke_text;

/* Maps the file, which must not change while it is open. On Windows, `path` is UTF-8. */
SPOKE_API spoke_tokenizer* spoke_tokenizer_open(const char* path, spoke_error* error);
/* The same for a file's content, which is aligned to 8 bytes and outlives the tokenizer. */
SPOKE_API spoke_tokenizer* spoke_tokenizer_from_memory(const void* data, size_t size,
                                                       spoke_error* error);
SPOKE_API void spoke_tokenizer_free(spoke_tokenizer* tokenizer);

/* One more than the highest id. */
SPOKE_API uint32_t spoke_tokenizer_id_count(const spoke_tokenizer* tokenizer);

/* Returns uint32_t ids, and writes count + 1 `starts`: text i has ids[starts[i]:starts[i + 1]].
 * It neither truncates nor pads. `threads` is an upper limit. */
SPOKE_API spoke_array* spoke_tokenizer_encode(const spoke_tokenizer* tokenizer,
                                              const spoke_text* texts, size_t count,
                                              int add_special_tokens, size_t threads,
                                              int64_t* starts, spoke_error* error);
/* Returns bytes, which hold parts of characters where the ids do. */
SPOKE_API spoke_array* spoke_tokenizer_decode(const spoke_tokenizer* tokenizer, const uint32_t* ids,
                                              size_t count, int skip_special_tokens,
                                              spoke_error* error);

SPOKE_API void* spoke_array_data(spoke_array* array);
/* Counts items, not bytes. */
SPOKE_API size_t spoke_array_size(const spoke_array* array);
SPOKE_API void spoke_array_free(spoke_array* array);

#ifdef __cplusplus
}
#endif

#endif /* SPOKE_TOKENIZERS_H_ */
