#include "training/unigram_trainer.hpp"

#include <cmath>

#include "training/expectation.hpp"

namespace spoke::core {
namespace {

// A piece that the model expects less often than this is of no use on the corpus.
constexpr double kLeastUsefulCount = 0.5;
constexpr double kDiscount = 0.5;
constexpr double kBonus = 0.7;

class UnigramTrainer {
 public:
  UnigramTrainer(const Corpus& corpus, const UnigramSettings& settings, Workers& workers)
      : corpus_(corpus),
        settings_(settings),
        workers_(workers),
        pieces_(corpus, settings.max_piece_length, workers) {}

  std::vector<ScoredPiece> run() {
    choose_seeds();
    const size_t seeds = pieces_.size();
    workers_.begin("EM training", seeds - std::min(seeds, settings_.vocab_size));
    fit();
    for (size_t shown = seeds; pieces_.size() > settings_.vocab_size;) {
      const double shrunk = static_cast<double>(pieces_.size()) * settings_.shrinking_factor;
      const size_t size = std::min(static_cast<size_t>(shrunk), pieces_.size() - 1);
      pieces_.keep_best(std::max(size, settings_.vocab_size), find_losses(), workers_);
      fit();
      workers_.advance(shown - pieces_.size());
      shown = pieces_.size();
    }
    workers_.end();
    std::vector<ScoredPiece> scored;
    for (size_t piece = 0; piece < pieces_.size(); ++piece) {
      const Pieces::Node& node = pieces_.nodes[piece];
      scored.push_back({corpus_.spell({&corpus_.text[pieces_.usages[piece].place], node.length}),
                        std::log(node.probability)});
    }
    return scored;
  }

 private:
  // Plain counts favour whole words that happen to repeat, and so cut unseen words badly. Each
  // count is discounted, and a piece gets some back for the number of distinct words that it fits
  // in.
  double smoothed_count(size_t piece) const {
    const Pieces::Usage& usage = pieces_.usages[piece];
    return std::max(usage.count - kDiscount, 0.0) + kBonus * std::sqrt(usage.places);
  }

  void choose_seeds() {
    std::vector<double> covered(pieces_.size());
    for (size_t piece = 0; piece < pieces_.size(); ++piece) {
      covered[piece] = pieces_.usages[piece].count * pieces_.nodes[piece].length;
    }
    pieces_.keep_best(std::max(settings_.seed_size, settings_.vocab_size), covered, workers_);
    set_probabilities();
  }

  void set_probabilities() {
    double total = 0;
    for (size_t piece = 0; piece < pieces_.size(); ++piece) {
      total += pieces_.nodes[piece].probability = smoothed_count(piece);
    }
    for (Pieces::Node& node : pieces_.nodes) {
      node.probability /= total;
    }
  }

  void fit() {
    for (size_t round = 0; round < settings_.sub_iterations; ++round) {
      expect_counts(corpus_, pieces_, workers_);
      drop_unused();
      set_probabilities();
    }
  }

  void drop_unused() {
    std::vector<double> counts(pieces_.size());
    size_t useful = 0;
    for (size_t piece = 0; piece < pieces_.size(); ++piece) {
      counts[piece] = smoothed_count(piece);
      useful +=
          pieces_.usages[piece].count >= kLeastUsefulCount || pieces_.nodes[piece].length == 1;
    }
    pieces_.keep_best(std::max(useful, settings_.vocab_size), std::move(counts), workers_);
  }

  // How much the log-likelihood falls if each use of a piece gives way to its next best cut.
  std::vector<double> find_losses() const {
    std::vector<double> scores(pieces_.size());
    for (size_t piece = 0; piece < pieces_.size(); ++piece) {
      scores[piece] = std::log(pieces_.nodes[piece].probability);
    }
    std::vector<double> losses(pieces_.size());
    workers_.share_range(pieces_.size(), 4096, [&](size_t piece, size_t end, size_t) {
      std::vector<double> best;
      for (; piece < end; ++piece) {
        losses[piece] =
            smoothed_count(piece) * (scores[piece] - score_without(piece, scores, best));
      }
    });
    return losses;
  }

  double score_without(size_t whole, const std::vector<double>& scores,
                       std::vector<double>& best) const {
    const size_t length = pieces_.nodes[whole].length;
    const uint32_t* longest = &pieces_.longest[pieces_.usages[whole].place];
    best.assign(length + 1, -HUGE_VAL);
    best[length] = 0;
    for (size_t start = length; start-- > 0;) {
      uint32_t piece = start == 0 ? pieces_.nodes[whole].parent : longest[start];
      for (; piece != Pieces::kNone; piece = pieces_.nodes[piece].parent) {
        if (const size_t end = start + pieces_.nodes[piece].length; end <= length) {
          best[start] = std::max(best[start], scores[piece] + best[end]);
        }
      }
    }
    return best[0];
  }

  const Corpus& corpus_;
  const UnigramSettings& settings_;
  Workers& workers_;
  Pieces pieces_;
};

}  // namespace

std::vector<ScoredPiece> train_unigram(const Corpus& corpus, const UnigramSettings& settings,
                                       Workers& workers) {
  return UnigramTrainer(corpus, settings, workers).run();
}

}  // namespace spoke::core
