// Byte-pair encoding of words: the lowest-ranked merge goes first, the leftmost among equals.
#pragma once

#include "model/merge_table.hpp"
#include "model/model.hpp"
#include "model/tuple_table.hpp"

namespace spoke::core {

// Each merge is passed over with the probability `dropout`, for which `out` draws the numbers.
void merge_words(const MergeTable& table, std::span<Symbols> words, double dropout, Output& out);
void merge_words(const TupleTable& table, std::span<Symbols> words, double dropout, Output& out);

}  // namespace spoke::core
