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
  Matrix matrix = {file.tiles(name, rows, columns), {}, {}, {}, {}, {}};
  if (matrix) {
    matrix.bias = file.vector(name + ".bias", rows);
  }
  if (matrix.is_quantized()) {
    matrix.factors = file.vector(name + ".factors", matrix.blocks() * kBlockColumns);
  }
  if (matrix.is_quantized() && matrix.factors.empty()) {
    matrix.shifts = file.tiles(name + ".shifts", rows, matrix.blocks());
    matrix.order = file.indices(name + ".order", columns);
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

Norm read_norm(WeightsFile& file, const std::string& name, size_t width) {
  if (file.whole(name, 0, 1, 0) == 0) {
    return {};
  }
  return {true, file.vector(name + ".weight", width), file.vector(name + ".bias", width)};
}

Rope read_rope(WeightsFile& file, const std::string& name, size_t head_width) {
  Rope rope;
  rope.frequencies = file.vector(name, WeightsFile::kAny);
  if (rope.frequencies.empty() || rope.frequencies.size() * 2 > head_width) {
    fail(SPOKE_RUNTIME_FILE, name, " does not fit a head of width ", head_width);
  }
  rope.scale = file.number(name + ".scale", 1);
  rope.short_length = file.whole(name + ".short_length", 1, kLongest, kLongest);
  rope.long_frequencies = file.vector(name + ".long", rope.frequencies.size());
  rope.long_scale = file.number(name + ".long_scale", rope.scale);
  rope.growth = file.number(name + ".growth", 0);
  return rope;
}

Layer read_layer(WeightsFile& file, const std::string& prefix, Weights& model) {
  const auto matrix = [&](const std::string& name, size_t rows, size_t columns) {
    Matrix found = read_matrix(file, prefix + name, rows, columns);
    if (!name.starts_with("experts.")) {
      found.slot = model.adaptable.size();
      model.adaptable.push_back({prefix + name, rows, columns});
    }
    return found;
  };
  const auto expert = [&](const std::string& name) {
    const bool is_gated = file.has(prefix + name + "gate");
    return Expert{is_gated ? matrix(name + "gate", model.inner_width, model.width) : Matrix{},
                  matrix(name + "up", model.inner_width, model.width),
                  matrix(name + "down", model.width, model.inner_width)};
  };
  Layer layer;
  layer.attention_norm = read_norm(file, prefix + "attention_norm", model.width);
  layer.query = matrix("query", model.heads * model.head_width, model.width);
  layer.key = matrix("key", model.kv_heads * model.head_width, model.width);
  layer.value = matrix("value", model.kv_heads * model.head_width, model.width);
  layer.query_norm = read_norm(file, prefix + "query_norm", model.head_width);
  layer.key_norm = read_norm(file, prefix + "key_norm", model.head_width);
  if (!model.ropes.empty() && file.has(prefix + "rope")) {
    layer.rope = file.whole(prefix + "rope", 0, model.ropes.size() - 1);
  }
  layer.window = file.whole(prefix + "window", 1, kLongest, kLongest);
  layer.sinks = file.vector(prefix + "sinks", model.heads);
  layer.attention_out = matrix("attention_out", model.width, model.heads * model.head_width);
  layer.attention_out_norm = read_norm(file, prefix + "attention_out_norm", model.width);
  layer.feed_forward_norm = read_norm(file, prefix + "feed_forward_norm", model.width);
  if (model.experts == 0) {
    layer.experts.push_back(expert(""));
  } else {
    layer.router = matrix("router", model.experts, model.width);
  }
  for (size_t index = 0; index < model.experts; ++index) {
    layer.experts.push_back(expert("experts." + std::to_string(index) + "."));
  }
  layer.feed_forward_out_norm = read_norm(file, prefix + "feed_forward_out_norm", model.width);
  return layer;
}

float real_value(const Tiles& tiles, size_t row, size_t column) {
  const uint8_t* tile = tiles.data + row / kTileRows * tiles.tile_bytes();
  const size_t index = column * kTileRows + row % kTileRows;
  return tiles.precision == Precision::kFloat
             ? reinterpret_cast<const float*>(tile)[index]
             : from_half(reinterpret_cast<const uint16_t*>(tile)[index]);
}

}  // namespace

Weights::Weights(WeightsFile file) {
  vocabulary = file.whole("vocabulary", 1, kLongest);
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
  while (file.has("ropes." + std::to_string(ropes.size()))) {
    ropes.push_back(read_rope(file, "ropes." + std::to_string(ropes.size()), head_width));
  }
  rope_interleaves = file.whole("rope_interleaves", 0, 1, 0);

  activation = static_cast<Activation>(file.whole("activation", 0, 4));
  swiglu_limit = file.number("swiglu_limit", 0);
  swiglu_slope = file.number("swiglu_slope", 1);
  experts = file.whole("experts", 1, 4096, 0);
  active_experts = file.whole("active_experts", 1, experts, 0);
  routing = static_cast<Routing>(file.whole("routing", 0, 1, 0));
  router_jitter = file.number("router_jitter", 0);

  embedding = read_matrix(file, "embedding", vocabulary, width);
  const size_t layer_count = file.whole("layers", 1, 4096);
  for (size_t index = 0; index < layer_count; ++index) {
    layers.push_back(read_layer(file, "layers." + std::to_string(index) + ".", *this));
  }
  output_norm = read_norm(file, "output_norm", width);
  output = file.has("output") ? read_matrix(file, "output", vocabulary, width) : embedding;
  output.bias = file.vector("output.bias", vocabulary);
  output_draft = optional_matrix(file, "output_draft", vocabulary, width);
  refined_tiles = output_draft ? file.whole("refined_tiles", 1, output.count()) : 0;
  output_mean = file.vector("output_mean", width);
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
      out[matrix.order.empty() ? column : matrix.order[column]] = values[column - first];
    }
  }
}

}  // namespace spoke::core
