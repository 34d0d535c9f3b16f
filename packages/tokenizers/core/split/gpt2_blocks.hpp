// Turns the byte classes of 64 bytes into word starts, with bit operations.
//
// A word starts where the class changes, unless a space comes before; at the last character of
// whitespace that has text after it; and after a contraction. The members are always inlined, so
// that each kernel compiles them for its own instruction set.
#pragma once

#include <bit>

#include "split/kernels.hpp"
#include "unicode.hpp"

namespace spoke::core {

// UTF-8 that starts with one of these bytes is U+5000 to U+9FFF, which are all letters.
constexpr uint8_t kFirstHanLead = 0xE5;
constexpr uint8_t kLastHanLead = 0xE9;

// Bit i describes byte i of a block.
struct ByteMasks {
  uint64_t ascii_letter;
  uint64_t ascii_digit;
  uint64_t control_whitespace;
  uint64_t space;
  uint64_t apostrophe;
  uint64_t lead;
  uint64_t han_lead;
};

class Gpt2Blocks {
 public:
  Gpt2Blocks(std::string_view text, uint64_t* bounds) : text_(text.data()), bounds_(bounds) {}

  [[gnu::always_inline]] void push(const ByteMasks& bytes) {
    const Classes wide = classify_wide(bytes);
    const Classes classes = {bytes.ascii_letter | wide.letter, bytes.ascii_digit | wide.number,
                             bytes.control_whitespace | bytes.space | wide.whitespace};

    const uint64_t after_whitespace = follow(classes.whitespace, previous_.whitespace);
    const uint64_t changes = (classes.letter ^ follow(classes.letter, previous_.letter)) |
                             (classes.number ^ follow(classes.number, previous_.number)) |
                             (classes.whitespace ^ after_whitespace);
    const uint64_t starts = changes & ~follow(bytes.space, previous_space_);
    bounds_[offset_ / kBlockSize] = join_contractions(starts, bytes.apostrophe);
    split_whitespace(after_whitespace & ~classes.whitespace,
                     follow(wide.whitespace, previous_wide_whitespace_));

    previous_ = classes;
    previous_space_ = bytes.space;
    previous_wide_whitespace_ = wide.whitespace;
    offset_ += kBlockSize;
  }

 private:
  // Every byte of a character has that character's class.
  struct Classes {
    uint64_t letter = 0;
    uint64_t number = 0;
    uint64_t whitespace = 0;
  };

  [[gnu::always_inline]] static uint64_t follow(uint64_t mask, uint64_t previous_mask) {
    return mask << 1 | previous_mask >> 63;
  }

  // The part of `bits << shift` that falls in the next block.
  [[gnu::always_inline]] static uint64_t overflow(uint64_t bits, int shift) {
    return bits >> 1 >> (63 - shift);
  }

  [[gnu::always_inline]] Classes classify_wide(const ByteMasks& bytes) {
    Classes classes = carried_;
    const uint64_t han = bytes.han_lead;
    classes.letter |= han | han << 1 | han << 2;
    carried_ = {.letter = han >> 63 | han >> 62};
    for (uint64_t leads = bytes.lead & ~han; leads != 0; leads &= leads - 1) {
      const int index = std::countr_zero(leads);
      const Char character = first_char({text_ + offset_ + index, 4});
      const uint64_t bits = (uint64_t{1} << character.size) - 1;
      if (character.kind() == CharClass::kLetter) {
        classes.letter |= bits << index;
        carried_.letter |= overflow(bits, index);
      } else if (character.kind() == CharClass::kNumber) {
        classes.number |= bits << index;
        carried_.number |= overflow(bits, index);
      } else if (character.kind() == CharClass::kWhitespace) {
        classes.whitespace |= bits << index;
        carried_.whitespace |= overflow(bits, index);
      }
    }
    return classes;
  }

  [[gnu::always_inline]] uint64_t join_contractions(uint64_t starts, uint64_t apostrophes) {
    starts = (starts & ~carried_joins_) | carried_starts_;
    carried_joins_ = 0;
    carried_starts_ = 0;
    for (apostrophes &= starts; apostrophes != 0; apostrophes &= apostrophes - 1) {
      const int index = std::countr_zero(apostrophes);
      if (const size_t size = contraction_size(text_ + offset_ + index)) {
        const uint64_t first_letter = 2;
        const uint64_t next_word = uint64_t{1} << size;
        starts = (starts & ~(first_letter << index)) | next_word << index;
        carried_joins_ |= overflow(first_letter, index);
        carried_starts_ |= overflow(next_word, index);
      }
    }
    return starts;
  }

  // Starts a word one character before each of `run_ends`, which may be in the block before.
  [[gnu::always_inline]] void split_whitespace(uint64_t run_ends, uint64_t after_wide) {
    const size_t block = offset_ / kBlockSize;
    const uint64_t narrow = run_ends & ~after_wide;
    bounds_[block] |= narrow >> 1;
    if (block > 0) {
      bounds_[block - 1] |= narrow << 63;
    }
    for (uint64_t wide = run_ends & after_wide; wide != 0; wide &= wide - 1) {
      const size_t end = offset_ + std::countr_zero(wide);
      set_bound(bounds_, end - last_char({text_, end}).size);
    }
  }

  const char* text_;
  uint64_t* bounds_;
  size_t offset_ = 0;
  Classes previous_;
  uint64_t previous_space_ = 0;
  uint64_t previous_wide_whitespace_ = 0;
  Classes carried_;
  uint64_t carried_joins_ = 0;
  uint64_t carried_starts_ = 1;
};

}  // namespace spoke::core
