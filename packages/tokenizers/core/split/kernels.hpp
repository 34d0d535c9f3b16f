// One word splitter per instruction set, for the pattern of GPT-2:
//   's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spoke::core {

constexpr size_t kBlockSize = 64;

// Kernels read whole blocks and look ahead. Line feeds after the text act like its end: they are
// not part of any contraction, and keep trailing whitespace in one piece.
constexpr size_t kTextPadding = 2 * kBlockSize;
constexpr char kPaddingByte = '\n';

// The end of the text has a bit too.
constexpr size_t block_count(size_t text_size) { return text_size / kBlockSize + 1; }

// Fills `bounds`, one bit per byte of padded text, set where a word starts. Bit 0 and the bits from
// text.size() on are unspecified.
using SplitKernel = void (*)(std::string_view text, uint64_t* bounds);

void split_gpt2_scalar(std::string_view text, uint64_t* bounds);
void split_gpt2_avx2(std::string_view text, uint64_t* bounds);
void split_gpt2_avx512(std::string_view text, uint64_t* bounds);
void split_gpt2_neon(std::string_view text, uint64_t* bounds);

inline void set_bound(uint64_t* bounds, size_t position) {
  bounds[position / kBlockSize] |= uint64_t{1} << position % kBlockSize;
}

// Zero if the apostrophe starts no contraction.
inline size_t contraction_size(const char* apostrophe) {
  switch (apostrophe[1]) {
    case 's':
    case 't':
    case 'm':
    case 'd':
      return 2;
    case 'r':
    case 'v':
      return apostrophe[2] == 'e' ? 3 : 0;
    case 'l':
      return apostrophe[2] == 'l' ? 3 : 0;
    default:
      return 0;
  }
}

}  // namespace spoke::core
