// The one forward pass, which every family takes.
#pragma once

#include <functional>
#include <mutex>

#include "admission.hpp"
#include "attention.hpp"
#include "feed_forward.hpp"
#include "output.hpp"

namespace spoke::core {

// Runs after each layer, and may throw.
using Check = std::function<void()>;

class Transformer {
 public:
  Transformer(const void* data, size_t size, size_t threads, Role role);

  // A decoder's calls.
  void forward(std::span<const Step> steps, const Check& check);
  void attend_to(Sequence& sequence, const float* rows, size_t count);
  size_t cache_bytes_per_token() const { return attention_.layout.page_bytes / kPageTokens; }

  // An encoder's calls.
  void encode(const spoke_encoding& job, const Check& check);
  void apply(const Stage& stage, const float* in, size_t stride, size_t count, float* out);

  const Kernels& kernels;
  ThreadPool pool;
  const Weights weights;

 private:
  void pass(Tokens tokens, const Check& check);
  void embed(const Token& token, float* row, float* spare) const;
  void run_layer(const Layer& layer, Tokens tokens);
  void read_rows(const float* rows, size_t stride, size_t count, const Norm& norm, Rows& out);

  std::mutex mutex_;
  Linear linear_;
  Attention attention_, cross_attention_;
  FeedForward feed_forward_;
  Output output_;
  Rows residual_, normed_, branch_;
};

}  // namespace spoke::core
