#include "training/expectation.hpp"

namespace spoke::core {
namespace {

// The likelihood of a long word is too small for a double alone.
struct Likelihood {
  static constexpr int64_t kBias = 1023;
  static constexpr int kFractionBits = 52;

  // `value` is above zero.
  static Likelihood of(double value, int64_t exponent) {
    const int64_t own = (std::bit_cast<int64_t>(value) >> kFractionBits) - kBias;
    return {value * power_of_two(-own), exponent + own};
  }

  static double power_of_two(int64_t exponent) {
    constexpr int64_t kFarthest = 900;
    const int64_t biased = std::clamp(exponent, -kFarthest, kFarthest) + kBias;
    return std::bit_cast<double>(biased << kFractionBits);
  }

  double in_units_of(int64_t unit) const { return fraction * power_of_two(exponent - unit); }

  double fraction;
  int64_t exponent;
};

// One thread's share. Its sums are integers, so that their order changes nothing.
class Expecter {
 public:
  // `longest` is that of each place in the word, and `weight` what the word counts for.
  void add_word(const Pieces& pieces, std::span<const uint32_t> longest, double weight) {
    if (places_.size() <= longest.size()) {
      places_.resize(longest.size() + 1);
    }
    weigh_choices(pieces, longest);
    follow_choices(longest.size(), weight);
  }

  std::vector<int64_t> sums;

 private:
  struct Choice {
    uint32_t piece;
    uint32_t end;
    double odds;
  };

  struct Place {
    // Of the rest of the word.
    Likelihood likelihood;
    // The sum of the odds of the choices here.
    double odds;
    // How much of the word's weight has a cut here.
    double flow;
    size_t first_choice;
  };

  void weigh_choices(const Pieces& pieces, std::span<const uint32_t> longest) {
    choices_.clear();
    places_[longest.size()] = {{1, 0}, 1, 0, 0};
    for (auto start = static_cast<uint32_t>(longest.size()); start-- > 0;) {
      const int64_t unit = places_[start + 1].likelihood.exponent;
      const size_t first_choice = choices_.size();
      double sum = 0;
      for (uint32_t piece = longest[start]; piece != Pieces::kNone;) {
        const Pieces::Node& node = pieces.nodes[piece];
        const uint32_t end = start + node.length;
        const double odds = node.probability * places_[end].likelihood.in_units_of(unit);
        choices_.push({piece, end, odds});
        sum += odds;
        piece = node.parent;
      }
      places_[start] = {Likelihood::of(sum, unit), sum, 0, first_choice};
    }
  }

  void follow_choices(size_t size, double weight) {
    places_[0].flow = weight;
    size_t last_choice = choices_.size();
    for (size_t start = 0; start < size; ++start) {
      const Place& place = places_[start];
      // Less than one adds nothing to a sum, and would soon be subnormal, which is slow.
      const double share = place.flow < 1 ? 0 : place.flow / place.odds;
      for (size_t index = place.first_choice; index < last_choice; ++index) {
        const Choice& choice = choices_[index];
        const double flow = share * choice.odds;
        places_[choice.end].flow += flow;
        sums[choice.piece] += static_cast<int64_t>(flow);
      }
      last_choice = place.first_choice;
    }
  }

  std::vector<Place> places_;
  Buffer<Choice> choices_;
};

}  // namespace

void expect_counts(const Corpus& corpus, Pieces& pieces, Workers& workers) {
  constexpr size_t kWordsPerTask = 512;
  const double scale = 0x1p62 / static_cast<double>(corpus.total);
  std::vector<std::unique_ptr<Expecter>> expecters(workers.threads);
  workers.share_range(
      corpus.word_count(), kWordsPerTask, [&](size_t word, size_t end, size_t thread) {
        std::unique_ptr<Expecter>& expecter = expecters[thread];
        if (!expecter) {
          expecter = std::make_unique<Expecter>();
          expecter->sums.resize(pieces.size());
        }
        for (; word < end; ++word) {
          expecter->add_word(pieces,
                             {&pieces.longest[corpus.starts[word]], corpus.word(word).size()},
                             scale * static_cast<double>(corpus.counts[word]));
        }
      });
  std::erase(expecters, nullptr);
  for (size_t piece = 0; piece < pieces.size(); ++piece) {
    int64_t sum = 0;
    for (const std::unique_ptr<Expecter>& expecter : expecters) {
      sum += expecter->sums[piece];
    }
    pieces.usages[piece].count = static_cast<double>(sum) / scale;
  }
}

}  // namespace spoke::core
