/* The C interface of spoke-runtime. It runs the weights.bin of a folder from `spoke-runtime build`.
 *
 * Threads may share a model, whose forward passes then take turns. A sequence is for one thread at
 * a time. A function that fails returns NULL or a negative number, and fills in `error` if that is
 * not NULL itself. Objects may be freed in any order.
 */
#ifndef SPOKE_RUNTIME_H_
#define SPOKE_RUNTIME_H_

#include <stddef.h>
#include <stdint.h>

#if !defined(_WIN32)
#define SPOKE_RUNTIME_API __attribute__((visibility("default")))
#elif defined(SPOKE_BUILDING_RUNTIME)
#define SPOKE_RUNTIME_API __declspec(dllexport)
#else
#define SPOKE_RUNTIME_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct spoke_model spoke_model;
typedef struct spoke_adapter spoke_adapter;
typedef struct spoke_sequence spoke_sequence;
typedef struct spoke_encoder spoke_encoder;

typedef enum spoke_runtime_code {
  SPOKE_RUNTIME_ARGUMENT = 1, /* As an id out of range, or more tokens than the context holds. */
  SPOKE_RUNTIME_FILE,         /* Damaged, truncated, or from a later version. */
  SPOKE_RUNTIME_ISA,          /* SPOKE_ISA names an instruction set that this CPU lacks. */
  SPOKE_RUNTIME_MEMORY,
  SPOKE_RUNTIME_SYSTEM, /* A thread cannot be started. */
  SPOKE_RUNTIME_INTERRUPTED
} spoke_runtime_code;

typedef struct spoke_runtime_error {
  spoke_runtime_code code;
  char message[508];
} spoke_runtime_error;

/* The instruction sets of this CPU, as SPOKE_ISA names them, the slowest first; then NULL. */
SPOKE_RUNTIME_API const char* spoke_runtime_isa(size_t index);

/* `data` is the file's content, best mapped. It is aligned to 8 bytes, and stays unchanged until
 * the model and its sequences are freed. */
SPOKE_RUNTIME_API spoke_model* spoke_model_open(const void* data, size_t size, size_t threads,
                                                spoke_runtime_error* error);
SPOKE_RUNTIME_API void spoke_model_free(spoke_model* model);
SPOKE_RUNTIME_API size_t spoke_model_vocabulary_size(const spoke_model* model);
SPOKE_RUNTIME_API size_t spoke_model_context_length(const spoke_model* model);
/* Under dynamic RoPE scaling, a step that ends past this length turns its tokens for the length at
   which it ends, so their logits depend on the steps. For other models it is the context length. */
SPOKE_RUNTIME_API size_t spoke_model_fixed_rope_length(const spoke_model* model);
/* LongRoPE turns every token anew once a sequence is longer than this. For other models it is the
   context length. */
SPOKE_RUNTIME_API size_t spoke_model_short_rope_length(const spoke_model* model);
/* The number of floats in an embedding. */
SPOKE_RUNTIME_API size_t spoke_model_width(const spoke_model* model);
SPOKE_RUNTIME_API size_t spoke_model_cache_bytes_per_token(const spoke_model* model);
/* The name of the kernels in use, as "avx512+vnni". */
SPOKE_RUNTIME_API const char* spoke_model_kernels(const spoke_model* model);

/* A LoRA adapter, in the format of weights.bin. `data` is copied. */
SPOKE_RUNTIME_API spoke_adapter* spoke_adapter_open(const spoke_model* model, const void* data,
                                                    size_t size, spoke_runtime_error* error);
SPOKE_RUNTIME_API void spoke_adapter_free(spoke_adapter* adapter);

/* A text so far, with its KV cache. `adapter` may be NULL. */
SPOKE_RUNTIME_API spoke_sequence* spoke_sequence_create(const spoke_model* model,
                                                        const spoke_adapter* adapter,
                                                        spoke_runtime_error* error);
/* The copy shares the cache until one of the two changes it. */
SPOKE_RUNTIME_API spoke_sequence* spoke_sequence_copy(const spoke_sequence* sequence,
                                                      spoke_runtime_error* error);
SPOKE_RUNTIME_API void spoke_sequence_free(spoke_sequence* sequence);
SPOKE_RUNTIME_API size_t spoke_sequence_length(const spoke_sequence* sequence);
/* How many of `tokens` the sequence starts with. */
SPOKE_RUNTIME_API size_t spoke_sequence_common_prefix(const spoke_sequence* sequence,
                                                      const int32_t* tokens, size_t count);
