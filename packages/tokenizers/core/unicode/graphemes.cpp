#include "unicode/graphemes.hpp"

#include "unicode/characters.hpp"

namespace spoke::core {
namespace {

// The low four bits of a character's value.
enum class Grapheme {
  kOther,
  kReturn,
  kLineFeed,
  kControl,
  kExtend,
  kJoiner,
  kRegion,
  kPrepend,
  kSpacingMark,
  kL,
  kV,
  kT,
  kLv,
  kLvt,
  kPicture
};

constexpr uint16_t kIndicConsonant = 0x10;
constexpr uint16_t kIndicLinker = 0x20;
constexpr uint16_t kIndicExtend = 0x40;

// What the rules need to know of the cluster so far.
class Cluster {
 public:
  void add(uint16_t value) {
    using enum Grapheme;
    const auto kind = static_cast<Grapheme>(value & 0xF);
    const bool extends = last_ != kJoiner && (kind == kExtend || kind == kJoiner);
    in_picture_ = kind == kPicture || (in_picture_ && extends);
    half_flag_ = kind == kRegion && !half_flag_;
    const bool in_conjunct = after_consonant_ && (value & (kIndicLinker | kIndicExtend));
    linked_ = in_conjunct && (linked_ || (value & kIndicLinker));
    after_consonant_ = in_conjunct || (value & kIndicConsonant);
    last_ = kind;
  }

  bool takes(uint16_t value) const {
    using enum Grapheme;
    const auto next = static_cast<Grapheme>(value & 0xF);
    if (is_control(last_) || is_control(next)) {
      return last_ == kReturn && next == kLineFeed;
    }
    if (last_ == kPrepend || (linked_ && (value & kIndicConsonant))) {
      return true;
    }
    switch (next) {
      case kExtend:
      case kJoiner:
      case kSpacingMark:
        return true;
      case kL:
      case kLv:
      case kLvt:
        return last_ == kL;
      case kV:
        return last_ == kL || last_ == kLv || last_ == kV;
      case kT:
        return last_ >= kV && last_ <= kLvt;
      case kPicture:
        return in_picture_ && last_ == kJoiner;
      default:
        return next == kRegion && half_flag_;
    }
  }

 private:
  static bool is_control(Grapheme kind) {
    return kind >= Grapheme::kReturn && kind <= Grapheme::kControl;
  }

  Grapheme last_ = Grapheme::kOther;
  bool in_picture_ = false;
  bool half_flag_ = false;
  bool after_consonant_ = false;
  bool linked_ = false;
};

}  // namespace

size_t grapheme_end(std::string_view text, size_t position) {
  Cluster cluster;
  for (const size_t start = position; position < text.size();) {
    const Char next = char_at(text, position);
    const uint16_t value = kGraphemeKinds[next.code];
    if (position > start && !cluster.takes(value)) {
      break;
    }
    cluster.add(value);
    position += next.size;
  }
  return position;
}

}  // namespace spoke::core
