#include "model/word_cache.hpp"

namespace spoke::core {
namespace {

constexpr size_t kFewestSlots = 1 << 14;
constexpr size_t kMostSlots = 1 << 19;
constexpr size_t kOverflowLimit = 1 << 21;
// Words that collide cost a bounded search, and then replace one another.
constexpr size_t kMostProbes = 32;

}  // namespace

WordCache::WordCache(const Vocabulary& texts, std::span<const uint32_t> seeds)
    : texts_(texts), seeds_(seeds) {
  size_t words = 0;
  for (size_t index = 0; index < seeds.size(); index += 1 + (seeds[index] >> kSeedCountShift)) {
    ++words;
  }
  allocate_slots(std::bit_ceil(std::max(3 * words, kFewestSlots)));
  refill();
}

void WordCache::allocate_slots(size_t count) {
  slots_ = {};
  slot_count_ = count;
  index_ = {slots_.room_for(count), 64 - std::countr_zero(count)};
}

void WordCache::grow_if_crowded() {
  if (used_ > slot_count_ / 3 * 2 && slot_count_ < kMostSlots) {
    const Buffer<Slot> old = std::move(slots_);
    const std::span<const Slot> old_slots(old.data(), slot_count_);
    allocate_slots(2 * slot_count_);
    std::memset(slots_.data(), 0, slot_count_ * sizeof(Slot));
    for (const Slot& slot : old_slots) {
      if (slot.key.high != 0) {
        probe(slot.key) = slot;
      }
    }
  }
}

std::optional<std::span<const uint32_t>> WordCache::find(const WordKey& key,
                                                         std::string_view word) const {
  const Slot& slot = probe(key);
  if (slot.key != key) {
    return std::nullopt;
  }
  if (slot.value.count <= kInlineIds) {
    return std::span(slot.value.ids, slot.value.count);
  }
  const std::span<const uint32_t> ids(&overflow_[slot.value.ids[0]], slot.value.count & ~kChecked);
  if (key.high & WordKey::kLong && std::memcmp(ids.data() + ids.size(), word.data(), word.size())) {
    return std::nullopt;
  }
  return ids;
}

void WordCache::insert(const WordKey& key, std::string_view word, std::span<const uint32_t> ids) {
  const size_t word_units = key.high & WordKey::kLong ? (word.size() + 3) / sizeof(uint32_t) : 0;
  if (used_ >= slot_count_ / 8 * 7 || overflow_.size() + ids.size() + word_units > kOverflowLimit) {
    refill();
  }
  Value value = {{}, static_cast<uint32_t>(ids.size()) | (word_units > 0 ? kChecked : 0)};
  if (value.count <= kInlineIds) {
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
  constexpr size_t kPrefetchDistance = 16;
  const auto key_of = [this](uint32_t id) {
    const std::string_view text = texts_[id & kSeedIdMask];
    return WordKey::of_short(text.data(), text.size());
  };
  std::memset(slots_.data(), 0, slot_count_ * sizeof(Slot));
  overflow_.clear();
  used_ = 0;
  // Low ids are the common words. They come first, and so get the slot that is probed first.
  for (size_t index = 0, ahead = 0; index < seeds_.size(); ++index, ++used_) {
    for (; ahead < std::min(index + kPrefetchDistance, seeds_.size());
         ahead += 1 + (seeds_[ahead] >> kSeedCountShift)) {
      __builtin_prefetch(index_.home(key_of(seeds_[ahead])));
    }
    const WordKey key = key_of(seeds_[index]);
    Value value = {{seeds_[index]}, 1};
    if (const uint32_t count = seeds_[index] >> kSeedCountShift; count > 0) {
      value.count = count;
      std::ranges::copy(seeds_.subspan(index + 1, count), value.ids);
      index += count;
    }
    probe(key) = {key, value};
  }
}

}  // namespace spoke::core
