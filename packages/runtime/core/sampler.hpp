// Picks a token from logits, without sorting the vocabulary.
#pragma once

#include "kernels/kernels.hpp"
#include "spoke/runtime.h"

namespace spoke::core {

int32_t sample(const Kernels& kernels, std::span<const float> logits,
               const spoke_sampling& sampling, double uniform);

}  // namespace spoke::core
