// tiktoken and SentencePiece rank tokens, not pairs: any two parts of a token may merge.
#pragma once

#include "model/merge_table.hpp"

namespace spoke::core {

// Returns the merges that do the same, in the order of `order`, which lists the tokens from the
// first to merge to the last. `tied` marks each that ranks with the one before it, or is empty.
// A token's symbols are its characters.
//
// Wherever a token forms, its symbols have merged as they would alone. So of all its splits only
// one ever merges, and a token that does not form alone never does.
Buffer<Merge> merges_of_ranked_tokens(const Vocabulary& vocabulary, std::span<const uint32_t> order,
                                      std::span<const uint8_t> tied);

}  // namespace spoke::core