/* Keeps at most the first `length` tokens. A run of embeddings that this would cut goes whole. */
SPOKE_RUNTIME_API void spoke_sequence_truncate(spoke_sequence* sequence, size_t length);

/* What an image or a sound is to the model. */
typedef struct spoke_embeddings {
  /* `layers` times `count` rows. The first `count` are the embeddings. The next are added after the
   * first layer, and so on. */
  const float* rows;
  size_t count;
  size_t layers;
  /* For multimodal RoPE, each row's time, height and width from the run's start. It may be NULL. */
  const int32_t* places;
  /* Nonzero if each row also sees the later ones. No step may then end among them. */
  int is_joint;
} spoke_embeddings;

/* Has embeddings stand in for tokens that the sequence has yet to take, from `position` on. They
 * are copied, and replace any that start there or later. Returns 0. */
SPOKE_RUNTIME_API int spoke_sequence_insert(spoke_sequence* sequence, size_t position,
                                            const spoke_embeddings* embeddings,
                                            spoke_runtime_error* error);
/* Gives an empty sequence the rows of an encoder, for a model with cross-attention. Returns 0. */
SPOKE_RUNTIME_API int spoke_sequence_attend_to(spoke_sequence* sequence, const float* rows,
                                               size_t count, spoke_runtime_error* error);

/* Tokens to add to one sequence. `logits` receives those after each of the last `logit_rows`. */
typedef struct spoke_step {
  spoke_sequence* sequence;
  const int32_t* tokens;
  size_t count;
  float* logits;
  size_t logit_rows;
} spoke_step;

/* Runs steps of different sequences together, and returns 0. `interrupted` may be NULL; it is
 * called on this thread after each layer, and stops the pass by returning nonzero. After a failure,
 * every sequence has the tokens that it had before. */
SPOKE_RUNTIME_API int spoke_model_forward(spoke_model* model, const spoke_step* steps, size_t count,
                                          int (*interrupted)(void*), void* argument,
                                          spoke_runtime_error* error);

/* The filters apply in this order. A top_k of 0, a top_p of 1 and a min_p of 0 keep everything. */
typedef struct spoke_sampling {
  float temperature; /* 0 takes the likeliest token. */
  uint32_t top_k;
  float top_p;
  float min_p;
} spoke_sampling;

/* Returns the token that `uniform`, a random number from 0 up to 1, picks from one row of logits.
 */
SPOKE_RUNTIME_API int32_t spoke_model_sample(const spoke_model* model, const float* logits,
                                             const spoke_sampling* sampling, double uniform,
                                             spoke_runtime_error* error);

/* Opens a folder's images.bin or audio.bin, as spoke_model_open does its weights.bin. */
SPOKE_RUNTIME_API spoke_encoder* spoke_encoder_open(const void* data, size_t size, size_t threads,
                                                    spoke_runtime_error* error);
SPOKE_RUNTIME_API void spoke_encoder_free(spoke_encoder* encoder);
SPOKE_RUNTIME_API size_t spoke_encoder_width(const spoke_encoder* encoder);
SPOKE_RUNTIME_API size_t spoke_encoder_layers(const spoke_encoder* encoder);

/* Rows that go through some of an encoder's layers, in place. */
typedef struct spoke_encoding {
  float* rows;
  size_t count;
  size_t first_layer;
  size_t end_layer;
  /* For each row, the first row that it sees and the one after the last. NULL is all of them. */
  const int32_t* spans;
  /* For each row, its time, height and width. NULL is its index. */
  const int32_t* places;
} spoke_encoding;

/* Returns 0. `interrupted` is as in spoke_model_forward. */
SPOKE_RUNTIME_API int spoke_encoder_run(spoke_encoder* encoder, const spoke_encoding* job,
                                        int (*interrupted)(void*), void* argument,
                                        spoke_runtime_error* error);

/* A stage is a named step before or after the layers. Returns the width of the rows that it makes
 * from rows of `inputs` floats. */
SPOKE_RUNTIME_API int32_t spoke_encoder_stage_width(const spoke_encoder* encoder, const char* stage,
                                                    size_t inputs, spoke_runtime_error* error);
/* The rows of `in` start `stride` floats apart. They may overlap, as a convolution's do. */
SPOKE_RUNTIME_API int spoke_encoder_apply(spoke_encoder* encoder, const char* stage,
                                          const float* in, size_t stride, size_t count, float* out,
                                          spoke_runtime_error* error);

#ifdef __cplusplus
}
#endif

#endif /* SPOKE_RUNTIME_H_ */
