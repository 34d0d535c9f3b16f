// The tokens by id, and an index from a token to its id.
#pragma once

#include "hash.hpp"
#include "trie.hpp"

namespace spoke::core {

// Every id, and the number of merges, is below this.
constexpr uint32_t kIdLimit = 0x1FFFFF;

// Numbered as SentencePiece numbers them.
enum class Kind : uint8_t { kAbsent, kNormal, kUnknown, kControl, kUserDefined, kUnused, kByte };

class Vocabulary {
 public:
  // So many bytes after the last token may be read.
  static constexpr size_t kPadding = 16;

  Vocabulary() = default;
  // Token i is bytes[offsets[i]:offsets[i + 1]].
  Vocabulary(std::string_view bytes, std::span<const uint32_t> offsets,
             std::span<const Kind> kinds);
  static Vocabulary read(FieldReader& fields);

  uint32_t size() const { return static_cast<uint32_t>(kinds_.size()); }
  std::span<const Kind> kinds() const { return kinds_; }
  bool has(uint32_t id) const { return id < size() && kinds_[id] != Kind::kAbsent; }

  // Whether a model may find it in text.
  bool is_text(uint32_t id) const {
    return kinds_[id] == Kind::kNormal || kinds_[id] == Kind::kUserDefined;
  }

  std::string_view operator[](uint32_t id) const {
    return {bytes_ + offsets_[id], offsets_[id + 1] - offsets_[id]};
  }

  // Of the tokens that are text, or of the user-defined ones alone.
  Buffer<Trie::Node> build_trie(bool only_user_defined = false) const;

 private:
  const char* bytes_ = nullptr;
  const uint32_t* offsets_ = nullptr;
  std::span<const Kind> kinds_;
};

// An open hash table. A slot has an id in its low bits, and bits of the token's hash above them.
class TokenIndex {
 public:
  static Buffer<uint32_t> build(const Vocabulary& vocabulary);

  TokenIndex() = default;
  TokenIndex(const Vocabulary& vocabulary, std::span<const uint32_t> slots);

  // kNoId if there is no such token.
  uint32_t find(std::string_view token) const {
    const uint32_t slot = slots_[place(token)];
    return slot == kNoId ? kNoId : slot & kIdLimit;
  }

  void prefetch(std::string_view token) const {
    __builtin_prefetch(&slots_[hash_bytes(token) >> 40 & (slots_.size() - 1)]);
  }

 private:
  static uint32_t tag(uint64_t hash) { return static_cast<uint32_t>(hash) & ~kIdLimit; }

  size_t place(std::string_view token) const {
    const uint64_t hash = hash_bytes(token);
    for (size_t index = hash >> 40;; ++index) {
      const uint32_t slot = slots_[index &= slots_.size() - 1];
      if (slot == kNoId || (tag(slot) == tag(hash) && vocabulary_[slot & kIdLimit] == token)) {
        return index;
      }
    }
  }

  Vocabulary vocabulary_;
  std::span<const uint32_t> slots_;
};

}  // namespace spoke::core
