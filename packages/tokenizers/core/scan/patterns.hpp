// The split patterns of well-known models, as bit operations that fill in `Block::starts`.
#pragma once

#include "scan/classes.hpp"

namespace spoke::core {

// 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
void find_gpt2_starts(const Classes& classes);

// The descendants of cl100k. Without any option, the pattern is
//   [^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,DIGITS}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
struct PatternOptions {
  size_t digits;
  // As in o200k: a word ends where a capital follows a small letter, marks count as letters, and
  // slashes go with the line ends after punctuation.
  bool by_case;
  // In any case. They end the word before them if `by_case`, and else are words of their own.
  bool contractions;
  // Whitespace that ends the text is one word, whatever line ends it holds.
  bool whole_ending;
};

void find_cl100k_starts(const Classes& classes, const PatternOptions& options);

}  // namespace spoke::core
