// Byte-pair encoding of one word: the lowest-ranked pair merges first, the leftmost among equals.
#pragma once

#include "model/merge_table.hpp"
#include "model/model.hpp"

namespace spoke::core {

// Merges the symbols that `out` has from index `first` on. `bytes` has a byte for each, or is
// null. Each merge is passed over with the probability `dropout`.
void merge_symbols(const MergeTable& table, Output& out, size_t first, const char* bytes,
                   double dropout);

}  // namespace spoke::core
