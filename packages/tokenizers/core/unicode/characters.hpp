// Reads and writes UTF-8, and looks up what the Unicode Character Database says of a character.
// Bytes that are not UTF-8 are safe everywhere, and are read as some character or other.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace spoke::core {

// tools/generate_unicode_tables.py defines each.
enum Property : uint16_t {
  kLetter = 1 << 0,
  kNumber = 1 << 1,
  kWhitespace = 1 << 2,
  kWordCharacter = 1 << 3,
  kUpper = 1 << 4,
  kLower = 1 << 5,
  kMark = 1 << 6,
  kPunctuation = 1 << 7,
  kControl = 1 << 8,
  kNonspacing = 1 << 9,
  kAccent = 1 << 10,
  kNumeric = 1 << 11,
  kChinese = 1 << 12,
  kChangedByNmt = 1 << 13,
  kHasLowercase = 1 << 14,
  kUnstable = 1 << 15,
};

struct Run {
  uint32_t first;
  uint16_t value;
};

// A value for every code point: a flat table for the basic plane, and a search beyond it.
class RunTable {
 public:
  explicit RunTable(std::span<const Run> runs);

  uint16_t operator[](uint32_t code) const { return code < kPlane ? basic_[code] : search(code); }

 private:
  static constexpr uint32_t kPlane = 0x10000;

  uint16_t search(uint32_t code) const;

  std::span<const Run> runs_;
  std::array<uint16_t, kPlane> basic_;
};

extern const RunTable kProperties;
extern const RunTable kGraphemeKinds;
extern const RunTable kScripts;
extern const RunTable kCombiningClasses;

// These are empty for a character that stays as it is. Hangul is not in the tables.
std::span<const uint32_t> lowercase_of(uint32_t code);
std::span<const uint32_t> decomposition_of(uint32_t code, bool compatible);
// Zero if there is none.
uint32_t composition_of(uint32_t left, uint32_t right);

struct Char {
  uint32_t code;
  uint32_t size;

  bool is(uint16_t any_of) const { return (kProperties[code] & any_of) != 0; }
};

constexpr uint32_t kReplacementCode = 0xFFFD;

inline bool is_ascii(char byte) { return (byte & 0x80) == 0; }
inline bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

[[gnu::always_inline]] inline Char char_at(std::string_view text, size_t position) {
  const char* bytes = text.data() + position;
  const size_t left = text.size() - position;
  const uint32_t lead = static_cast<uint8_t>(bytes[0]);
  const auto tail = [bytes](size_t index) { return static_cast<uint32_t>(bytes[index] & 0x3F); };
  if (lead < 0x80) {
    return {lead, 1};
  }
  if ((lead & 0xF0) == 0xE0 && left >= 3) {
    return {(lead & 0x0F) << 12 | tail(1) << 6 | tail(2), 3};
  }
  if ((lead & 0xE0) == 0xC0 && left >= 2) {
    return {(lead & 0x1F) << 6 | tail(1), 2};
  }
  if (lead >= 0xF0 && left >= 4) {
    return {(lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3), 4};
  }
  return {kReplacementCode, 1};
}

inline Char char_before(std::string_view text, size_t position) {
  size_t size = 1;
  while (size < 4 && size < position && is_continuation(text[position - size])) {
    ++size;
  }
  return char_at(text.substr(0, position), position - size);
}

inline size_t count_chars(std::string_view text) {
  size_t count = 0;
  for (const char byte : text) {
    count += !is_continuation(byte);
  }
  return count;
}

// The size of the well-formed character that starts the text, or zero.
size_t valid_char_size(std::string_view text);
bool is_valid_utf8(std::string_view text);

// These move over whitespace, and return where they stop.
size_t skip_whitespace(std::string_view text, size_t position);
size_t skip_whitespace_backwards(std::string_view text, size_t position);

class Utf8 {
 public:
  explicit Utf8(uint32_t code);

  std::string_view view() const { return {bytes_, size_}; }

 private:
  char bytes_[4];
  uint32_t size_;
};

// The character with which byte-level vocabularies spell a byte.
uint32_t spelling_of_byte(char byte);
// Writes the bytes that a token spells, and returns their end; null if it has another character.
char* unspell(std::string_view token, char* out);

}  // namespace spoke::core
