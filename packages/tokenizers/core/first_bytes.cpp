#include "first_bytes.hpp"

#include <vector>

namespace spoke::core {

FirstBytes::FirstBytes(const Set& bytes, bool matches_end)
    : has_(bytes), matches_end_(matches_end) {
  std::vector<std::pair<uint8_t, uint8_t>> runs;
  for (size_t byte = 0; byte < bytes.size(); ++byte) {
    if (bytes[byte] && byte > 0 && bytes[byte - 1]) {
      ++runs.back().second;
    } else if (bytes[byte]) {
      runs.emplace_back(byte, byte);
    }
  }
  const auto gap_after = [&](size_t run) { return runs[run + 1].first - runs[run].second; };
  while (runs.size() > kRanges) {
    size_t closest = 0;
    for (size_t run = 1; run + 1 < runs.size(); ++run) {
      closest = gap_after(run) < gap_after(closest) ? run : closest;
    }
    runs[closest + 1].first = runs[closest].first;
    runs.erase(runs.begin() + closest);
  }
  for (size_t index = 0; index < kRanges && !runs.empty(); ++index) {
    const auto [first, last] = runs[index % runs.size()];
    ranges_[index] = {Bytes{} + first, Bytes{} + static_cast<uint8_t>(last - first)};
  }
}

FirstBytes FirstBytes::any() {
  Set all;
  all.fill(true);
  return FirstBytes(all, true);
}

}  // namespace spoke::core
