#include "bpe/word_cache.hpp"

#include <functional>

namespace spoke::core {
namespace {

constexpr size_t kFewestSlots = 1 << 14;
constexpr size_t kOverflowLimit = 1 << 20;
// Words that collide cost a bounded search, and then replace one another.
constexpr size_t kMostProbes = 32;

bool is_long(std::string_view word) { return word.size() > WordKey::kLongestShort; }

}  // namespace

WordKey WordKey::of_long(std::string_view word) {
  return {std::hash<std::string_view>{}(word), uint64_t{0xFF} << 56 | word.size()};
}

WordCache::WordCache(std::span<const Seed> seeds)
    : seeds_(seeds), slot_count_(std::bit_ceil(std::max(kFewestSlots, 2 * seeds.size()))) {
  index_ = {slots_.room_for(slot_count_), 64 - std::countr_zero(slot_count_)};
  refill();
}

std::span<const uint32_t> WordCache::find(const WordKey& key, std::string_view word) const {
  const Slot& slot = probe(key);
  if (slot.key != key) {
    return {};
  }
  const size_t count = slot.value.count;
  if (!is_long(word) && count <= kInlineIds) {
    return {slot.value.ids, count};
  }
  const uint32_t* ids = &overflow_[slot.value.ids[0]];
  if (is_long(word) && std::memcmp(ids + count, word.data(), word.size()) != 0) {
    return {};
  }
  return {ids, count};
}

void WordCache::insert(const WordKey& key, std::string_view word, std::span<const uint32_t> ids) {
  const size_t word_units = is_long(word) ? (word.size() + 3) / sizeof(uint32_t) : 0;
  if (used_ >= slot_count_ / 4 * 3 || overflow_.size() + ids.size() + word_units > kOverflowLimit) {
    refill();
  }
  Value value = {{}, static_cast<uint32_t>(ids.size())};
  if (word_units == 0 && ids.size() <= kInlineIds) {
    std::ranges::copy(ids, value.ids);
  } else {
    value.ids[0] = static_cast<uint32_t>(overflow_.size());
    overflow_.room_for(WordKey::kLongestShort);  // For `copy_overflow` to read.
    overflow_.append(ids);
    if (word_units > 0) {
      std::memcpy(overflow_.room_for(word_units), word.data(), word.size());
      overflow_.set_end(overflow_.end() + word_units);
    }
  }
  probe(key) = {key, value};
  ++used_;
}

// The slot that has the key, or else the one that should take it.
WordCache::Slot& WordCache::probe(const WordKey& key) const {
  size_t position = index_.home(key) - index_.slots;
  for (size_t probes = 1; probes < kMostProbes; ++probes) {
    if (slots_[position].key == key || slots_[position].key.high == 0) {
      break;
    }
    position = (position + 1) & (slot_count_ - 1);
  }
  return slots_[position];
}

void WordCache::refill() {
  std::memset(slots_.data(), 0, slot_count_ * sizeof(Slot));
  overflow_.clear();
  // Low ids are the common words. They come first, and so get the slot that is probed first.
  for (const Seed& seed : seeds_) {
    probe(seed.key) = {seed.key, {{seed.id}, 1}};
  }
  used_ = seeds_.size();
}

}  // namespace spoke::core
