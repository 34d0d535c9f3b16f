// What each instruction set provides, and the layouts that it works on.
//
// Every result is summed in one fixed order, whatever else is computed beside it. That is what
// makes logits independent of the batch, the number of threads and the reuse of a cache.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace spoke::core {

// A matrix is stored as tiles of 16 rows, each from its first column to its last.
//
// kFloat, kHalf: for each column, the 16 rows' values.
// kInt8: for each block of 32 columns, the 16 rows' scales and then 8 groups. A group has 4 columns
//        of the first row, the same 4 of the second, and so on. Values are stored plus 128.
// kInt4: the same with values plus 8. An even group is in the low nibbles, the next in the high.
enum class Precision : uint32_t { kFloat, kHalf, kInt8, kInt4 };
constexpr size_t kTileRows = 16;
constexpr size_t kBlockColumns = 32;
constexpr size_t kGroupColumns = 4;
constexpr size_t kGroupBytes = kTileRows * kGroupColumns;
constexpr size_t kGroups = kBlockColumns / kGroupColumns;

constexpr size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }
constexpr size_t scale_bytes(bool wide_scales) { return kTileRows * (wide_scales ? 4 : 2); }
constexpr size_t block_bytes(int bits, bool wide_scales) {
  return scale_bytes(wide_scales) + kTileRows * kBlockColumns * bits / 8;
}

// 32 inputs of a quantized matrix. `bias` cancels the offset that its values are stored with.
struct Block {
  int8_t values[kBlockColumns];
  float scale;
  int32_t bias;
};

// out[token][row] = the sum of weights[row][column] * in[token][column].
struct Product {
  const uint8_t* weights;
  size_t tile_bytes;
  size_t tiles;
  // Columns, with floats in `in`; for a quantized matrix, blocks.
  size_t depth;
  const void* in;
  size_t in_stride;
  size_t tokens;
  float* out;
  size_t out_stride;
  // The sums start from what `out` holds.
  bool adds = false;
  // Scales are floats, not halves.
  bool wide_scales = false;
  // What this thread will read next, to be fetched during the last tiles.
  const uint8_t* next = nullptr;
};

using Multiply = void (*)(const Product&);

// Either pointer may be null.
struct Normalization {
  float finish(float value, size_t index) const {
    return value * (weight ? weight[index] : 1) + (bias ? bias[index] : 0);
  }

  bool centres;
  float epsilon;
  const float* weight;
  const float* bias;
};

// Each `count` is a multiple of 16. A `width` is any number.
struct FloatKernels {
  Multiply multiply_floats;
  Multiply multiply_halves;
  // With `factors`, each block is first multiplied by them, and then rotated as by rotate_block.
  void (*quantize)(const float* in, const float* factors, size_t blocks, int offset, Block* out);
  // It saturates, so that no infinity reaches the cache.
  void (*to_halves)(const float* in, size_t count, uint16_t* out);
  float (*maximum)(const float* values, size_t count);
  // x = exp((x - shift) * scale), which is exactly 0 for minus infinity. Returns the sum.
  float (*exponentiate)(float* values, size_t count, float shift, float scale);
  // x = x * sigmoid(linear * x + cubic * x^3), which covers SiLU and GELU's tanh form.
  void (*gate)(float* values, size_t count, float linear, float cubic);
  // x = limit * tanh(x / limit)
  void (*soft_cap)(float* values, size_t count, float limit);
  // x = x * (1 + erf(x / sqrt(2))) / 2
  void (*gelu)(float* values, size_t count);
  void (*normalize)(const float* in, size_t width, Normalization how, float* out);
  // sums = sums + values * scale
  void (*add_scaled)(float* sums, const float* values, size_t width, float scale);
  // values = values * factors
  void (*scale_by)(float* values, const float* factors, size_t count);
};

struct IntegerKernels {
  Multiply multiply_int8;
  Multiply multiply_int4;
};

struct Kernels : FloatKernels, IntegerKernels {
  // As SPOKE_ISA names it, and then with the extension that its integer products use, if any.
  const char* isa;
  const char* name;

  void multiply(Precision precision, const Product& product) const {
    const Multiply all[] = {multiply_floats, multiply_halves, multiply_int8, multiply_int4};
    all[static_cast<size_t>(precision)](product);
  }
};

extern const FloatKernels kScalarFloats, kAvx2Floats, kAvx512Floats, kNeonFloats;
extern const IntegerKernels kScalarIntegers, kAvx2Integers, kVnniIntegers, kNeonIntegers,
    kNeonDotIntegers;

// Those that this CPU can run, from the slowest to the fastest.
std::span<const Kernels> supported_kernels();
// The fastest, or the ones that SPOKE_ISA names.
const Kernels& chosen_kernels();

float from_half(uint16_t half);
// The Walsh-Hadamard transform of one block, divided by 32.
void rotate_block(float* values);
// One stored value of a quantized block, without its offset. `groups` is what follows the scales.
int stored_value(const uint8_t* groups, int bits, size_t row, size_t column);
float stored_scale(const uint8_t* block, bool wide_scales, size_t row);

}  // namespace spoke::core
