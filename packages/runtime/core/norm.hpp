// RMSNorm and LayerNorm.
#pragma once

#include <cstring>

#include "weights.hpp"

namespace spoke::core {

// `in` and `out` may be the same. A norm that is not present copies.
inline void normalize(const Kernels& kernels, const Norm& norm, const float* in, size_t width,
                      float* out) {
  if (norm.is_present) {
    kernels.normalize(in, width, {norm.centres, norm.epsilon, norm.weight.data(), norm.bias.data()},
                      out);
  } else {
    std::memmove(out, in, width * sizeof(float));
  }
}

}  // namespace spoke::core
