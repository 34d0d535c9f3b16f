// The kernels in plain C++. The others are tested against these.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "kernels.hpp"

namespace spoke::core {

float from_half(uint16_t half) {
  // With its fields moved into place, a half is a float that is 2^112 times too small.
  const float magnitude = std::bit_cast<float>((half & 0x7FFFu) << 13) * 0x1p112f;
  return half & 0x8000 ? -magnitude : magnitude;
}

void rotate_block(float* values) {
  for (size_t distance = 1; distance < kBlockColumns; distance *= 2) {
    for (size_t low = 0; low < kBlockColumns; ++low) {
      if ((low & distance) == 0) {
        const float first = values[low];
        const float second = values[low + distance];
        values[low] = (first + second) / 2;
        values[low + distance] = (first - second) / 2;
      }
    }
  }
}

int stored_value(const uint8_t* groups, int bits, size_t row, size_t column) {
  const size_t group = column / kGroupColumns;
  const size_t within = row * kGroupColumns + column % kGroupColumns;
  if (bits == 8) {
    return groups[group * kGroupBytes + within] - 128;
  }
  return (groups[group / 2 * kGroupBytes + within] >> (group % 2 * 4) & 15) - 8;
}

float stored_scale(const uint8_t* block, bool wide_scales, size_t row) {
  return wide_scales ? reinterpret_cast<const float*>(block)[row]
                     : from_half(reinterpret_cast<const uint16_t*>(block)[row]);
}

namespace scalar {

constexpr float kLargestHalf = 65504;

float widen(float value) { return value; }
float widen(uint16_t value) { return from_half(value); }

template <typename Visit>
void for_each_tile(const Product& product, Visit visit) {
  for (size_t tile = 0; tile < product.tiles; ++tile) {
    for (size_t token = 0; token < product.tokens; ++token) {
      float* out = product.out + token * product.out_stride + tile * kTileRows;
      float sums[kTileRows] = {};
      std::copy_n(out, product.adds ? kTileRows : 0, sums);
      visit(product.weights + tile * product.tile_bytes, token * product.in_stride, sums);
      std::copy_n(sums, kTileRows, out);
    }
  }
}

template <typename Stored>
void multiply_reals(const Product& product) {
  for_each_tile(product, [&](const uint8_t* tile, size_t first, float* sums) {
    const float* in = static_cast<const float*>(product.in) + first;
    const Stored* weights = reinterpret_cast<const Stored*>(tile);
    for (size_t column = 0; column < product.depth; ++column) {
      for (size_t row = 0; row < kTileRows; ++row) {
        sums[row] += widen(weights[column * kTileRows + row]) * in[column];
      }
    }
  });
}

template <int kBits>
void multiply_integers(const Product& product) {
  for_each_tile(product, [&](const uint8_t* tile, size_t first, float* sums) {
    for (size_t index = 0; index < product.depth; ++index) {
      const Block& in = static_cast<const Block*>(product.in)[first + index];
      const uint8_t* block = tile + index * block_bytes(kBits, product.wide_scales);
      const uint8_t* groups = block + scale_bytes(product.wide_scales);
      for (size_t row = 0; row < kTileRows; ++row) {
        int32_t sum = 0;
        for (size_t column = 0; column < kBlockColumns; ++column) {
          sum += stored_value(groups, kBits, row, column) * in.values[column];
        }
        sums[row] += sum * (stored_scale(block, product.wide_scales, row) * in.scale);
      }
    }
  });
}

void quantize(const float* in, const float* factors, size_t blocks, int offset, Block* out) {
  for (size_t index = 0; index < blocks; ++index) {
    float values[kBlockColumns];
    std::copy_n(in + index * kBlockColumns, kBlockColumns, values);
    if (factors != nullptr) {
      std::transform(values, std::end(values), factors + index * kBlockColumns, values,
                     std::multiplies<>());
      rotate_block(values);
    }
    float largest = 0;
    for (const float value : values) {
      largest = std::max(largest, std::abs(value));
    }
    const float inverse = largest > 1e-30f ? 127 / largest : 0;
    Block& block = out[index];
    block.scale = largest / 127;
    block.bias = 0;
    for (size_t column = 0; column < kBlockColumns; ++column) {
      block.values[column] = static_cast<int8_t>(std::lrint(values[column] * inverse));
      block.bias -= offset * block.values[column];
    }
  }
}

void to_halves(const float* in, size_t count, uint16_t* out) {
  for (size_t index = 0; index < count; ++index) {
    const float magnitude = std::min(kLargestHalf, std::abs(in[index]));
    const uint32_t bits = std::bit_cast<uint32_t>(magnitude * 0x1p-112f);
    const uint32_t nearest_even = (bits + 0xFFF + (bits >> 13 & 1)) >> 13;
    out[index] = static_cast<uint16_t>(nearest_even | (std::signbit(in[index]) ? 0x8000 : 0));
  }
}

float maximum(const float* values, size_t count) {
  return *std::max_element(values, values + count);
}

float exponentiate(float* values, size_t count, float shift, float scale) {
  double sum = 0;
  for (size_t index = 0; index < count; ++index) {
    values[index] = std::exp((values[index] - shift) * scale);
    sum += values[index];
  }
  return static_cast<float>(sum);
}

void gate(float* values, size_t count, float linear, float cubic) {
  for (float& value : std::span(values, count)) {
    value /= 1 + std::exp(-value * (linear + cubic * value * value));
  }
}

void soft_cap(float* values, size_t count, float limit) {
  for (float& value : std::span(values, count)) {
    value = limit * std::tanh(value / limit);
  }
}

void gelu(float* values, size_t count) {
  for (float& value : std::span(values, count)) {
    value *= (1 + std::erf(value * 0.70710678f)) / 2;
  }
}

void normalize(const float* in, size_t width, Normalization how, float* out) {
  const float mean = how.centres ? std::accumulate(in, in + width, 0.0) / width : 0;
  double squares = 0;
  for (const float value : std::span(in, width)) {
    squares += (value - mean) * (value - mean);
  }
  const float factor = 1 / std::sqrt(static_cast<float>(squares / width) + how.epsilon);
  for (size_t index = 0; index < width; ++index) {
    out[index] = how.finish((in[index] - mean) * factor, index);
  }
}

void add_scaled(float* sums, const float* values, size_t width, float scale) {
  for (size_t index = 0; index < width; ++index) {
    sums[index] += values[index] * scale;
  }
}

void scale_by(float* values, const float* factors, size_t count) {
  std::transform(values, values + count, factors, values, std::multiplies<>());
}

}  // namespace scalar

const FloatKernels kScalarFloats = {scalar::multiply_reals<float>,
                                    scalar::multiply_reals<uint16_t>,
                                    scalar::quantize,
                                    scalar::to_halves,
                                    scalar::maximum,
                                    scalar::exponentiate,
                                    scalar::gate,
                                    scalar::soft_cap,
                                    scalar::gelu,
                                    scalar::normalize,
                                    scalar::add_scaled,
                                    scalar::scale_by};
const IntegerKernels kScalarIntegers = {scalar::multiply_integers<8>, scalar::multiply_integers<4>};

}  // namespace spoke::core
