#include "linear.hpp"

#include <numeric>

namespace spoke::core {
namespace {

// The quantized kernels take two tiles at a time.
constexpr size_t kUnitTiles = 2;
// With many tokens, smaller tasks even out threads of unequal speed.
constexpr size_t kManyTokens = 16;
// What fits beside the rest in any second-level cache.
constexpr size_t kMostFetched = 256 << 10;

bool read_alike(const Matrix& a, const Matrix& b) {
  return a.precision == b.precision &&
         std::ranges::equal(std::as_bytes(a.factors), std::as_bytes(b.factors)) &&
         !a.shifts == !b.shifts && std::ranges::equal(a.order, b.order);
}

size_t units_of(const Matrix& matrix) { return round_up(matrix.count(), kUnitTiles) / kUnitTiles; }

}  // namespace

void Linear::prepare(const Rows& in, const Matrix& matrix, Input& input) {
  input.rows = &in;
  if (!matrix.is_quantized()) {
    return;
  }
  const size_t blocks = matrix.blocks();
  const int offset = 1 << (matrix.bits() - 1);
  input.blocks.reserve(in.size() * blocks);
  input.block_sums.reserve(matrix.shifts ? in.size() * blocks : 0);
  pool_.for_each(in.size(), [&](size_t token) {
    Block* out = input.blocks.data() + token * blocks;
    if (matrix.order.empty()) {
      kernels_.quantize(in[token], matrix.factors.data(), blocks, offset, out);
    }
    for (size_t first = 0; first < matrix.order.size(); first += kBlockColumns) {
      float sorted[kBlockColumns] = {};
      for (size_t at = first; at < std::min(first + kBlockColumns, matrix.columns); ++at) {
        // Padding takes the zero that follows the row.
        sorted[at - first] = in[token][matrix.order[at]];
      }
      kernels_.quantize(sorted, nullptr, 1, offset, out + first / kBlockColumns);
    }
    for (size_t block = 0; matrix.shifts && block < blocks; ++block) {
      const float sum = out[block].bias / -offset * out[block].scale;
      input.block_sums.data()[token * blocks + block] = sum;
    }
  });
}

void Linear::multiply(const Input& input, const Matrix& matrix, Rows& out, size_t tile,
                      size_t tiles, size_t token, size_t tokens, const uint8_t* next) const {
  const size_t first_row = tile * kTileRows;
  const auto product_of = [&](const Tiles& weights, const auto* in, size_t stride, size_t depth) {
    return Product{weights.data + tile * weights.tile_bytes(),
                   weights.tile_bytes(),
                   tiles,
                   depth,
                   in + token * stride,
                   stride,
                   tokens,
                   out[token] + first_row,
                   out.stride()};
  };
  const size_t blocks = matrix.blocks();
  Product product = matrix.is_quantized() ? product_of(matrix, input.blocks.data(), blocks, blocks)
                                          : product_of(matrix, (*input.rows)[0],
                                                       input.rows->stride(), matrix.columns);
  product.wide_scales = matrix.wide_scales;
  product.next = next;
  kernels_.multiply(matrix.precision, product);
  if (matrix.shifts) {
    Product shifted = product_of(matrix.shifts, input.block_sums.data(), blocks, blocks);
    shifted.adds = true;
    kernels_.multiply_floats(shifted);
  }
  const size_t end_row = std::min(matrix.bias.size(), first_row + tiles * kTileRows);
  for (size_t index = token; first_row < end_row && index < token + tokens; ++index) {
    kernels_.add_scaled(out[index] + first_row, &matrix.bias[first_row], end_row - first_row, 1);
  }
}

// Notes that this job followed the last, and returns what is likely to follow it.
const Linear::Starts& Linear::follow(std::span<const Projection> projections, size_t units,
                                     size_t tasks) {
  if (after_latest_ != nullptr) {
    after_latest_->resize(tasks);
    for (size_t task = 0; task < tasks; ++task) {
      size_t unit = units * task / tasks;
      const Projection* owner = projections.data();
      for (; unit >= units_of(owner->matrix); ++owner) {
        unit -= units_of(owner->matrix);
      }
      const Matrix& matrix = owner->matrix;
      const size_t tiles = std::min(matrix.count() - unit * kUnitTiles, units / tasks * kUnitTiles);
      (*after_latest_)[task] = {matrix.data + unit * kUnitTiles * matrix.tile_bytes(),
                                std::min(tiles * matrix.tile_bytes(), kMostFetched)};
    }
  }
  after_latest_ = &following_[projections[0].matrix.data];
  return *after_latest_;
}

void Linear::project(const Rows& in, std::initializer_list<Projection> list, Tokens tokens) {
  const std::span projections(list.begin(), list.size());
  std::array<const Input*, 3> inputs = {};
  size_t units = 0;
  for (size_t index = 0; index < projections.size(); ++index) {
    const auto& [matrix, out] = projections[index];
    if (index > 0 && read_alike(matrix, projections[index - 1].matrix)) {
      inputs[index] = inputs[index - 1];
    } else {
      prepare(in, matrix, inputs_[index]);
      inputs[index] = &inputs_[index];
    }
    out.resize(in.size());
    units += units_of(matrix);
  }
  const bool is_split_finely = in.size() > kManyTokens && pool_.size() > 1;
  const size_t tasks = std::min(units, pool_.size() * (is_split_finely ? 4 : 1));
  const Starts& next = follow(projections, units, tasks);
  pool_.run(tasks, [&](size_t task, size_t thread) {
    const auto ahead = task < next.size() && !is_split_finely ? next[task] : Starts::value_type();
    const size_t begin = units * task / tasks, end = units * (task + 1) / tasks;
    size_t base = 0;
    for (size_t index = 0; index < projections.size(); ++index) {
      const auto& [matrix, out] = projections[index];
      const size_t stop = base + units_of(matrix);
      if (begin < stop && base < end) {
        const size_t tile = (std::max(begin, base) - base) * kUnitTiles;
        const size_t tile_end = std::min((end - base) * kUnitTiles, matrix.count());
        const uint8_t* following = end > stop ? projections[index + 1].matrix.data : ahead.data();
        multiply(*inputs[index], matrix, out, tile, tile_end - tile, 0, in.size(), following);
      }
      base = stop;
    }
    pool_.fetch_while_idle(thread, ahead);
  });
  for (const Projection& projection : projections) {
    adapt(in, projection, tokens);
  }
}

void Linear::project_tiles(const Rows& in, const Matrix& matrix, Rows& out,
                           std::span<const uint32_t> tiles, size_t count) {
  prepare(in, matrix, inputs_[0]);
  pool_.for_each(tiles.size(), [&](size_t index) {
    const uint8_t* next = matrix.data + tiles[(index + 1) % tiles.size()] * matrix.tile_bytes();
    multiply(inputs_[0], matrix, out, tiles[index], 1, index / count, 1, next);
  });
}

void Linear::adapt(const Rows& in, const Projection& projection, Tokens tokens) {
  const std::optional<size_t> slot = projection.matrix.slot;
  const auto pair_of = [&](const Token& token) -> const Adapter::Pair* {
    const Adapter* adapter = token.sequence->adapter.get();
    return adapter && slot && adapter->slots[*slot].down ? &adapter->slots[*slot] : nullptr;
  };
  size_t stride = 0;
  for (const Token& token : tokens) {
    stride = std::max(stride, pair_of(token) ? pair_of(token)->down.count() * kTileRows : 0);
  }
  low_rank_.reserve(stride * tokens.size());
  pool_.for_each(stride ? tokens.size() : 0, [&](size_t token) {
    const auto apply = [&](const Tiles& tiles, const float* from, float* to, bool adds) {
      kernels_.multiply(tiles.precision, {tiles.data, tiles.tile_bytes(), tiles.count(),
                                          tiles.columns, from, 0, 1, to, 0, adds});
    };
    if (const Adapter::Pair* pair = pair_of(tokens[token])) {
      float* reduced = low_rank_.data() + token * stride;
      apply(pair->down, in[token], reduced, false);
      apply(pair->up, reduced, projection.out[token], true);
    }
  });
}

}  // namespace spoke::core
