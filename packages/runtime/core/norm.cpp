#include "norm.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

namespace spoke::core {
namespace {

// Sixteen running sums, which a compiler may keep in vectors.
template <typename Term>
float mean_of(const float* values, size_t count, Term term) {
  float sums[16] = {};
  size_t index = 0;
  for (; index + 16 <= count; index += 16) {
    for (size_t lane = 0; lane < 16; ++lane) {
      sums[lane] += term(values[index + lane]);
    }
  }
  float rest = 0;
  for (; index < count; ++index) {
    rest += term(values[index]);
  }
  return std::accumulate(sums, sums + 16, rest) / count;
}

}  // namespace

void normalize(const Weights& weights, const Norm& norm, const float* in, size_t width,
               float* out) {
  if (!norm.is_present) {
    std::memmove(out, in, width * sizeof(float));
    return;
  }
  const float mean = weights.norms_centre ? mean_of(in, width, [](float x) { return x; }) : 0;
  const float variance = mean_of(in, width, [mean](float x) { return (x - mean) * (x - mean); });
  const float factor = 1 / std::sqrt(variance + weights.norm_epsilon);
  for (size_t index = 0; index < width; ++index) {
    out[index] = (in[index] - mean) * factor;
  }
  for (size_t index = 0; index < norm.weight.size(); ++index) {
    out[index] *= norm.weight[index];
  }
  for (size_t index = 0; index < norm.bias.size(); ++index) {
    out[index] += norm.bias[index];
  }
}

}  // namespace spoke::core
