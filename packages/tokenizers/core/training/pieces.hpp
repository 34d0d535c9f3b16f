// The substrings that a Unigram model may keep, and every place in the words where each fits.
#pragma once

#include "training/corpus.hpp"

namespace spoke::core {

// The pieces that start at a place are the longest of them and its chain of parents, so no word is
// ever looked up.
struct Pieces {
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Node {
    // The longest other piece that starts this one, and comes before it. A letter has none.
    uint32_t parent;
    uint32_t length;
    double probability;
  };

  struct Usage {
    // One of its places in the corpus's text.
    uint32_t place;
    // How many places it has there.
    uint32_t places;
    // At first how often it occurs, and later how often the model is expected to use it.
    double count;
  };

  // Finds each letter, and each repeated substring that is not always followed by the same letter.
  Pieces(const Corpus& corpus, size_t max_length, Workers& workers);

  size_t size() const { return nodes.size(); }
  // Keeps `count` pieces: all the letters, and the others that have most worth.
  void keep_best(size_t count, std::vector<double> worth, Workers& workers);

  std::vector<Node> nodes;
  std::vector<Usage> usages;
  // For each place in the corpus's text.
  Buffer<uint32_t> longest;
};

}  // namespace spoke::core
