// Parity-aware BPE: the language that is compressed least chooses each merge, and all apply it.
#pragma once

#include "training/merged_tokens.hpp"

namespace spoke::core {

struct ParitySettings {
  std::vector<const Corpus*> languages;
  // Each of these two has an item for each language, or is empty.
  std::vector<const Corpus*> held_out;
  std::vector<double> ratios;
  size_t merges;
  // `merges` counts the first tokens too.
  bool counts_tokens;
  size_t global_merges;
  // Zero if no language is ever passed over.
  size_t window;
  double alpha;
};

LearnedMerges train_parity_bpe(const MergeSettings& settings, const ParitySettings& parity,
                               Workers& workers);

}  // namespace spoke::core
