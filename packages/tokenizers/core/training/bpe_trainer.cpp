#include "training/bpe_trainer.hpp"

#include <array>
#include <queue>

#include "training/pair_index.hpp"

namespace spoke::core {
namespace {

class BpeTrainer {
 public:
  BpeTrainer(const Corpus& corpus, const BpeSettings& settings, Crew& crew)
      : corpus_(corpus), settings_(settings), crew_(crew), pairs_(corpus.text.size()) {}

  LearnedMerges run() {
    for (const std::string& token : settings_.tokens) {
      id_of(token);
    }
    crew_.begin("Count pairs", corpus_.word_count());
    add_words(find_forms());
    for (const uint32_t pair : pairs_.finish_words()) {
      enqueue(pair);
    }
    crew_.begin("Compute merges", settings_.vocab_size);
    crew_.advance(learned_.tokens.size());
    while (learned_.tokens.size() < settings_.vocab_size && fill_queue()) {
      const Candidate best = queue_.top();
      queue_.pop();
      // A count that falls is not corrected in the queue until it comes to the top.
      if (best.count == pairs_[best.pair].count) {
        merge(best.pair);
      } else {
        enqueue(best.pair);
      }
      crew_.check_now_and_then();
    }
    crew_.end();
    return std::move(learned_);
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

  enum Affix { kPrefixed = 1, kSuffixed = 2 };
  // A letter's token for each set of affixes.
  using Forms = std::array<uint32_t, 4>;
  static constexpr uint32_t kDropped = UINT32_MAX;

  static size_t affixes_at(size_t position, size_t size) {
    return (position > 0) * kPrefixed + (position + 1 == size) * kSuffixed;
  }

  uint32_t id_of(const std::string& token) {
    uint64_t& known = ids_[token];
    if (known == 0) {
      learned_.tokens.push_back(token);
      lengths_.push_back(0);
      known = learned_.tokens.size();
    }
    return static_cast<uint32_t>(known - 1);
  }

  std::vector<Forms> find_forms() {
    std::vector<Forms> forms(corpus_.alphabet.size(), {kDropped, kDropped, kDropped, kDropped});
    std::vector<uint8_t> seen(forms.size());
    for (size_t index = 0; index < corpus_.word_count(); ++index) {
      const std::span<const uint32_t> word = corpus_.word(index);
      for (size_t position = 0; position < word.size(); ++position) {
        seen[word[position]] |= 1 << affixes_at(position, word.size());
      }
    }
    for (size_t letter = 0; letter < forms.size(); ++letter) {
      const std::string& text = corpus_.alphabet[letter].text;
      for (size_t affixes = 0; affixes < 4 && ids_[text] > 0; ++affixes) {
        if (seen[letter] >> affixes & 1) {
          const uint32_t id = id_of((affixes & kPrefixed ? settings_.prefix : "") + text +
                                    (affixes & kSuffixed ? settings_.suffix : ""));
          forms[letter][affixes] = id;
          lengths_[id] = 1;
        }
      }
    }
    return forms;
  }

  void add_words(const std::vector<Forms>& forms) {
    constexpr size_t kWordsPerStep = 1024;
    Buffer<uint32_t> tokens;
    for (size_t index = 0; index < corpus_.word_count(); ++index) {
      const std::span<const uint32_t> word = corpus_.word(index);
      tokens.clear();
      for (size_t position = 0; position < word.size(); ++position) {
        const uint32_t id = forms[word[position]][affixes_at(position, word.size())];
        if (id != kDropped) {
          tokens.push(id);
        }
      }
      pairs_.add_word(tokens, corpus_.counts[index]);
      if ((index + 1) % kWordsPerStep == 0) {
        crew_.advance(kWordsPerStep);
      }
    }
  }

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
    const size_t known_tokens = learned_.tokens.size();
    const uint32_t merged = id_of(learned_.tokens[pair.left] +
                                  learned_.tokens[pair.right].substr(settings_.prefix.size()));
    const bool is_in_use = lengths_[merged] > 0;
    const std::pair parts(pair.left, pair.right);
    if (!is_in_use) {
      lengths_[merged] = lengths_[pair.left] + lengths_[pair.right];
    }
    if (!is_in_use || std::ranges::find(learned_.merges, parts) == learned_.merges.end()) {
      learned_.merges.push_back(parts);
    }
    for (const uint32_t risen : pairs_.merge(index, merged, is_in_use, crew_)) {
      const uint64_t length = lengths_[pairs_[risen].left] + lengths_[pairs_[risen].right];
      if (length < settings_.max_token_length) {
        enqueue(risen);
      }
    }
    crew_.advance(learned_.tokens.size() - known_tokens);
  }

  const Corpus& corpus_;
  const BpeSettings& settings_;
  Crew& crew_;
  LearnedMerges learned_;
  // One more than each token's id.
  Tally ids_;
  // In characters; zero for a token that no word has had.
  std::vector<uint64_t> lengths_;
  PairIndex pairs_;
  std::priority_queue<Candidate> queue_;
  // Most pairs are too rare ever to merge. They wait outside the queue, by the bits in their count.
  std::array<Buffer<uint32_t>, 64> waiting_;
  size_t queued_bits_ = waiting_.size();
};

}  // namespace

LearnedMerges train_bpe(const Corpus& corpus, const BpeSettings& settings, Crew& crew) {
  return BpeTrainer(corpus, settings, crew).run();
}

}  // namespace spoke::core
