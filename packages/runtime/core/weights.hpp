// A model as data: its sizes, its settings and its mapped tensors. A family is a choice of these.
#pragma once

#include <vector>

#include "weights_file.hpp"

namespace spoke::core {

struct Matrix : Tiles {
  std::span<const float> bias;
  // Each column was divided by its factor, and each block then went through the Walsh-Hadamard
  // transform. Both even out what is rounded, and the inputs undo them.
  std::span<const float> factors;
  // For blocks whose values do not centre on zero: what each block adds to each of its weights.
  Tiles shifts;
  // The input that each column takes, if the columns were sorted or padded when they were
  // quantized. A column of padding has the index `inputs`.
  std::span<const uint32_t> order;
  size_t inputs = 0;
  // Its place in Weights::adaptable. The matrices of experts and of the vocabulary have none.
  std::optional<size_t> slot;
};

struct Norm {
  bool is_present = false;
  // LayerNorm takes the mean away first, and RMSNorm does not.
  bool centres = false;
  float epsilon = 0;
  std::span<const float> weight;
  std::span<const float> bias;
};

// The frequencies of rotary position embedding, which may depend on the length of the sequence.
struct Rope {
  size_t pairs;
  std::span<const float> frequencies;
  // Which of a token's three places turns each pair. Without it, the first does.
  std::span<const uint32_t> axes;
  float scale;
  // A longer sequence takes the long frequencies, or else grows its base by `growth`.
  size_t short_length;
  std::span<const float> long_frequencies;
  float long_scale;
  float growth;
  // In place of frequencies: for each position, the cosines and then the sines.
  Matrix table, long_table;
};

struct Expert {
  // Absent where the activation is not gated.
  Matrix gate;
  Matrix up;
  Matrix down;
};

// A query sees its own block and the `local - 1` before it. Of earlier blocks it sees one in
// `stride`, and each head starts `head_step` blocks before the last.
struct BlockSparsity {
  size_t block, local, stride, head_step;
};

struct AttentionWeights {
  explicit operator bool() const { return bool(query); }

  // The place of its keys and values in a page of the cache.
  size_t slot;
  Norm norm;
  Matrix query, key, value;
  Norm query_norm, key_norm;
  std::optional<size_t> rope;
  // A token sees this many, up to itself.
  size_t window;
  std::optional<BlockSparsity> sparsity;
  // For each head, the score of a key that has no value.
  std::span<const float> sinks;
  Matrix out;
  Norm out_norm;
};

// An encoder's layer may lack its attention, or its feed-forward network.
struct Layer {
  // Whether the feed-forward network reads the same input as attention.
  bool is_parallel() const { return attention.norm.is_present && !feed_forward_norm.is_present; }

  AttentionWeights attention;
  // It reads the rows of an encoder.
  AttentionWeights cross_attention;
  Norm feed_forward_norm;
  // Without a router, there is one expert.
  Matrix router;
  std::vector<Expert> experts;
  Norm feed_forward_out_norm;
  float feed_forward_scale;
};

enum class Activation { kSilu, kGeluTanh, kGelu, kSquaredRelu, kClampedSwiglu, kRelu };
enum class Routing { kSoftmaxOfBest, kSparseMixer, kSoftmaxOfAll };

// A step before or after an encoder's layers: a norm, a matrix and an activation, each optional.
struct Stage {
  size_t inputs, outputs;
  Norm norm;
  Matrix matrix;
  std::optional<Activation> activation;
};

// A decoder turns tokens into logits. An encoder turns rows into rows, and has no vocabulary.
enum class Role { kDecoder, kEncoder };

struct Weights {
  Weights(WeightsFile file, Role role);

  Role role;
  size_t vocabulary, context, width, inner_width;
  size_t heads, kv_heads, head_width;
  bool has_float_cache;

  bool norms_centre;
  float norm_epsilon;
  float embedding_scale, attention_scale, residual_scale, logit_scale;
  // 0 is none.
  float qkv_limit, attention_cap, logit_cap;
  std::vector<Rope> ropes;
  bool rope_interleaves;
  // Whether the norms of queries and keys take all heads at once.
  bool norms_span_heads;
  // For each head, what a score gains at each distance from the query, from the farthest behind.
  std::span<const float> distance_bias;

  Activation activation;
  float swiglu_limit, swiglu_slope;
  size_t experts, active_experts;
  Routing routing;
  float router_jitter;

  Matrix embedding;
  // If there are learned positions, the row that is added at each.
  Matrix positions;
  std::vector<Layer> layers;
  Norm output_norm;
  Matrix output;
  // A coarser copy of `output`, which finds the tiles that are worth reading from it.
  Matrix output_draft;
  size_t refined_tiles;
  // The mean row of `output`, which was taken from each row of the draft.
  std::span<const float> output_mean;

  std::map<std::string, Stage> stages;

  struct Adaptable {
    std::string name;
    size_t rows, columns;
  };
  std::vector<Adaptable> adaptable;
};

// LoRA: a matrix's product gains up * (down * input).
struct Adapter {
  Adapter(const Weights& weights, std::span<const uint8_t> file);

  struct Pair {
    Tiles down, up;
  };
  std::vector<uint64_t> content;
  std::vector<Pair> slots;
};

// The row as floats, with its rotation and its shifts undone.
void read_row(const Matrix& matrix, size_t row, float* out);

}  // namespace spoke::core
