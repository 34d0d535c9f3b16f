// The classes of 64 bytes of text. Bit i describes byte i, and every byte of a character has that
// character's classes. No bit is set past the end of the text.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace spoke::core {

constexpr size_t kBlockSize = 64;

struct Block {
  uint64_t letter;
  uint64_t upper;
  uint64_t lower;
  uint64_t number;
  uint64_t whitespace;
  // Neither a letter, a number nor whitespace.
  uint64_t other;
  uint64_t mark;
  uint64_t punctuation;
  uint64_t newline;
  uint64_t space;
  uint64_t apostrophe;
  uint64_t slash;
  uint64_t continuation;
  // What a pattern finds: the first byte of each word.
  uint64_t starts;

  uint64_t visible() const { return letter | number | other; }
};

// Marks the byte after each marked one, given the same mask of the block before.
inline uint64_t follow(uint64_t mask, uint64_t earlier) { return mask << 1 | earlier >> 63; }

template <typename Visit>
void for_each_bit(uint64_t bits, size_t offset, Visit visit) {
  for (; bits != 0; bits &= bits - 1) {
    visit(offset + static_cast<unsigned>(std::countr_zero(bits)));
  }
}

}  // namespace spoke::core
