// The one forward pass, which every family takes.
#pragma once

#include <functional>
#include <mutex>

#include "attention.hpp"
#include "feed_forward.hpp"
#include "output.hpp"

namespace spoke::core {

struct Step {
  Sequence* sequence;
  std::span<const int32_t> tokens;
  float* logits;
  size_t logit_rows;
};

class Transformer {
 public:
  Transformer(const void* data, size_t size, size_t threads);

  // `check` runs after each layer, and may throw.
  void forward(std::span<const Step> steps, const std::function<void()>& check);

  size_t cache_bytes_per_token() const { return attention_.layout.page_bytes / kPageTokens; }

  const Kernels& kernels;
  ThreadPool pool;
  const Weights weights;

 private:
  void validate(const Step& step) const;
  std::vector<Token> admit(std::span<const Step> steps);
  void pass(Tokens tokens, const std::function<void()>& check);

  std::mutex mutex_;
  Linear linear_;
  Attention attention_;
  FeedForward feed_forward_;
  Output output_;
  Rows residual_, normed_, branch_;
};

}  // namespace spoke::core
