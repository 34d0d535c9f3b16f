// Byte-pair encoding of one word: the lowest-ranked merge goes first, the leftmost among equals.
#pragma once

#include "model/merge_table.hpp"
#include "model/model.hpp"
#include "model/tuple_table.hpp"

namespace spoke::core {

// Merges the symbols that `out` has from index `first` on. `bytes` has a byte for each, or is
// null. Each merge is passed over with the probability `dropout`.
void merge_symbols(const MergeTable& table, Output& out, size_t first, const char* bytes,
                   double dropout);
void merge_symbols(const TupleTable& table, Output& out, size_t first, const char* bytes,
                   double dropout);

}  // namespace spoke::core
