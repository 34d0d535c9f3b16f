// The blocks of one piece of text, which can also be read bit by bit.
#pragma once

#include <string_view>

#include "buffer.hpp"
#include "scan/kernels.hpp"

namespace spoke::core {

// The kernel of the active instruction set.
Kernel choose_kernel();

class Classes {
 public:
  using Mask = uint64_t Block::*;

  // A block's worth of bytes after the text may be read.
  Classes(std::string_view padded, Kernel kernel, Buffer<Block>& memory);

  // Calls `visit(block, earlier, later, offset)`. The last block holds the position of the end.
  template <typename Visit>
  void for_each_block(Visit visit) const {
    Block* block = blocks_;
    for (size_t offset = 0; offset <= text.size(); offset += kBlockSize, ++block) {
      visit(*block, block[-1], block[1], offset);
    }
  }

  bool has(Mask mask, size_t position) const {
    return blocks_[position / kBlockSize].*mask >> position % kBlockSize & 1;
  }

  void set(Mask mask, size_t position, bool value = true) const {
    uint64_t& bits = blocks_[position / kBlockSize].*mask;
    bits = (bits & ~(uint64_t{1} << position % kBlockSize)) | uint64_t{value}
                                                                  << position % kBlockSize;
  }

  // The first position from this one on that `select(block)` does not mark.
  template <typename Select>
  size_t skip(size_t position, Select select) const {
    const Block* block = blocks_ + position / kBlockSize;
    uint64_t unmarked = ~select(*block) & ~uint64_t{0} << position % kBlockSize;
    while (unmarked == 0) {
      unmarked = ~select(*++block);
    }
    return (block - blocks_) * kBlockSize + std::countr_zero(unmarked);
  }

  size_t char_start(size_t position) const {
    while (position > 0 && has(&Block::continuation, position)) {
      --position;
    }
    return position;
  }

  const std::string_view text;

 private:
  void add_wide_chars(Block& block, uint64_t leads, size_t offset) const;

  // An empty block stands before the first, and another after the last.
  Block* blocks_;
};

}  // namespace spoke::core
