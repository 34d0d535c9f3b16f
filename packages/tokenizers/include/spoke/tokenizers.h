/* The C interface of spoke-tokenizers.
 *
 * A tokenizer never changes once it is made. Any number of threads may use one, and it stays usable
 * in the child of a fork. A function that can fail returns NULL and fills in `error`. Each copies
 * what it keeps of its arguments.
 */
#ifndef SPOKE_TOKENIZERS_H_
#define SPOKE_TOKENIZERS_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every id, and the number of merges, is below this. */
#define SPOKE_ID_LIMIT 0x1FFFFFu
#define SPOKE_NO_ID 0xFFFFFFFFu

typedef struct spoke_tokenizer spoke_tokenizer;
typedef struct spoke_array spoke_array;

typedef enum spoke_error_code {
  SPOKE_ERROR_ARGUMENT = 1,
  SPOKE_ERROR_ISA,
  SPOKE_ERROR_MEMORY,
  SPOKE_ERROR_SYSTEM
} spoke_error_code;

typedef struct spoke_error {
  spoke_error_code code;
  char message[252];
} spoke_error;

/* Text is UTF-8. Anything else is safe to pass, but where it splits into words is unspecified. */
typedef struct spoke_text {
  const char* data;
  size_t size;
} spoke_text;

typedef struct spoke_merge {
  uint32_t left;
  uint32_t right;
  uint32_t result; /* Spelled as `left` followed by `right`. */
} spoke_merge;

enum { SPOKE_SPLIT_NONE = 0, SPOKE_SPLIT_GPT2 = 1 };

typedef struct spoke_tables {
  /* Token i is token_bytes[token_offsets[i]:token_offsets[i + 1]]. An unused id is empty. */
  spoke_text token_bytes;
  const uint32_t* token_offsets;
  size_t token_offset_count;
  /* The id of each of the 256 bytes. */
  const uint32_t* byte_ids;
  size_t byte_id_count;
  /* In the order of their ranks. A pair that is listed twice has the later rank. */
  const spoke_merge* merges;
  size_t merge_count;
  uint32_t split;
  uint32_t add_prefix_space;
} spoke_tables;

enum {
  SPOKE_ADDED_SINGLE_WORD = 1,
  SPOKE_ADDED_LSTRIP = 2,
  SPOKE_ADDED_RSTRIP = 4,
  SPOKE_ADDED_NORMALIZED = 8,
  SPOKE_ADDED_SPECIAL = 16
};

typedef struct spoke_added_token {
  spoke_text content;
  spoke_text decoded;
  uint32_t id;
  uint32_t flags;
} spoke_added_token;

/* A stretch of a text: an added token with the space that it strips, or plain (SPOKE_NO_ID). */
typedef struct spoke_segment {
  size_t begin;
  size_t end;
  uint32_t id;
} spoke_segment;

/* The instruction set in use: the one that SPOKE_ISA names, or else the best of this CPU. */
const char* spoke_active_isa(spoke_error* error);
/* The instruction sets of this CPU, from the slowest; NULL after the last. */
const char* spoke_supported_isa(size_t index);

spoke_tokenizer* spoke_tokenizer_new(const spoke_tables* tables, spoke_error* error);
/* Shares the model and caches of `base`, and has `tokens` in place of its added tokens. */
spoke_tokenizer* spoke_tokenizer_with_added_tokens(const spoke_tokenizer* base,
                                                   const spoke_added_token* tokens, size_t count,
                                                   spoke_error* error);
void spoke_tokenizer_free(spoke_tokenizer* tokenizer);

/* Returns uint32_t ids, and writes count + 1 `starts`: text i has ids[starts[i]:starts[i + 1]]. */
spoke_array* spoke_tokenizer_encode(const spoke_tokenizer* tokenizer, const spoke_text* texts,
                                    size_t count, size_t threads, int64_t* starts,
                                    spoke_error* error);
/* Returns bytes, which may begin or end inside a character. */
spoke_array* spoke_tokenizer_decode(const spoke_tokenizer* tokenizer, const uint32_t* ids,
                                    size_t count, int skip_special_tokens, spoke_error* error);
/* Returns spoke_segment items. */
spoke_array* spoke_tokenizer_segment(const spoke_tokenizer* tokenizer, spoke_text text,
                                     spoke_error* error);
/* Forgets the words of earlier calls. Returns `tokenizer`. */
const spoke_tokenizer* spoke_tokenizer_reset_cache(const spoke_tokenizer* tokenizer,
                                                   spoke_error* error);

void* spoke_array_data(spoke_array* array);
/* Counts items, not bytes. */
size_t spoke_array_size(const spoke_array* array);
void spoke_array_free(spoke_array* array);

#ifdef __cplusplus
}
#endif

#endif /* SPOKE_TOKENIZERS_H_ */
