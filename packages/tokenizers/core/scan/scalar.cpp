// Eight bytes at a time, in ordinary registers.
#include "fields.hpp"
#include "scan/kernels.hpp"

namespace spoke::core {

void find_ranges_scalar(const char* bytes, RangeMasks& masks) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  constexpr uint64_t kTopBits = 0x80 * kOnes;
  // Multiplying by it gathers the top bits of the bytes in the highest byte.
  constexpr uint64_t kGather = 0x0002040810204081;
  masks = {};
  for (size_t offset = 0; offset < kBlockSize; offset += 8) {
    const uint64_t word = load<uint64_t>(bytes + offset);
    const uint64_t low = word & ~kTopBits;
#pragma GCC unroll 16
    for (size_t index = 0; index < masks.size(); ++index) {
      const auto [first, last] = kByteRanges[index];
      const uint64_t from_first = low + (0x80 - (first & 0x7F)) * kOnes;
      const uint64_t past_last = low + (0x7F - (last & 0x7F)) * kOnes;
      const uint64_t inside = from_first & ~past_last & (first < 0x80 ? ~word : word) & kTopBits;
      masks[index] |= inside * kGather >> 56 << offset;
    }
  }
}

}  // namespace spoke::core
