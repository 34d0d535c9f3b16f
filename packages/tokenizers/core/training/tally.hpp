// A 64-bit number for each of many byte strings.
#pragma once

#include <vector>

#include "hash.hpp"

namespace spoke::core {

struct Counted {
  std::string_view text;
  uint64_t count;
};

class Tally {
 public:
  // The number starts at zero, and stays in its place until the next call. `key` is not empty.
  uint64_t& operator[](std::string_view key) {
    const uint64_t hash = hash_bytes(key);
    for (size_t index = hash >> shift_;; index = (index + 1) & (slots_.size() - 1)) {
      Slot& slot = slots_[index];
      // Keys of one size up to 8 never share a hash, which saves a look at their bytes.
      if (slot.hash == hash && slot.size == key.size() &&
          (key.size() <= 8 || key_of(slot) == key)) {
        return slot.number;
      }
      if (slot.size == 0) {
        return insert(key, hash);
      }
    }
  }

  void add(std::string_view key, uint64_t count) {
    uint64_t& number = (*this)[key];
    require(!__builtin_add_overflow(number, count, &number), kTooMuch);
  }

  size_t size() const { return size_; }
  size_t key_bytes() const { return keys_.size(); }
  // In the order of their first use. They point into the tally.
  std::vector<Counted> entries() const;

  static constexpr const char* kTooMuch = "the counts add up to 2**63 characters or more";

 private:
  struct Slot {
    uint64_t hash;
    uint64_t number;
    size_t offset;
    uint32_t size;
    uint32_t rank;
  };

  static constexpr int kFirstBits = 8;

  std::string_view key_of(const Slot& slot) const {
    return {keys_.data() + slot.offset, slot.size};
  }
  uint64_t& insert(std::string_view key, uint64_t hash);
  Slot& place(const Slot& slot);

  Buffer<Slot> slots_ = Buffer<Slot>(1 << kFirstBits, {});
  int shift_ = 64 - kFirstBits;
  Buffer<char> keys_;
  uint32_t size_ = 0;
};

}  // namespace spoke::core
