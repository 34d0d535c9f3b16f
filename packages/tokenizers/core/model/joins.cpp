#include "model/joins.hpp"

namespace spoke::core {

Buffer<uint64_t> Joins::build(const Vocabulary& texts) {
  Buffer<uint64_t> bits(kWords, 0);
  for (uint32_t id = 0; id < texts.size(); ++id) {
    const std::string_view token = texts.is_text(id) ? texts[id] : "";
    const auto is_whole = [](Char found) { return found.size > 1 || found.code < 0x80; };
    for (size_t position = 1; position < token.size(); ++position) {
      if (!is_continuation(token[position])) {
        const Char left = char_before(token, position);
        const Char right = char_at(token, position);
        const size_t bit = is_whole(left) && is_whole(right) && left.size + right.size > 2
                               ? char_bit(left.code, right.code)
                               : byte_bit(token[position - 1], token[position]);
        bits[bit / 64] |= uint64_t{1} << bit % 64;
      }
    }
  }
  return bits;
}

Joins::Joins(std::span<const uint64_t> bits, std::string_view dropped)
    : bits_(bits.data()), drops_(!dropped.empty()) {
  require(bits.size() == kWords, "the table of joined characters has the wrong size");
  for (const uint8_t byte : dropped) {
    is_dropped_[byte] = true;
  }
}

}  // namespace spoke::core
