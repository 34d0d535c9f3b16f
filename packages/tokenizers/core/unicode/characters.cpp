#include "unicode/characters.hpp"

#include <algorithm>

namespace spoke::core {
namespace {

#include "unicode/tables.inc"

std::span<const uint32_t> look_up(uint32_t code, std::span<const uint32_t> keys,
                                  const uint32_t* starts, const uint32_t* values) {
  const size_t index = std::ranges::lower_bound(keys, code) - keys.begin();
  if (index == keys.size() || keys[index] != code) {
    return {};
  }
  return {values + starts[index], values + starts[index + 1]};
}

// Visible Latin-1 spells itself, and the other bytes take the code points from 256 on.
constexpr auto kByteSpellings = [] {
  std::array<uint16_t, 256> spellings{};
  uint16_t stand_in = 256;
  for (uint16_t byte = 0; byte < 256; ++byte) {
    const bool is_visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    spellings[byte] = is_visible ? byte : stand_in++;
  }
  return spellings;
}();

constexpr auto kSpelledBytes = [] {
  std::array<int16_t, 512> bytes{};
  bytes.fill(-1);
  for (int16_t byte = 0; byte < 256; ++byte) {
    bytes[kByteSpellings[byte]] = byte;
  }
  return bytes;
}();

}  // namespace

RunTable::RunTable(std::span<const Run> runs) : runs_(runs) {
  for (size_t run = 0; runs[run].first < kPlane; ++run) {
    const uint32_t end = std::min(runs[run + 1].first, kPlane);
    std::fill(basic_.begin() + runs[run].first, basic_.begin() + end, runs[run].value);
  }
}

uint16_t RunTable::search(uint32_t code) const {
  return std::ranges::upper_bound(runs_, code, {}, &Run::first)[-1].value;
}

const RunTable kProperties(kPropertyRuns);
const RunTable kGraphemeKinds(kGraphemeRuns);
const RunTable kScripts(kScriptRuns);
const RunTable kCombiningClasses(kCombiningRuns);

std::span<const uint32_t> lowercase_of(uint32_t code) {
  return look_up(code, kLowercaseKeys, kLowercaseStarts, kLowercaseValues);
}

std::span<const uint32_t> decomposition_of(uint32_t code, bool compatible) {
  if (compatible) {
    const auto parts = look_up(code, kCompatibleKeys, kCompatibleStarts, kCompatibleValues);
    if (!parts.empty()) {
      return parts;
    }
  }
  return look_up(code, kCanonicalKeys, kCanonicalStarts, kCanonicalValues);
}

uint32_t composition_of(uint32_t left, uint32_t right) {
  const uint64_t key = uint64_t{left} << 42 | uint64_t{right} << 21;
  const uint64_t* found = std::ranges::lower_bound(kCompositions, key);
  return found != std::end(kCompositions) && (*found ^ key) >> 21 == 0 ? *found & 0x1FFFFF : 0;
}

size_t valid_char_size(std::string_view text) {
  const Char first = char_at(text, 0);
  const bool is_scalar = first.code <= 0x10FFFF && (first.code < 0xD800 || first.code > 0xDFFF);
  return is_scalar && text.starts_with(Utf8(first.code).view()) ? first.size : 0;
}

bool is_valid_utf8(std::string_view text) {
  for (size_t size = 1; !text.empty() && size > 0; text.remove_prefix(size)) {
    size = is_ascii(text[0]) ? 1 : valid_char_size(text);
  }
  return text.empty();
}

size_t skip_whitespace(std::string_view text, size_t position) {
  while (position < text.size() && char_at(text, position).is(kWhitespace)) {
    position += char_at(text, position).size;
  }
  return position;
}

size_t skip_whitespace_backwards(std::string_view text, size_t position) {
  while (position > 0 && char_before(text, position).is(kWhitespace)) {
    position -= char_before(text, position).size;
  }
  return position;
}

Utf8::Utf8(uint32_t code) : size_(1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)) {
  static constexpr uint8_t kLeads[] = {0, 0, 0xC0, 0xE0, 0xF0};
  for (size_t index = size_ - 1; index > 0; --index, code >>= 6) {
    bytes_[index] = static_cast<char>(0x80 | (code & 0x3F));
  }
  bytes_[0] = static_cast<char>(kLeads[size_] | code);
}

uint32_t spelling_of_byte(char byte) { return kByteSpellings[static_cast<uint8_t>(byte)]; }

char* unspell(std::string_view token, char* out) {
  for (size_t position = 0; position < token.size();) {
    const Char next = char_at(token, position);
    if (next.code >= kSpelledBytes.size() || kSpelledBytes[next.code] < 0) {
      return nullptr;
    }
    *out++ = static_cast<char>(kSpelledBytes[next.code]);
    position += next.size;
  }
  return out;
}

}  // namespace spoke::core
