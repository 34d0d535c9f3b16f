// tiktoken and SentencePiece rank tokens, not pairs: any two parts of a token may merge.
#pragma once

#include "model/merge_table.hpp"

namespace spoke::core {

struct RankedMerges {
  Buffer<Merge> merges;
  // It marks each that ranks with the one before it, or is empty if none does.
  Buffer<uint8_t> tied;
};

// Returns the merges that do the same for the normal and unused tokens, the highest score first.
// A token's symbols are its characters.
//
// Wherever a token forms, its symbols have merged as they would alone. So of all its splits only
// one ever merges, and a token that does not form alone never does.
RankedMerges merges_of_scored_tokens(const Vocabulary& vocabulary, std::span<const float> scores);

}  // namespace spoke::core
