#include "training/bpe_trainer.hpp"

#include <array>
#include <queue>

#include "training/pair_index.hpp"

namespace spoke::core {
namespace {

class BpeTrainer {
 public:
  BpeTrainer(Corpus corpus, const MergeSettings& settings, Workers& workers)
      : corpus_(std::move(corpus)),
        settings_(settings),
        workers_(workers),
        tokens_(settings),
        pairs_(corpus_.text.size()) {}

  LearnedMerges run(size_t vocab_size) {
    workers_.begin("Count pairs", corpus_.word_count());
    tokens_.add_words(corpus_, false, pairs_, workers_);
    corpus_.text = {};
    for (const uint32_t pair : pairs_.finish_words()) {
      enqueue(pair);
    }
    workers_.begin("Compute merges", vocab_size);
    workers_.advance(tokens_.learned.tokens.size());
    while (tokens_.learned.tokens.size() < vocab_size && fill_queue()) {
      const Candidate best = queue_.top();
      queue_.pop();
      // A count that falls is not corrected in the queue until it comes to the top.
      if (best.count == pairs_[best.pair].count) {
        merge(best.pair);
      } else {
        enqueue(best.pair);
      }
      workers_.check_now_and_then();
    }
    workers_.end();
    return std::move(tokens_.learned);
  }

 private:
  struct Candidate {
    uint64_t count;
    uint64_t ids;
    uint32_t pair;

    // As in tokenizers, the lowest ids win a tie.
    bool operator<(const Candidate& other) const {
      return count != other.count ? count < other.count : ids > other.ids;
    }
  };

  void enqueue(uint32_t index) {
    const PairIndex::Pair& pair = pairs_[index];
    if (pair.count < std::max<uint64_t>(settings_.min_frequency, 1)) {
      return;
    }
    if (const size_t bits = std::bit_width(pair.count); bits < queued_bits_) {
      waiting_[bits].push(index);
    } else {
      queue_.push({pair.count, uint64_t{pair.left} << 32 | pair.right, index});
    }
  }

  bool fill_queue() {
    while (queue_.empty() && queued_bits_ > 0) {
      for (const uint32_t index : std::exchange(waiting_[--queued_bits_], {})) {
        enqueue(index);
      }
    }
    return !queue_.empty();
  }

  void merge(uint32_t index) {
    const PairIndex::Pair pair = pairs_[index];
    const size_t known_tokens = tokens_.learned.tokens.size();
    const auto [merged, was_in_use] = tokens_.merge(pair.left, pair.right);
    for (const uint32_t risen : pairs_.merge(index, merged, was_in_use, workers_)) {
      if (!tokens_.is_too_long(pairs_[risen])) {
        enqueue(risen);
      }
    }
    workers_.advance(tokens_.learned.tokens.size() - known_tokens);
  }

  Corpus corpus_;
  const MergeSettings& settings_;
  Workers& workers_;
  MergedTokens tokens_;
  PairIndex pairs_;
  std::priority_queue<Candidate> queue_;
  // Most pairs are too rare ever to merge. They wait outside the queue, by the bits in their count.
  std::array<Buffer<uint32_t>, 64> waiting_;
  size_t queued_bits_ = waiting_.size();
};

}  // namespace

LearnedMerges train_bpe(Corpus corpus, const MergeSettings& settings, size_t vocab_size,
                        Workers& workers) {
  return BpeTrainer(std::move(corpus), settings, workers).run(vocab_size);
}

}  // namespace spoke::core
