#include "scan/classes.hpp"

#include "isa.hpp"
#include "unicode/characters.hpp"

namespace spoke::core {

Kernel choose_kernel() {
  switch (active_isa()) {
#if defined(__x86_64__)
    case Isa::kAvx2:
      return find_ranges_avx2;
    case Isa::kAvx512:
      return find_ranges_avx512;
#elif defined(__aarch64__)
    case Isa::kNeon:
      return find_ranges_neon;
#endif
    default:
      return find_ranges_scalar;
  }
}

Classes::Classes(std::string_view padded, Kernel kernel, Buffer<Block>& memory) : text(padded) {
  const size_t count = text.size() / kBlockSize + 1;
  blocks_ = memory.room_for(count + 2) + 1;
  blocks_[-1] = blocks_[count] = {};
  for_each_block([&](Block& block, const Block&, const Block&, size_t offset) {
    RangeMasks masks;
    kernel(text.data() + offset, masks);
    uint64_t present = ~uint64_t{0};
    if (text.size() - offset < kBlockSize) {
      present = ~(present << (text.size() - offset));
      for (uint64_t& mask : masks) {
        mask &= present;
      }
    }
    const auto [upper, lower, digit, blank, line_feed, carriage_return, space, apostrophe, slash,
                graphic, continuation, lead, han_lead] = masks;
    block = {
        .letter = upper | lower | han_lead,
        .upper = upper,
        .lower = lower,
        .number = digit,
        .whitespace = blank | space,
        .other = 0,
        .mark = 0,
        .punctuation = graphic & ~(upper | lower | digit),
        .newline = line_feed | carriage_return,
        .space = space,
        .apostrophe = apostrophe,
        .slash = slash,
        .continuation = continuation,
        .starts = 0,
    };
    if ((lead | continuation) != 0) {
      add_wide_chars(block, lead & ~han_lead, offset);
    }
    block.other = present & ~(block.letter | block.number | block.whitespace);
  });
}

void Classes::add_wide_chars(Block& block, uint64_t leads, size_t offset) const {
  static constexpr std::pair<Mask, Property> kWideClasses[] = {
      {&Block::letter, kLetter},
      {&Block::upper, kUpper},
      {&Block::lower, kLower},
      {&Block::number, kNumber},
      {&Block::whitespace, kWhitespace},
      {&Block::mark, kMark},
      {&Block::punctuation, kPunctuation},
  };
  uint64_t found[std::size(kWideClasses)] = {};
  for_each_bit(leads, 0, [&](size_t bit) {
    const uint16_t properties = kProperties[char_at(text, offset + bit).code];
#pragma GCC unroll 8
    for (size_t index = 0; index < std::size(found); ++index) {
      found[index] |= uint64_t{(properties & kWideClasses[index].second) != 0} << bit;
    }
  });
  const Block& earlier = (&block)[-1];
#pragma GCC unroll 8
  for (size_t index = 0; index < std::size(found); ++index) {
    const Mask mask = kWideClasses[index].first;
    const uint64_t firsts = block.*mask | found[index];
    // Adding one to a run of continuation bytes flips all of it.
    const uint64_t seconds = follow(firsts, earlier.*mask) & block.continuation;
    block.*mask =
        firsts | (((seconds + block.continuation) ^ block.continuation) & block.continuation);
  }
}

}  // namespace spoke::core
