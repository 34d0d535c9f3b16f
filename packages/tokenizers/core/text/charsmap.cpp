#include "text/charsmap.hpp"

#include "fields.hpp"

namespace spoke::core {
namespace {

constexpr uint32_t kValueBit = uint32_t{1} << 31;

size_t offset_of_unit(uint32_t unit) { return size_t{unit >> 10} << (unit >> 6 & 8); }

}  // namespace

Charsmap::Charsmap(std::string_view blob) {
  if (!blob.empty()) {
    const size_t size = blob.size() < 4 ? 0 : load<uint32_t>(blob.data());
    require(size >= 4 && size <= blob.size() - 4, "the precompiled charsmap is cut short");
    units_ = {reinterpret_cast<const uint32_t*>(blob.data() + 4), size / 4};
    replacements_ = blob.substr(4 + size);
  }
  // A return is one grapheme with the line feed after it.
  for (uint8_t first = 0; first < 0x80; ++first) {
    size_t place = root();
    bool has_rule = first == '\r';
    if (!has_rule && descend(place, first, has_rule)) {
      for (uint8_t second = 0; second < 0x80 && !has_rule; ++second) {
        size_t further = place;
        bool unused;
        has_rule = descend(further, second, unused);
      }
    }
    is_plain_[first] = !has_rule;
  }
}

size_t Charsmap::root() const { return units_.empty() ? 0 : offset_of_unit(units_[0]); }

inline bool Charsmap::descend(size_t& place, char byte, bool& has_value) const {
  const uint8_t label = byte;
  place ^= label;
  if (label == 0 || place >= units_.size() || (units_[place] & (kValueBit | 0xFF)) != label) {
    return false;
  }
  has_value = units_[place] >> 8 & 1;
  place ^= offset_of_unit(units_[place]);
  return true;
}

Charsmap::Rule Charsmap::find(std::string_view text, bool longest) const {
  size_t place = root();
  size_t matched = 0;
  size_t start = 0;
  bool has_value = false;
  for (size_t size = 1; size <= text.size() && descend(place, text[size - 1], has_value); ++size) {
    if (has_value && place < units_.size()) {
      matched = size;
      start = units_[place] & ~kValueBit;
      if (!longest) {
        break;
      }
    }
  }
  if (matched == 0 || start >= replacements_.size()) {
    return {};
  }
  return {matched, replacements_.substr(start, replacements_.find('\0', start) - start)};
}

}  // namespace spoke::core
