// The ways to cut a word into a Unigram model's tokens, and the choice of one.
#pragma once

#include "model/model.hpp"

namespace spoke::core {

struct Lattice {
  // The last token of a path that ends at some position.
  struct Arrival {
    double score;
    uint32_t begin;
    uint32_t id;
  };

  // Each of these leaves `arrivals[end]` for every token of its path. The unknown token may be
  // kNoId there. `arrivals` has one more than the word has bytes.

  // SentencePiece adds in single precision, and sets the sum back to 0 when it grows large.
  void find_best(std::string_view word, bool as_sentencepiece, Arrival* arrivals) const;
  // Draws a path with a probability that follows exp(alpha * score), among the `best` if not 0.
  void draw(std::string_view word, double alpha, size_t best, Output& out, Arrival* arrivals) const;

  // Calls `visit(end, id, score)` for each token that can start here.
  template <typename Visit>
  void for_each_token(std::string_view word, size_t begin, size_t char_size, Visit visit) const {
    bool has_char = false;
    trie.walk(Trie::kRoot, {word.data() + begin, word.size() - begin},
              [&](uint32_t id, size_t size) {
                has_char |= size == char_size;
                visit(begin + size, id, scores[id]);
              });
    if (!has_char) {
      visit(begin + char_size, unknown, unknown_score);
    }
  }

  Trie trie;
  std::span<const double> scores;
  uint32_t unknown;
  double unknown_score;
};

}  // namespace spoke::core
