// Extended grapheme clusters, by the rules of UAX #29.
#pragma once

#include <string_view>

namespace spoke::core {

// Where the cluster that starts at `position` ends.
size_t grapheme_end(std::string_view text, size_t position);

}  // namespace spoke::core
