// Byte-pair encoding of one word: the lowest-ranked pair merges first, the leftmost among equals.
#pragma once

#include <string_view>

#include "bpe/merge_table.hpp"

namespace spoke::core {

// `word` is not empty, and `ids` has room for an id per byte. Returns the end of the ids.
uint32_t* merge_word(const MergeTable& table, std::string_view word, uint32_t* ids);

}  // namespace spoke::core
