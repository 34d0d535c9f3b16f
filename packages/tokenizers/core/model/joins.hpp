// Which neighbouring characters stand together in some token. A word that is cut between any
// others has the same tokens, and its parts repeat far more often than it does.
#pragma once

#include "model/vocabulary.hpp"
#include "unicode/characters.hpp"

namespace spoke::core {

class Joins {
 public:
  static Buffer<uint64_t> build(const Vocabulary& texts);

  // Words cannot be cut.
  Joins() = default;
  // A word with one of the `dropped` bytes is not cut: that byte's neighbours can merge.
  Joins(std::span<const uint64_t> bits, std::string_view dropped);

  bool can_cut(std::string_view word) const {
    const auto is_dropped = [this](uint8_t byte) { return is_dropped_[byte]; };
    return bits_ != nullptr && !(drops_ && std::ranges::any_of(word, is_dropped));
  }

  // Whether no token holds the end of `left` followed by the start of `right`.
  bool keeps_apart(std::string_view left, std::string_view right) const {
    return bits_ && !may_join(left.back(), right[0], char_before(left, left.size()).code,
                              char_at(right, 0).code);
  }

  // Calls `visit(position, is_cut)` before each character but the first.
  template <typename Visit>
  void for_each_seam(std::string_view word, Visit visit) const {
    Char left = char_at(word, 0);
    for (size_t position = left.size; position < word.size(); position += left.size) {
      for (; position < word.size() && left.size == 1 && is_ascii(word[position]); ++position) {
        visit(position, !test(byte_bit(word[position - 1], word[position])));
        left.code = word[position];
      }
      if (position == word.size()) {
        break;
      }
      const Char right = char_at(word, position);
      // A split of spelled bytes can fall inside a character.
      visit(position, !is_continuation(word[position]) &&
                          !may_join(word[position - 1], word[position], left.code, right.code));
      left = right;
    }
  }

 private:
  // Two bytes stand for a pair of ASCII, or one in which a token has only part of a character.
  static constexpr size_t kBytePairs = 1 << 16;
  static constexpr int kHashBits = 19;
  static constexpr size_t kWords = (kBytePairs + (1 << kHashBits)) / 64;

  static size_t byte_bit(uint8_t last, uint8_t lead) { return last << 8 | lead; }

  static size_t char_bit(uint64_t left, uint32_t right) {
    return kBytePairs + ((left << 21 | right) * kGoldenRatio >> (64 - kHashBits));
  }

  uint64_t test(size_t bit) const { return bits_[bit / 64] >> bit % 64 & 1; }

  bool may_join(char last, char lead, uint32_t left, uint32_t right) const {
    return (test(byte_bit(last, lead)) | test(char_bit(left, right))) != 0;
  }

  const uint64_t* bits_ = nullptr;
  bool drops_ = false;
  std::array<bool, 256> is_dropped_ = {};
};

}  // namespace spoke::core
