// Learns merges: again and again, the most frequent pair of tokens becomes a token.
#pragma once

#include "training/merged_tokens.hpp"

namespace spoke::core {

LearnedMerges train_bpe(const Corpus& corpus, const MergeSettings& settings, size_t vocab_size,
                        Workers& workers);

}  // namespace spoke::core
