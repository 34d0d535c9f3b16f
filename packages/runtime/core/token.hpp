// One token of a forward pass, and where it belongs.
#pragma once

#include <array>
#include <span>

#include "sequence.hpp"

namespace spoke::core {

struct Token {
  int32_t id;
  const Sequence* sequence;
  size_t position;
  // What the sequence's length will be after this pass.
  size_t length;
  // Where the logits that follow it go, if they are wanted.
  float* logits;
  // The positions that it sees, before any window.
  size_t first, end;
  // Where rotary embedding takes it to be, in time, height and width.
  std::array<size_t, 3> places;
  // What stands in for its embedding, if anything.
  const Insert* insert;
};

// The tokens of one sequence are adjacent, and in order.
using Tokens = std::span<const Token>;

}  // namespace spoke::core
