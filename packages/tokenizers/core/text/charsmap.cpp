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
  // Whether some rule is this byte alone, or goes on with one up to `last`.
  const auto starts_rule = [this](uint8_t first, uint8_t last) {
    size_t place = root();
    bool found = false;
    if (descend(place, first, found)) {
      for (uint8_t second = 0; second <= last && !found; ++second) {
        size_t further = place;
        bool unused;
        found = descend(further, second, unused);
      }
    }
    return found;
  };
  for (uint8_t byte = 0; byte < 0xC0; ++byte) {
    // A return is one grapheme with the line feed after it.
    is_plain_[byte] = byte != '\r' && !starts_rule(byte, 0x7F);
  }
  for (uint8_t han_lead = 0xE4; han_lead <= 0xE9; ++han_lead) {
    is_plain_[han_lead] = !starts_rule(han_lead, 0xBF);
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
