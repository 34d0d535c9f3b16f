// Learns merges: again and again, the most frequent pair of tokens becomes a token.
#pragma once

#include "training/merged_tokens.hpp"

namespace spoke::core {

// It frees the corpus's text before its own memory peaks.
LearnedMerges train_bpe(Corpus corpus, const MergeSettings& settings, size_t vocab_size,
                        Workers& workers);

}  // namespace spoke::core
