// Chooses the instruction set.
#pragma once

#include <span>
#include <stdexcept>

namespace spoke::core {

enum class Isa { kScalar, kAvx2, kAvx512, kNeon };

class IsaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

const char* isa_name(Isa isa);
// From the slowest to the fastest.
std::span<const Isa> supported_isas();
// Reads SPOKE_ISA each time. A tokenizer keeps the one that it was made with.
Isa active_isa();

}  // namespace spoke::core
