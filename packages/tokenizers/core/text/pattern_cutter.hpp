// Cuts all the pieces of a text at both ends of a pattern's matches, in one pass over their bytes.
// Most words end where the next begins, and so need no branch, however short the pieces are.
#pragma once

#include "text/cutting_table.hpp"

namespace spoke::core {

// It gives up, with false, where it would read much of the text twice.
bool cut_in_one_pass(const CuttingTable& table, Text& text);

}  // namespace spoke::core
