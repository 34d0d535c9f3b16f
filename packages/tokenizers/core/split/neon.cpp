// NEON is part of the aarch64 baseline, so this kernel needs no target attribute.
#if defined(__aarch64__)

#include <arm_neon.h>

#include "split/gpt2_blocks.hpp"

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

uint8x16x4_t with_case_bit(uint8x16x4_t bytes) {
  for (uint8x16_t& part : bytes.val) {
    part = vorrq_u8(part, vdupq_n_u8(0x20));
  }
  return bytes;
}

}  // namespace

void split_gpt2_neon(std::string_view text, uint64_t* bounds) {
  Gpt2Blocks blocks(text, bounds);
  for (size_t offset = 0; offset < text.size(); offset += kBlockSize) {
    const uint8x16x4_t bytes = vld4q_u8(reinterpret_cast<const uint8_t*>(text.data() + offset));
    blocks.push({
        .ascii_letter = between(with_case_bit(bytes), 'a', 'z'),
        .ascii_digit = between(bytes, '0', '9'),
        .control_whitespace = between(bytes, '\t', '\r'),
        .space = between(bytes, ' ', ' '),
        .apostrophe = between(bytes, '\'', '\''),
        .lead = between(bytes, 0xC0, 0xFF),
        .han_lead = between(bytes, kFirstHanLead, kLastHanLead),
    });
  }
}

}  // namespace spoke::core

#endif
