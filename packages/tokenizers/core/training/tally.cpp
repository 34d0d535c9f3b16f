#include "training/tally.hpp"

namespace spoke::core {

std::vector<Counted> Tally::entries() const {
  std::vector<Counted> entries(size_);
  for (const Slot& slot : slots_) {
    if (slot.size > 0) {
      entries[slot.rank] = {key_of(slot), slot.number};
    }
  }
  return entries;
}

uint64_t& Tally::insert(std::string_view key, uint64_t hash) {
  require(key.size() < UINT32_MAX && size_ < UINT32_MAX, "the words are too long, or too many");
  if (size_ >= slots_.size() / 8 * 5) {
    const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>(2 * slots_.size(), {}));
    --shift_;
    for (const Slot& slot : old) {
      if (slot.size > 0) {
        place(slot);
      }
    }
  }
  const size_t offset = keys_.size();
  keys_.append(key);
  return place({hash, 0, offset, static_cast<uint32_t>(key.size()), size_++}).number;
}

Tally::Slot& Tally::place(const Slot& slot) {
  size_t index = slot.hash >> shift_;
  while (slots_[index].size > 0) {
    index = (index + 1) & (slots_.size() - 1);
  }
  return slots_[index] = slot;
}

}  // namespace spoke::core
