// NEON is part of the aarch64 baseline, so this kernel needs no target attribute.
#if defined(__aarch64__)

#include <arm_neon.h>

#include "scan/kernels.hpp"

namespace spoke::core {
namespace {

// NEON has no movemask. vld4q put byte 4i + k in lane i of vector k, so stacking one bit of each
// vector gives the four bits of lane i, and narrowing packs two lanes into a byte.
uint64_t to_mask(const uint8x16x4_t& matches) {
  const uint8x16_t low_pair = vsriq_n_u8(matches.val[1], matches.val[0], 1);
  const uint8x16_t high_pair = vsriq_n_u8(matches.val[3], matches.val[2], 1);
  const uint8x16_t nibble = vsriq_n_u8(high_pair, low_pair, 2);
  const uint8x16_t doubled = vsriq_n_u8(nibble, nibble, 4);
  const uint8x8_t packed = vshrn_n_u16(vreinterpretq_u16_u8(doubled), 4);
  return vget_lane_u64(vreinterpret_u64_u8(packed), 0);
}

uint64_t between(uint8x16x4_t bytes, uint8_t first, uint8_t last) {
  for (uint8x16_t& part : bytes.val) {
    part = vcleq_u8(vsubq_u8(part, vdupq_n_u8(first)), vdupq_n_u8(last - first));
  }
  return to_mask(bytes);
}

}  // namespace

void find_ranges_neon(const char* bytes, RangeMasks& masks) {
  const uint8x16x4_t all = vld4q_u8(reinterpret_cast<const uint8_t*>(bytes));
#pragma GCC unroll 16
  for (size_t index = 0; index < masks.size(); ++index) {
    masks[index] = between(all, kByteRanges[index].first, kByteRanges[index].last);
  }
}

}  // namespace spoke::core

#endif
