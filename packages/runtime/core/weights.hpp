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
  // The input that each column takes, if the columns were sorted when they were quantized.
  std::span<const uint32_t> order;
  // Its place in Weights::adaptable. The matrices of experts and of the vocabulary have none.
  std::optional<size_t> slot;
};

struct Norm {
  bool is_present = false;
  std::span<const float> weight;
  std::span<const float> bias;
};

// The frequencies of rotary position embedding, which may depend on the length of the sequence.
struct Rope {
  std::span<const float> frequencies;
  float scale;
  // A longer sequence takes the long frequencies, or else grows its base by `growth`.
  size_t short_length;
  std::span<const float> long_frequencies;
  float long_scale;
  float growth;
};

struct Expert {
  // Absent where the activation is not gated.
  Matrix gate;
  Matrix up;
  Matrix down;
};

struct Layer {
  Norm attention_norm;
  Matrix query, key, value;
  Norm query_norm, key_norm;
  std::optional<size_t> rope;
  // A token sees this many, itself included.
  size_t window;
  // For each head, the score of a key that has no value.
  std::span<const float> sinks;
  Matrix attention_out;
  Norm attention_out_norm;

  // Without one, the feed-forward network reads the same input as attention.
  Norm feed_forward_norm;
  // Without a router, there is one expert.
  Matrix router;
  std::vector<Expert> experts;
  Norm feed_forward_out_norm;
};

enum class Activation { kSilu, kGeluTanh, kGelu, kSquaredRelu, kClampedSwiglu };
enum class Routing { kSoftmaxOfBest, kSparseMixer };

struct Weights {
  explicit Weights(WeightsFile file);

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

  Activation activation;
  float swiglu_limit, swiglu_slope;
  size_t experts, active_experts;
  Routing routing;
  float router_jitter;

  Matrix embedding;
  std::vector<Layer> layers;
  Norm output_norm;
  Matrix output;
  // A coarser copy of `output`, which finds the tiles that are worth reading from it.
  Matrix output_draft;
  size_t refined_tiles;
  // The mean row of `output`, which was taken from each row of the draft.
  std::span<const float> output_mean;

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
