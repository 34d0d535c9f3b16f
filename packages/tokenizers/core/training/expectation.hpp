// How often a Unigram model is expected to use each piece, over all the ways to cut each word.
#pragma once

#include "training/pieces.hpp"

namespace spoke::core {

// Sets the `count` of each piece's usage.
void expect_counts(const Corpus& corpus, Pieces& pieces, Workers& workers);

}  // namespace spoke::core
