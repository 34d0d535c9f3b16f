// Learns merges: again and again, the most frequent pair of tokens becomes a token.
#pragma once

#include "training/corpus.hpp"

namespace spoke::core {

struct BpeSettings {
  // The first tokens, none of them empty. Words lose the characters that are not among them.
  std::vector<std::string> tokens;
  size_t vocab_size;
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

LearnedMerges train_bpe(const Corpus& corpus, const BpeSettings& settings, Crew& crew);

}  // namespace spoke::core
