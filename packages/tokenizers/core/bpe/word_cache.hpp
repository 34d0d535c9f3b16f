// The ids of words that one thread has met, in bounded memory.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "buffer.hpp"

namespace spoke::core {

static_assert(std::endian::native == std::endian::little);

// A short word is its own key: its bytes, zeros, and its size in the last byte.
struct WordKey {
  static constexpr size_t kLongestShort = 15;

  uint64_t low;
  uint64_t high;

  // Reads 16 bytes, however short the word is.
  static WordKey of_short(const char* word, size_t size);
  // A hash, so the cache also compares the bytes of such a word.
  static WordKey of_long(std::string_view word);

  std::string_view short_word() const {
    return {reinterpret_cast<const char*>(this), static_cast<size_t>(high >> 56)};
  }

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
  WordKey key;
  std::memcpy(&key, word, sizeof key);
  return {key.low & kMasks[size].low, (key.high & kMasks[size].high) | uint64_t{size} << 56};
}

// A word that is a single token. A cache starts out with all of them.
struct Seed {
  WordKey key;
  uint32_t id;
};

class WordCache {
 public:
  static constexpr size_t kInlineIds = 3;
  static constexpr size_t kLongestWord = 1024;

  struct Value {
    // A long word, or one with more ids than these, has here its offset in the overflow area.
    uint32_t ids[kInlineIds];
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
      const uint64_t mixed = key.low ^ std::rotr(key.high, 29);
      return slots + (mixed * 0x9E3779B97F4A7C15 >> shift);
    }
  };

  // `seeds` outlives the cache.
  explicit WordCache(std::span<const Seed> seeds);

  Index index() const { return index_; }

  // Writes WordKey::kLongestShort ids, however many the word has, which avoids a loop.
  void copy_overflow(const Value& of_short_word, uint32_t* out) const {
    std::memcpy(out, &overflow_[of_short_word.ids[0]], WordKey::kLongestShort * sizeof *out);
  }

  // Empty if the word is not in the cache.
  std::span<const uint32_t> find(const WordKey& key, std::string_view word) const;
  // A full cache starts again from its seeds.
  void insert(const WordKey& key, std::string_view word, std::span<const uint32_t> ids);

 private:
  Slot& probe(const WordKey& key) const;
  void refill();

  std::span<const Seed> seeds_;
  size_t slot_count_;
  Buffer<Slot> slots_;
  Index index_;
  size_t used_ = 0;
  // Each entry is its ids, followed by the bytes of the word if that is long.
  Buffer<uint32_t> overflow_;
};

}  // namespace spoke::core
