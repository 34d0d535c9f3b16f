// The pre-tokenizer: a split pattern on the active instruction set.
#pragma once

#include <span>

#include "buffer.hpp"
#include "split/kernels.hpp"

namespace spoke::core {

struct Words {
  // kTextPadding readable bytes follow it.
  Buffer<char> text;
  // Bit i is set if a word ends just before byte i.
  Buffer<uint64_t> ends;
};

class Splitter {
 public:
  explicit Splitter(uint32_t pattern);

  // The size of a first part of `text` that fits in the CPU's cache, if there is one, such that
  // both parts split alone as they do together.
  size_t chunk_size(std::string_view text) const;

  // `text` is not empty.
  void split(std::string_view prefix, std::string_view text, Words& words) const;

 private:
  uint32_t pattern_;
  SplitKernel kernel_;
};

}  // namespace spoke::core
