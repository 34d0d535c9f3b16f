#include "model/vocabulary.hpp"

namespace spoke::core {

Vocabulary::Vocabulary(std::string_view bytes, std::span<const uint32_t> offsets,
                       std::span<const Kind> kinds)
    : bytes_(bytes.data()), offsets_(offsets.data()), kinds_(kinds) {
  require(kinds.size() <= kIdLimit, "there are too many tokens");
  require(offsets.size() == kinds.size() + 1 && std::ranges::is_sorted(offsets) &&
              offsets.back() + kPadding <= bytes.size(),
          "the token offsets must rise and stay within the token bytes");
}

Vocabulary Vocabulary::read(FieldReader& fields) {
  return Vocabulary{fields.bytes(), fields.array<uint32_t>(), fields.array<Kind>()};
}

Buffer<Trie::Node> Vocabulary::build_trie(bool only_user_defined) const {
  std::vector<Trie::Entry> entries;
  for (uint32_t id = 0; id < size(); ++id) {
    if (only_user_defined ? kinds_[id] == Kind::kUserDefined : is_text(id)) {
      entries.push_back({(*this)[id], id});
    }
  }
  return Trie::build(std::move(entries));
}

Buffer<uint32_t> TokenIndex::build(const Vocabulary& vocabulary) {
  Buffer<uint32_t> slots(std::bit_ceil(vocabulary.size() * 3 / 2 + 2), kNoId);
  const TokenIndex index(vocabulary, slots);
  for (uint32_t id = 0; id < vocabulary.size(); ++id) {
    if (vocabulary.is_text(id)) {
      slots[index.place(vocabulary[id])] = tag(hash_bytes(vocabulary[id])) | id;
    }
  }
  return slots;
}

TokenIndex::TokenIndex(const Vocabulary& vocabulary, std::span<const uint32_t> slots)
    : vocabulary_(vocabulary), slots_(slots) {
  uint32_t empty = 0;
  uint32_t sound = 0;
  for (const uint32_t slot : slots) {
    empty += slot == kNoId;
    sound += (slot & kIdLimit) < vocabulary.size();
  }
  require(std::has_single_bit(slots.size()) && empty > 0 && empty + sound == slots.size(),
          "the index of the tokens points outside them");
}

}  // namespace spoke::core
