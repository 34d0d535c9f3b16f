// Reads the fields of a protocol buffer. Importing the protobuf package and visiting each piece
// from Python would take several times as long as all of SentencePiece's own loading.
#pragma once

#include "fields.hpp"

namespace spoke::binding {

class MessageReader {
 public:
  struct Field {
    uint64_t number;
    bool is_integer;
    uint64_t integer;
    // Of any other kind of field.
    std::string_view bytes;
  };

  explicit MessageReader(std::string_view message) : rest_(message) {}

  bool at_end() const { return rest_.empty(); }

  Field next() {
    enum WireType { kVarint = 0, kEightBytes = 1, kSized = 2, kFourBytes = 5 };
    const uint64_t tag = varint();
    switch (tag & 7) {
      case kVarint:
        return {tag >> 3, true, varint(), {}};
      case kSized:
        return {tag >> 3, false, 0, take(varint())};
      default:
        core::require((tag & 7) == kEightBytes || (tag & 7) == kFourBytes, kDamaged);
        return {tag >> 3, false, 0, take((tag & 7) == kFourBytes ? 4 : 8)};
    }
  }

  static constexpr const char* kDamaged = "it is not a SentencePiece model, or it is truncated";

 private:
  std::string_view take(uint64_t size) {
    core::require(size <= rest_.size(), kDamaged);
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      core::require(shift < 64, kDamaged);
      const uint8_t byte = take(1)[0];
      value |= uint64_t{byte & 0x7Fu} << shift;
      if (byte < 0x80) {
        return value;
      }
    }
  }

  std::string_view rest_;
};

}  // namespace spoke::binding
