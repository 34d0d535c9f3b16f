// RMSNorm and LayerNorm.
#pragma once

#include "weights.hpp"

namespace spoke::core {

// `in` and `out` may be the same. A norm that is not present copies.
void normalize(const Weights& weights, const Norm& norm, const float* in, size_t width, float* out);

}  // namespace spoke::core
