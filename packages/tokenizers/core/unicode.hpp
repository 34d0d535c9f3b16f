// Reads UTF-8 and gives each character the classes that patterns ask about.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spoke::core {

enum class CharClass : uint8_t { kOther, kLetter, kNumber, kWhitespace };

struct Char {
  uint8_t properties;
  uint8_t size;

  CharClass kind() const { return static_cast<CharClass>(properties & 3); }
  bool is_whitespace() const { return kind() == CharClass::kWhitespace; }
  bool is_word_character() const { return (properties & 4) != 0; }
};

extern const std::array<uint8_t, 0x10000> kBasicPlaneProperties;
uint8_t search_properties(uint32_t code_point);

inline bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

// A byte that cannot start a character here is read as a character of no class.
inline Char first_char(std::string_view text) {
  const uint32_t lead = static_cast<uint8_t>(text[0]);
  const auto tail = [text](size_t index) { return static_cast<uint32_t>(text[index] & 0x3F); };
  if (lead < 0x80) {
    return {kBasicPlaneProperties[lead], 1};
  }
  if ((lead & 0xE0) == 0xC0 && text.size() >= 2) {
    return {kBasicPlaneProperties[(lead & 0x1F) << 6 | tail(1)], 2};
  }
  if ((lead & 0xF0) == 0xE0 && text.size() >= 3) {
    return {kBasicPlaneProperties[(lead & 0x0F) << 12 | tail(1) << 6 | tail(2)], 3};
  }
  if (lead >= 0xF0 && text.size() >= 4) {
    return {search_properties((lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3)), 4};
  }
  return {0, 1};
}

inline Char last_char(std::string_view text) {
  size_t size = 1;
  while (size < 4 && size < text.size() && is_continuation(text[text.size() - size])) {
    ++size;
  }
  return first_char(text.substr(text.size() - size));
}

}  // namespace spoke::core
