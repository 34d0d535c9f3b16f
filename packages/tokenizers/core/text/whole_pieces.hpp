// The short pieces that a splitting step is known to leave whole. After a split at digits or
// punctuation most pieces are such, and setting a search up would cost more than all the rest.
#pragma once

#include <atomic>

#include "hash.hpp"
#include "text/text.hpp"

namespace spoke::core {

class WholePieces {
 public:
  // Calls `cut()`, which appends the parts of the piece to `new_pieces`, unless it is known.
  template <typename Cut>
  void cut_unless_known(Text& text, Span piece, Cut cut) const {
    if (piece.size() >= sizeof(uint64_t)) {
      return cut();
    }
    const uint64_t bytes = load<uint64_t>(text.bytes.data() + piece.begin);
    const uint64_t key = bytes << (64 - 8 * piece.size()) | piece.size();
    std::atomic<uint64_t>& slot = (*slots_)[key * kGoldenRatio >> (64 - kBits)];
    if (slot.load(std::memory_order_relaxed) == key) {
      return text.new_pieces.push(piece);
    }
    const size_t before = text.new_pieces.size();
    cut();
    if (text.new_pieces.size() == before + 1 && text.new_pieces.back().size() == piece.size()) {
      slot.store(key, std::memory_order_relaxed);
    }
  }

 private:
  static constexpr int kBits = 12;
  using Slots = std::array<std::atomic<uint64_t>, 1 << kBits>;

  // Threads share them. Whichever key a slot has, it is a true one.
  std::shared_ptr<Slots> slots_ = std::make_shared<Slots>();
};

}  // namespace spoke::core
