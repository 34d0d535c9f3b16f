// Causal attention with grouped queries, over the pages of each token's sequence.
#pragma once

#include "linear.hpp"
#include "rotary.hpp"

namespace spoke::core {

class Attention {
 public:
  Attention(const Weights& weights, const Kernels& kernels, ThreadPool& pool, Linear& linear);

  // Once for each pass. The tokens must last until its end.
  void start(Tokens tokens);
  // It also adds the tokens to the layer's cache.
  void run(size_t layer, const Rows& in, Rows& out);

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

  void place(size_t layer, size_t token);
  void store(size_t layer, size_t token);
  void attend(size_t layer, Group group, size_t kv_head, Scratch& scratch);
  float soften(const Layer& layer, size_t head, std::span<float> scores, size_t first, size_t end);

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
