// Learns a Unigram model as in Kudo, "Subword Regularization" (2018): it starts with many pieces,
// and in turn fits their probabilities and drops those that the likelihood needs least.
#pragma once

#include "training/corpus.hpp"

namespace spoke::core {

struct UnigramSettings {
  // No less than the size of the corpus's alphabet.
  size_t vocab_size;
  size_t seed_size;
  size_t max_piece_length;
  size_t sub_iterations;
  // Above 0 and below 1.
  double shrinking_factor;
};

struct ScoredPiece {
  std::string text;
  double score;
};

std::vector<ScoredPiece> train_unigram(const Corpus& corpus, const UnigramSettings& settings,
                                       Workers& workers);

}  // namespace spoke::core
