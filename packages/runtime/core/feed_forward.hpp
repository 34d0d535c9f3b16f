// A layer's feed-forward network, or its mixture of experts.
#pragma once

#include "linear.hpp"

namespace spoke::core {

// The row is padded as those of Rows are.
void activate(const Weights& weights, const Kernels& kernels, Activation activation, float* values,
              size_t width);

class FeedForward {
 public:
  FeedForward(const Weights& weights, const Kernels& kernels, ThreadPool& pool, Linear& linear);

  void run(const Layer& layer, Tokens tokens, const Rows& in, Rows& out);

 private:
  struct Share {
    size_t token;
    float weight;
  };

  void apply(const Expert& expert, Tokens tokens, const Rows& in, Rows& out);
  void route(size_t token);

  const Weights& weights_;
  const Kernels& kernels_;
  ThreadPool& pool_;
  Linear& linear_;
  Rows gate_, up_, router_, expert_in_, expert_out_;
  // For each expert, the tokens that chose it.
  std::vector<std::vector<Share>> shares_;
};

}  // namespace spoke::core
