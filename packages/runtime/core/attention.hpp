// Attention with grouped queries, over the pages of each token's sequence.
#pragma once

#include "linear.hpp"
#include "rotary.hpp"

namespace spoke::core {

class Attention {
 public:
  Attention(const Weights& weights, const Kernels& kernels, ThreadPool& pool, Linear& linear);

  // Once for each pass. The tokens must last until its end.
  void start(Tokens tokens);
  // Adds the tokens to the cache, and then lets them read it.
  void run(const AttentionWeights& layer, const Rows& in, Rows& out);
  // The two halves of `run`, for a cache that is filled before any token reads it.
  void remember(const AttentionWeights& layer, const Rows& in);
  void recall(const AttentionWeights& layer, const Rows& in, Rows& out);

  const PageLayout layout;

 private:
  // Adjacent tokens of one sequence, which read its cache together.
  struct Group {
    size_t first;
    size_t count;
  };
  // A thread's rows: one for each token of a group and each query of a head of keys.
  struct Scratch {
    Aligned<float> queries, scores, sums, totals;
  };

  void place(const AttentionWeights& layer, size_t token, float* row, size_t heads,
             const Norm& norm);
  void store(const AttentionWeights& layer, size_t token);
  void mix(const AttentionWeights& layer, Rows& out);
  void attend(const AttentionWeights& layer, Group group, size_t kv_head, Scratch& scratch);
  float soften(const AttentionWeights& layer, const Token& token, size_t head, size_t base,
               std::span<float> scores);

  const Weights& weights_;
  const Kernels& kernels_;
  ThreadPool& pool_;
  Linear& linear_;
  const size_t queries_per_key_;
  Rotary rotary_;
  Tokens tokens_;
  std::vector<Group> groups_;
  std::vector<Scratch> scratch_;
  Rows queries_, keys_, values_, mixed_;
};

}  // namespace spoke::core
