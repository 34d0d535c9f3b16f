#include "training/parity_trainer.hpp"

#include <cmath>
#include <deque>
#include <numeric>
#include <optional>
#include <queue>
#include <unordered_map>

namespace spoke::core {
namespace {

// The words of some corpora, with their pairs in the order of their counts.
class RankedPairs {
 public:
  RankedPairs(std::span<const Corpus* const> corpora, bool held_out, MergedTokens& tokens,
              Workers& workers)
      : tokens_(tokens), pairs_(corpora[0]->text.size()), queue_(Order{&tokens.learned.tokens}) {
    for (const Corpus* corpus : corpora) {
      first_length += tokens.add_words(*corpus, held_out, pairs_, workers);
    }
    for (const uint32_t pair : pairs_.finish_words()) {
      note(pair, true);
    }
  }

  std::optional<PairIndex::Pair> take_best() {
    while (!queue_.empty()) {
      const Candidate best = queue_.top();
      queue_.pop();
      if (best.count == pairs_[best.pair].count) {
        return pairs_[best.pair];
      }
      note(best.pair, true);
    }
    return std::nullopt;
  }

  void merge(const PairIndex::Pair& parts, MergedTokens::Merged merged, Workers& workers) {
    if (const auto found = indices_.find(key_of(parts)); found != indices_.end()) {
      for (const uint32_t risen :
           pairs_.merge(found->second, merged.id, merged.was_in_use, workers)) {
        note(risen, !tokens_.is_too_long(pairs_[risen]));
      }
    }
  }

  // In tokens of the whole text.
  uint64_t length() const { return first_length - pairs_.merged_count(); }
  uint64_t first_length = 0;

 private:
  struct Candidate {
    uint64_t count;
    uint32_t left;
    uint32_t right;
    uint32_t pair;
  };
  // As in tokenizers, the tokens that sort last win a tie.
  struct Order {
    const std::vector<std::string>* texts;

    bool operator()(const Candidate& a, const Candidate& b) const {
      const std::vector<std::string>& of = *texts;
      return std::tie(a.count, of[a.left], of[a.right]) <
             std::tie(b.count, of[b.left], of[b.right]);
    }
  };

  static uint64_t key_of(const PairIndex::Pair& pair) {
    return uint64_t{pair.left} << 32 | pair.right;
  }

  void note(uint32_t index, bool may_be_chosen) {
    const PairIndex::Pair& pair = pairs_[index];
    indices_[key_of(pair)] = index;
    if (may_be_chosen && pair.count > 0) {
      queue_.push({pair.count, pair.left, pair.right, index});
    }
  }

  const MergedTokens& tokens_;
  PairIndex pairs_;
  std::unordered_map<uint64_t, uint32_t> indices_;
  std::priority_queue<Candidate, std::vector<Candidate>, Order> queue_;
};

class ParityTrainer {
 public:
  ParityTrainer(const MergeSettings& settings, const ParitySettings& parity, Workers& workers)
      : settings_(settings), parity_(parity), workers_(workers), tokens_(settings) {
    for (const auto* corpora : {&parity.languages, &parity.held_out}) {
      for (const Corpus* const& corpus : *corpora) {
        workers.begin("Count pairs", corpus->word_count());
        texts_.emplace_back(std::span(&corpus, 1), corpora == &parity.held_out, tokens_, workers);
      }
    }
    if (parity.global_merges > 0) {
      together_.emplace(parity.languages, false, tokens_, workers);
    }
    open_.resize(parity.languages.size());
    std::iota(open_.begin(), open_.end(), 0);
  }

  LearnedMerges run() {
    const size_t given = parity_.counts_tokens ? tokens_.learned.tokens.size() : 0;
    const size_t wanted = parity_.merges - std::min(given, parity_.merges);
    workers_.begin("Compute merges", wanted);
    for (size_t done = 0; done < wanted && !open_.empty();) {
      if (done == parity_.global_merges) {
        together_.reset();
      }
      const size_t language = together_ ? 0 : choose_language();
      const auto best = (together_ ? *together_ : texts_[language]).take_best();
      if (best && best->count >= settings_.min_frequency) {
        merge(*best);
        ++done;
      } else if (together_) {
        break;
      } else {
        std::erase(open_, language);
      }
    }
    workers_.end();
    return std::move(tokens_.learned);
  }

 private:
  // The higher, the more the language needs a merge.
  double need_of(size_t language) const {
    const RankedPairs& text = texts_[parity_.held_out.size() + language];
    const auto length = static_cast<double>(text.length());
    if (parity_.ratios.empty()) {
      return length;
    }
    return length > 0 ? -(text.first_length / length / parity_.ratios[language]) : -HUGE_VAL;
  }

  size_t choose_language() {
    std::vector<size_t> order = open_;
    std::ranges::stable_sort(order, std::greater(), [this](size_t each) { return need_of(each); });
    if (parity_.window == 0) {
      return order.front();
    }
    const auto has_room = [this](size_t language) {
      const auto turns = static_cast<double>(std::ranges::count(recent_, language));
      return turns / parity_.window <= parity_.alpha / parity_.languages.size();
    };
    const auto found = std::ranges::find_if(order, has_room);
    recent_.push_back(found == order.end() ? order.back() : *found);
    if (recent_.size() > parity_.window) {
      recent_.pop_front();
    }
    return recent_.back();
  }

  void merge(const PairIndex::Pair& parts) {
    const MergedTokens::Merged merged = tokens_.merge(parts.left, parts.right);
    for (RankedPairs& text : texts_) {
      text.merge(parts, merged, workers_);
    }
    if (together_) {
      together_->merge(parts, merged, workers_);
    }
    workers_.advance(1);
  }

  const MergeSettings& settings_;
  const ParitySettings& parity_;
  Workers& workers_;
  MergedTokens tokens_;
  // Those of the languages, and then the held-out ones.
  std::deque<RankedPairs> texts_;
  std::optional<RankedPairs> together_;
  // The languages that still have a pair to offer, and those that have chosen last.
  std::vector<size_t> open_;
  std::deque<size_t> recent_;
};

}  // namespace

LearnedMerges train_parity_bpe(const MergeSettings& settings, const ParitySettings& parity,
                               Workers& workers) {
  const auto fits = [&](size_t size) { return size == 0 || size == parity.languages.size(); };
  require(!parity.languages.empty() && fits(parity.held_out.size()) && fits(parity.ratios.size()),
          "each language needs one held-out text or one ratio");
  return ParityTrainer(settings, parity, workers).run();
}

}  // namespace spoke::core
