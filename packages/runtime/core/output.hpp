// Turns the last layer's rows into logits.
#pragma once

#include "linear.hpp"

namespace spoke::core {

class Output {
 public:
  Output(const Weights& weights, const Kernels& kernels, ThreadPool& pool, Linear& linear)
      : weights_(weights),
        kernels_(kernels),
        pool_(pool),
        linear_(linear),
        normed_(weights.width),
        logits_(weights.vocabulary) {}

  // For the tokens that want them.
  void run(Tokens tokens, const Rows& residual);

 private:
  void project();

  const Weights& weights_;
  const Kernels& kernels_;
  ThreadPool& pool_;
  Linear& linear_;
  Rows normed_, logits_;
  // For each row, each tile's largest logit above its index.
  std::vector<uint64_t> ranks_;
  std::vector<uint32_t> best_tiles_;
};

}  // namespace spoke::core
