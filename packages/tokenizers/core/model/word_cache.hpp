// The ids of words that one thread has met, in bounded memory.
#pragma once

#include <optional>

#include "model/vocabulary.hpp"

namespace spoke::core {

// A short word is its own key: its bytes, zeros, and its size in the last byte.
struct WordKey {
  static constexpr size_t kLongestShort = 15;
  // Set in `high` for a part of a word, if the model treats parts apart.
  static constexpr uint64_t kPart = uint64_t{1} << 62;
  static constexpr uint64_t kLong = uint64_t{1} << 63;

  uint64_t low;
  uint64_t high;

  // Reads 16 bytes, however short the word is.
  static WordKey of_short(const char* word, size_t size);
  // A hash, so the cache also compares the bytes of such a word.
  static WordKey of_long(std::string_view word) { return {hash_bytes(word), kLong | word.size()}; }

  bool operator==(const WordKey&) const = default;
};

inline WordKey WordKey::of_short(const char* word, size_t size) {
  static constexpr auto kMasks = [] {
    std::array<WordKey, kLongestShort + 1> masks{};
    for (size_t byte = 0; byte < kLongestShort; ++byte) {
      masks[byte + 1] = masks[byte];
      uint64_t& half = byte < 8 ? masks[byte + 1].low : masks[byte + 1].high;
      half = half << 8 | 0xFF;
    }
    return masks;
  }();
  const auto key = load<WordKey>(word);
  return {key.low & kMasks[size].low, (key.high & kMasks[size].high) | uint64_t{size} << 56};
}

class WordCache {
 public:
  static constexpr size_t kInlineIds = 3;
  static constexpr size_t kLongestWord = 256;

  struct Value {
    // If `count` is more than these, the first is an offset in the overflow area.
    uint32_t ids[kInlineIds];
    // With kChecked for a long word, which is always in the overflow area.
    uint32_t count;
  };

  struct alignas(32) Slot {
    WordKey key;
    Value value;
  };

  // Finds the first slot to probe. It is a value so that a hot loop can keep it in registers.
  struct Index {
    Slot* slots;
    int shift;

    Slot* home(const WordKey& key) const {
      return slots + ((key.low ^ std::rotr(key.high, 29)) * kGoldenRatio >> shift);
    }
  };

  // A seed is the id of a short token. Unless the token is its own encoding, the seed has a count
  // from this bit up, and so many ids follow it.
  static constexpr int kSeedCountShift = 24;
  static constexpr uint32_t kSeedIdMask = (1 << kSeedCountShift) - 1;

  // It starts out with the `seeds`. Both outlive it.
  WordCache(const Vocabulary& texts, std::span<const uint32_t> seeds);

  Index index() const { return index_; }
  // Growing outdates every `Index`.
  void grow_if_crowded();

  // Writes WordKey::kLongestShort ids, however many the word has, which avoids a loop.
  void copy_overflow(const Value& of_short_word, uint32_t* out) const {
    std::memcpy(out, &overflow_[of_short_word.ids[0]], WordKey::kLongestShort * sizeof *out);
  }

  std::optional<std::span<const uint32_t>> find(const WordKey& key, std::string_view word) const;
  // A full cache starts again from its seeds.
  void insert(const WordKey& key, std::string_view word, std::span<const uint32_t> ids);

 private:
  static constexpr uint32_t kChecked = uint32_t{1} << 31;

  Slot& probe(const WordKey& key) const;
  void allocate_slots(size_t count);
  void refill();

  const Vocabulary& texts_;
  std::span<const uint32_t> seeds_;
  size_t slot_count_;
  Buffer<Slot> slots_;
  Index index_;
  size_t used_ = 0;
  // Each entry is its ids, followed by the bytes of the word if that is long.
  Buffer<uint32_t> overflow_;
};

}  // namespace spoke::core
