#include "weights.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "failure.hpp"

namespace spoke::core {
namespace {

constexpr size_t kWidest = 1 << 20;
constexpr size_t kLongest = 1 << 24;

Matrix optional_matrix(WeightsFile& file, const std::string& name, size_t rows, size_t columns) {
  Matrix matrix;
  matrix.inputs = columns;
  matrix.order = file.indices(name + ".order", WeightsFile::kAny, columns);
  static_cast<Tiles&>(matrix) = file.tiles(name, rows, std::max(columns, matrix.order.size()));
  if (matrix) {
    matrix.bias = file.vector(name + ".bias", matrix.rows);
  }
  if (matrix.is_quantized()) {
    matrix.factors = file.vector(name + ".factors", matrix.blocks() * kBlockColumns);
  }
  if (matrix.is_quantized() && matrix.factors.empty()) {
    matrix.shifts = file.tiles(name + ".shifts", matrix.rows, matrix.blocks());
  }
  const bool may_be_sorted = matrix.is_quantized() && matrix.factors.empty();
  if (!matrix.order.empty() && !(may_be_sorted && matrix.order.size() == matrix.columns)) {
    fail(SPOKE_RUNTIME_FILE, "the order of ", name, " does not fit it");
  }
  if (matrix.shifts.precision != Precision::kFloat) {
    fail(SPOKE_RUNTIME_FILE, "the shifts of ", name, " are not floats");
  }
  return matrix;
}

Matrix read_matrix(WeightsFile& file, const std::string& name, size_t rows, size_t columns) {
  if (!file.has(name)) {
    fail(SPOKE_RUNTIME_FILE, "it lacks the matrix ", name);
  }
  return optional_matrix(file, name, rows, columns);
}

Norm read_norm(WeightsFile& file, const std::string& name, size_t width, const Weights& model) {
  if (file.whole(name, 0, 1, 0) == 0) {
    return {};
  }
  return {true, file.whole(name + ".centres", 0, 1, model.norms_centre) == 1, model.norm_epsilon,
          file.vector(name + ".weight", width), file.vector(name + ".bias", width)};
}

Rope read_rope(WeightsFile& file, const std::string& name, const Weights& model) {
  Rope rope;
  rope.frequencies = file.vector(name, WeightsFile::kAny);
  rope.pairs = file.whole(name + ".pairs", 1, 512, rope.frequencies.size());
  if (rope.pairs == 0 || rope.pairs * 2 > model.head_width) {
    fail(SPOKE_RUNTIME_FILE, name, " does not fit a head of width ", model.head_width);
  }
  rope.axes = file.indices(name + ".axes", rope.pairs, 2);
  rope.scale = file.number(name + ".scale", 1);
  rope.short_length = file.whole(name + ".short_length", 1, kLongest, kLongest);
  rope.long_frequencies = file.vector(name + ".long", rope.pairs);
  rope.long_scale = file.number(name + ".long_scale", rope.scale);
  rope.growth = file.number(name + ".growth", 0);
  if (rope.frequencies.size() != rope.pairs) {
    rope.table = read_matrix(file, name + ".table", std::min(rope.short_length, model.context),
                             rope.pairs * 2);
    if (rope.short_length < model.context) {
      rope.long_table = read_matrix(file, name + ".long_table", model.context, rope.pairs * 2);
    }
  }
  return rope;
}

Matrix adaptable_matrix(WeightsFile& file, const std::string& name, size_t rows, size_t columns,
                        Weights& model) {
  Matrix matrix = read_matrix(file, name, rows, columns);
  matrix.slot = model.adaptable.size();
  model.adaptable.push_back({name, rows, columns});
  return matrix;
}

AttentionWeights read_attention(WeightsFile& file, const std::string& prefix, Weights& model) {
  const size_t queries = model.heads * model.head_width, keys = model.kv_heads * model.head_width;
  const auto head_norm = [&](const std::string& name, size_t all_heads) {
    return read_norm(file, prefix + name, model.norms_span_heads ? all_heads : model.head_width,
                     model);
  };
  AttentionWeights attention;
  // An encoder is done with a layer's keys before it computes the next one's.
  attention.slot = model.role == Role::kEncoder ? 0 : model.layers.size();
  attention.norm = read_norm(file, prefix + "attention_norm", model.width, model);
  attention.query = adaptable_matrix(file, prefix + "query", queries, model.width, model);
  attention.key = adaptable_matrix(file, prefix + "key", keys, model.width, model);
  attention.value = adaptable_matrix(file, prefix + "value", keys, model.width, model);
  attention.query_norm = head_norm("query_norm", queries);
  attention.key_norm = head_norm("key_norm", keys);
  if (!model.ropes.empty() && file.has(prefix + "rope")) {
    attention.rope = file.whole(prefix + "rope", 0, model.ropes.size() - 1);
  }
  const bool is_causal = model.role == Role::kDecoder && !prefix.ends_with(".cross.");
  attention.window = is_causal ? file.whole(prefix + "window", 1, kLongest, kLongest) : kLongest;
  if (is_causal && file.has(prefix + "sparse_block")) {
    attention.sparsity = {file.whole(prefix + "sparse_block", 1, kLongest),
                          file.whole(prefix + "sparse_local", 1, kLongest),
                          file.whole(prefix + "sparse_stride", 1, kLongest),
                          file.whole(prefix + "sparse_head_step", 0, kLongest)};
  }
  attention.sinks = file.vector(prefix + "sinks", model.heads);
  attention.out = adaptable_matrix(file, prefix + "attention_out", model.width, queries, model);
  attention.out_norm = read_norm(file, prefix + "attention_out_norm", model.width, model);
  return attention;
}

Layer read_layer(WeightsFile& file, const std::string& prefix, Weights& model) {
  const auto expert = [&](const std::string& name) {
    const auto matrix = [&](const std::string& part, size_t rows, size_t columns) {
      return name.empty() ? adaptable_matrix(file, prefix + part, rows, columns, model)
                          : read_matrix(file, prefix + name + part, rows, columns);
    };
    const bool is_gated = file.has(prefix + name + "gate");
    return Expert{is_gated ? matrix("gate", model.inner_width, model.width) : Matrix{},
                  matrix("up", model.inner_width, model.width),
                  matrix("down", model.width, model.inner_width)};
  };
  const bool is_decoder = model.role == Role::kDecoder;
  Layer layer = {};
  if (is_decoder || file.has(prefix + "query")) {
    layer.attention = read_attention(file, prefix, model);
  }
  if (is_decoder && file.has("layers.0.cross.query")) {
    layer.cross_attention = read_attention(file, prefix + "cross.", model);
  }
  layer.feed_forward_norm = read_norm(file, prefix + "feed_forward_norm", model.width, model);
  if (model.experts > 0) {
    layer.router = adaptable_matrix(file, prefix + "router", model.experts, model.width, model);
  } else if (is_decoder || file.has(prefix + "up")) {
    layer.experts.push_back(expert(""));
  }
  for (size_t index = 0; index < model.experts; ++index) {
    layer.experts.push_back(expert("experts." + std::to_string(index) + "."));
  }
  layer.feed_forward_out_norm =
      read_norm(file, prefix + "feed_forward_out_norm", model.width, model);
  layer.feed_forward_scale = file.number(prefix + "feed_forward_scale", 1);
  return layer;
}

void read_vocabulary(WeightsFile& file, Weights& model) {
  const size_t size = model.vocabulary = file.whole("vocabulary", 1, kLongest);
  model.embedding = read_matrix(file, "embedding", size, model.width);
  model.positions = optional_matrix(file, "positions", model.context, model.width);
  model.output_norm = read_norm(file, "output_norm", model.width, model);
  model.output =
      file.has("output") ? read_matrix(file, "output", size, model.width) : model.embedding;
  model.output.bias = file.vector("output.bias", size);
  model.output_draft = optional_matrix(file, "output_draft", size, model.width);
  model.refined_tiles =
      model.output_draft ? file.whole("refined_tiles", 1, model.output.count()) : 0;
  model.output_mean = file.vector("output_mean", model.width);
}

void read_stages(WeightsFile& file, Weights& model) {
  constexpr std::string_view kPrefix = "stages.", kSuffix = ".inputs";
  for (const std::string& entry : file.names()) {
    if (entry.starts_with("tables.")) {
      // These are for the caller, who arranges the rows between the stages.
      file.vector(entry, WeightsFile::kAny);
    } else if (entry.starts_with(kPrefix) && entry.substr(kPrefix.size()).ends_with(kSuffix)) {
      const std::string name = entry.substr(0, entry.size() - kSuffix.size());
      Stage& stage = model.stages[name.substr(kPrefix.size())];
      stage.inputs = file.whole(entry, 1, kWidest);
      stage.norm = read_norm(file, name + ".norm", stage.inputs, model);
      stage.matrix = optional_matrix(file, name, WeightsFile::kAny, stage.inputs);
      stage.outputs = stage.matrix ? stage.matrix.rows : stage.inputs;
      if (stage.matrix && file.has(name + ".activation")) {
        stage.activation = static_cast<Activation>(file.whole(name + ".activation", 0, 5));
      }
    }
  }
}

float real_value(const Tiles& tiles, size_t row, size_t column) {
  const uint8_t* tile = tiles.data + row / kTileRows * tiles.tile_bytes();
  const size_t index = column * kTileRows + row % kTileRows;
  return tiles.precision == Precision::kFloat
             ? reinterpret_cast<const float*>(tile)[index]
             : from_half(reinterpret_cast<const uint16_t*>(tile)[index]);
}

}  // namespace

Weights::Weights(WeightsFile file, Role role) : role(role), vocabulary(0), refined_tiles(0) {
  context = file.whole("context", 1, kLongest);
  width = file.whole("width", 1, kWidest);
  inner_width = file.whole("inner_width", 1, kWidest);
  heads = file.whole("heads", 1, 1024);
  kv_heads = file.whole("kv_heads", 1, heads);
  head_width = file.whole("head_width", 1, 1024);
  if (heads % kv_heads != 0) {
    fail(SPOKE_RUNTIME_FILE, heads, " heads cannot share ", kv_heads, " heads of keys");
  }
  has_float_cache = file.whole("float_cache", 0, 1, 0);

  norms_centre = file.whole("norms_centre", 0, 1, 0);
  norm_epsilon = file.number("norm_epsilon");
  embedding_scale = file.number("embedding_scale", 1);
  attention_scale = file.number("attention_scale");
  residual_scale = file.number("residual_scale", 1);
  logit_scale = file.number("logit_scale", 1);
  qkv_limit = file.number("qkv_limit", 0);
  attention_cap = file.number("attention_cap", 0);
  logit_cap = file.number("logit_cap", 0);
  for (std::string name = "ropes.0"; file.has(name) || file.has(name + ".table");
       name = "ropes." + std::to_string(ropes.size())) {
    ropes.push_back(read_rope(file, name, *this));
  }
  norms_span_heads = file.whole("norms_span_heads", 0, 1, 0);
  distance_bias = file.vector("distance_bias", WeightsFile::kAny);
  if (distance_bias.size() % (2 * heads) != 0) {
    fail(SPOKE_RUNTIME_FILE, "distance_bias does not fit ", heads, " heads");
  }
  rope_interleaves = file.whole("rope_interleaves", 0, 1, 0);

  activation = static_cast<Activation>(file.whole("activation", 0, 5));
  swiglu_limit = file.number("swiglu_limit", 0);
  swiglu_slope = file.number("swiglu_slope", 1);
  experts = file.whole("experts", 1, 4096, 0);
  active_experts = file.whole("active_experts", 1, experts, 0);
  routing = static_cast<Routing>(file.whole("routing", 0, 2, 0));
  router_jitter = file.number("router_jitter", 0);

  const size_t layer_count = file.whole("layers", 1, 4096);
  for (size_t index = 0; index < layer_count; ++index) {
    layers.push_back(read_layer(file, "layers." + std::to_string(index) + ".", *this));
  }
  role == Role::kDecoder ? read_vocabulary(file, *this) : read_stages(file, *this);
  file.check_all_read();
}

Adapter::Adapter(const Weights& weights, std::span<const uint8_t> data)
    : content(data.size() / 8 + 1) {
  std::ranges::copy(data, reinterpret_cast<uint8_t*>(content.data()));
  ThreadPool pool(1);
  WeightsFile file(content.data(), data.size(), pool);
  for (const auto& [name, rows, columns] : weights.adaptable) {
    Pair& pair =
        slots.emplace_back(file.tiles(name + ".down", WeightsFile::kAny, columns), Tiles{});
    if (pair.down) {
      pair.up = file.tiles(name + ".up", rows, pair.down.rows);
      if (!pair.up || pair.down.is_quantized() || pair.up.is_quantized()) {
        fail(SPOKE_RUNTIME_FILE, "it lacks a pair of unquantized matrices for ", name);
      }
    }
  }
  file.check_all_read();
}

void read_row(const Matrix& matrix, size_t row, float* out) {
  if (!matrix.is_quantized()) {
    for (size_t column = 0; column < matrix.columns; ++column) {
      out[column] = real_value(matrix, row, column);
    }
    return;
  }
  const uint8_t* tile = matrix.data + row / kTileRows * matrix.tile_bytes();
  for (size_t index = 0; index < matrix.blocks(); ++index) {
    const uint8_t* block = tile + index * block_bytes(matrix.bits(), matrix.wide_scales);
    const uint8_t* groups = block + scale_bytes(matrix.wide_scales);
    const float scale = stored_scale(block, matrix.wide_scales, row % kTileRows);
    const float shift = matrix.shifts ? real_value(matrix.shifts, row, index) : 0;
    float values[kBlockColumns];
    for (size_t column = 0; column < kBlockColumns; ++column) {
      values[column] = scale * stored_value(groups, matrix.bits(), row % kTileRows, column) + shift;
    }
    const size_t first = index * kBlockColumns;
    if (!matrix.factors.empty()) {
      rotate_block(values);
      std::transform(values, std::end(values), &matrix.factors[first], values, std::multiplies<>());
    }
    for (size_t column = first; column < std::min(first + kBlockColumns, matrix.columns);
         ++column) {
      if (const size_t to = matrix.order.empty() ? column : matrix.order[column];
          to < matrix.inputs) {
        out[to] = values[column - first];
      }
    }
  }
}

}  // namespace spoke::core
