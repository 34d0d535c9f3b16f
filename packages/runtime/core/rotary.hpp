// Rotary position embedding: the angles of a pass's tokens, which all its layers use.
#pragma once

#include "token.hpp"

namespace spoke::core {

// Whether a sequence of this length takes long frequencies, for all its positions.
bool takes_long_frequencies(const Weights& weights, size_t length);

class Rotary {
 public:
  explicit Rotary(const Weights& weights) : weights_(weights), turns_(weights.ropes.size()) {}

  void start(Tokens tokens);
  void turn(size_t rope, size_t token, float* head) const;

 private:
  const Weights& weights_;
  // For each rope and token, the cosines and then the sines.
  std::vector<std::vector<float>> turns_;
};

}  // namespace spoke::core
