#include "unicode.hpp"

#include <algorithm>

namespace spoke::core {
namespace {

// Each run of like characters is its first code point, then four bits of properties.
constexpr uint32_t kRuns[] = {
#include "unicode_runs.inc"
};

constexpr std::array<uint8_t, 0x10000> expand_basic_plane() {
  std::array<uint8_t, 0x10000> table{};
  uint8_t* const entries = table.data();
  uint32_t code_point = 0;
  for (size_t run = 0; code_point < table.size(); ++run) {
    const uint32_t end = std::min<uint32_t>(kRuns[run + 1] >> 4, 0x10000);
    while (code_point < end) {
      entries[code_point++] = kRuns[run] & 0xF;
    }
  }
  return table;
}

}  // namespace

constinit const std::array<uint8_t, 0x10000> kBasicPlaneProperties = expand_basic_plane();

uint8_t search_properties(uint32_t code_point) {
  const uint32_t* next = std::ranges::upper_bound(kRuns, code_point << 4 | 0xF);
  return next[-1] & 0xF;
}

}  // namespace spoke::core
