// The tokens that BPE training has so far, and the merges that made them.
#pragma once

#include <array>

#include "training/corpus.hpp"
#include "training/pair_index.hpp"

namespace spoke::core {

struct MergeSettings {
  // The first tokens, none of them empty. Words lose the characters that are not among them.
  std::vector<std::string> tokens;
  uint64_t min_frequency;
  // In characters, without the prefix and the suffix.
  uint64_t max_token_length;
  std::string prefix;
  std::string suffix;
};

struct LearnedMerges {
  std::vector<std::string> tokens;
  std::vector<std::pair<uint32_t, uint32_t>> merges;
};

class MergedTokens {
 public:
  struct Merged {
    uint32_t id;
    // Words may have this token already.
    bool was_in_use;
  };

  explicit MergedTokens(const MergeSettings& settings);

  // Gives `pairs` the words of a corpus, and returns how many tokens its text has. Text that is
  // `held_out` makes no new token, and a word of it that lacks one is left out.
  uint64_t add_words(const Corpus& corpus, bool held_out, PairIndex& pairs, Workers& workers);

  Merged merge(uint32_t left, uint32_t right);

  bool is_too_long(const PairIndex::Pair& pair) const {
    return lengths_[pair.left] + lengths_[pair.right] >= settings_.max_token_length;
  }

  LearnedMerges learned;

 private:
  // A letter's token for each set of affixes.
  using Forms = std::array<uint32_t, 4>;

  uint32_t id_of(const std::string& token);
  std::vector<Forms> find_forms(const Corpus& corpus, bool held_out);

  const MergeSettings& settings_;
  // One more than each token's id.
  Tally ids_;
  // In characters; zero for a token that no word has had.
  std::vector<uint64_t> lengths_;
};

}  // namespace spoke::core
