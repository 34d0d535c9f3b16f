// Finds the next place where a match can start, by its first byte.
#pragma once

#include <array>
#include <bit>

#include "fields.hpp"

namespace spoke::core {

class FirstBytes {
 public:
  using Set = std::array<bool, 256>;

  FirstBytes() = default;
  // With `matches_end`, an empty match can stand at the end of a text.
  explicit FirstBytes(const Set& bytes, bool matches_end = false);
  static FirstBytes any();

  bool matches_end() const { return matches_end_; }

  // It is past the end of the text if there is none.
  size_t next(std::string_view text, size_t position) const {
    while (position < text.size() && !has_[static_cast<uint8_t>(text[position])]) {
      position = skip(text, position + 1);
    }
    return position + (position == text.size() && !matches_end_);
  }

 private:
  using Bytes = uint8_t __attribute__((vector_size(16)));

  struct Range {
    Bytes first;
    Bytes width;
  };

  // Punctuation needs so many.
  static constexpr size_t kRanges = 5;

  // Passes over bytes that are in no range, but not over the last few.
  size_t skip(std::string_view text, size_t position) const {
    for (; position + sizeof(Bytes) <= text.size(); position += sizeof(Bytes)) {
      const auto bytes = load<Bytes>(text.data() + position);
      Bytes found = {};
      for (const Range& range : ranges_) {
        found |= static_cast<Bytes>(bytes - range.first <= range.width);
      }
      const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(found);
      if ((low | high) != 0) {
        return position + (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
      }
    }
    return position;
  }

  Set has_ = {};
  // They hold every byte of the set, and may hold others.
  std::array<Range, kRanges> ranges_ = {};
  bool matches_end_ = false;
};

}  // namespace spoke::core
