// Counts the words that a tokenizer's normalizer and pre-tokenizer make of texts.
#pragma once

#include <deque>

#include "tokenizer.hpp"
#include "training/corpus.hpp"

namespace spoke::core {

struct Passage {
  std::string_view bytes;
  // How often it occurs.
  uint64_t count = 1;
  // Each of its lines is a text of its own.
  bool has_lines = false;
  // It starts at a cut.
  bool continues = false;
};

class WordCounter {
 public:
  // `may_cut` says that the tokenizer's cuts fall between words, and `spells_bytes` that its words
  // have yet to be spelled in the byte alphabet.
  WordCounter(const Tokenizer& tokenizer, bool may_cut, bool spells_bytes)
      : tokenizer_(tokenizer), may_cut_(may_cut), spells_bytes_(spells_bytes) {}
  WordCounter(const WordCounter&) = delete;

  void add(std::span<const Passage> passages, Workers& workers);
  // The first place from `position` on where a text may be cut, or its end.
  size_t next_cut(std::string_view text, size_t position) const;
  Corpus finish(Workers& workers);

 private:
  struct Share {
    Scratch scratch;
    Tally words;
    // These are words too, as in tokenizers, but they are never spelled.
    Tally added_tokens;
  };

  Passage take_chunk(Passage& rest) const;
  void count(Passage chunk, Share& share) const;

  const Tokenizer& tokenizer_;
  const bool may_cut_;
  const bool spells_bytes_;
  // One for each thread.
  std::deque<Share> shares_;
};

}  // namespace spoke::core
