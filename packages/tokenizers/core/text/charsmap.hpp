// SentencePiece's precompiled rules: a darts-clone trie, whose values point at replacements.
#pragma once

#include <algorithm>
#include <array>

#include "unicode/characters.hpp"

namespace spoke::core {

class Charsmap {
 public:
  struct Rule {
    // Of the text that it replaces; 0 if no rule matches.
    size_t size = 0;
    std::string_view replacement;
  };

  // An empty blob has no rules.
  explicit Charsmap(std::string_view blob);

  bool is_empty() const { return units_.empty(); }

  // The shortest or the longest rule that starts the text.
  Rule find(std::string_view text, bool longest) const;

  // The end of a run of ASCII and common Han that no rule touches, and that no mark can follow.
  size_t skip_plain(std::string_view text, size_t position) const {
    const size_t start = position;
    while (position < text.size() && is_plain_[static_cast<uint8_t>(text[position])]) {
      ++position;
    }
    if (position > start && position < text.size() && !is_ascii(text[position])) {
      return std::max(start, position - char_before(text, position).size);
    }
    return position;
  }

  void set_not_plain(char byte) { is_plain_[static_cast<uint8_t>(byte)] = false; }

 private:
  // Moves `place` to the children of its child for this byte.
  bool descend(size_t& place, char byte, bool& has_value) const;
  size_t root() const;

  std::span<const uint32_t> units_;
  std::string_view replacements_;
  std::array<bool, 256> is_plain_ = {};
};

}  // namespace spoke::core
