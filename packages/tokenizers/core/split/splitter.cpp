#include "split/splitter.hpp"

#include <spoke/tokenizers.h>

#include <string>

#include "isa.hpp"
#include "unicode.hpp"

namespace spoke::core {
namespace {

constexpr size_t kChunkSize = 16 << 10;

void split_nowhere(std::string_view text, uint64_t* bounds) {
  std::fill_n(bounds, block_count(text.size()), 0);
}

SplitKernel gpt2_kernel(Isa isa) {
  switch (isa) {
#if defined(__x86_64__)
    case Isa::kAvx2:
      return split_gpt2_avx2;
    case Isa::kAvx512:
      return split_gpt2_avx512;
#elif defined(__aarch64__)
    case Isa::kNeon:
      return split_gpt2_neon;
#endif
    default:
      return split_gpt2_scalar;
  }
}

SplitKernel choose_kernel(uint32_t pattern, Isa isa) {
  switch (pattern) {
    case SPOKE_SPLIT_NONE:
      return split_nowhere;
    case SPOKE_SPLIT_GPT2:
      return gpt2_kernel(isa);
    default:
      throw std::invalid_argument("there is no split pattern " + std::to_string(pattern));
  }
}

}  // namespace

Splitter::Splitter(uint32_t pattern)
    : pattern_(pattern), kernel_(choose_kernel(pattern, active_isa())) {}

size_t Splitter::chunk_size(std::string_view text) const {
  if (pattern_ == SPOKE_SPLIT_GPT2) {
    // No alternative of the pattern goes on, or looks ahead, from other text into whitespace.
    for (size_t size = kChunkSize; size < text.size(); ++size) {
      const bool at_whitespace = text[size] == ' ' || text[size] == '\n';
      if (at_whitespace && !last_char(text.substr(0, size)).is_whitespace()) {
        return size;
      }
    }
  }
  return text.size();
}

void Splitter::split(std::string_view prefix, std::string_view text, Words& words) const {
  const size_t size = prefix.size() + text.size();
  words.text.clear();
  std::fill_n(words.text.room_for(size + kTextPadding) + size, kTextPadding, kPaddingByte);
  words.text.append(prefix);
  words.text.append(text);

  const size_t blocks = block_count(size);
  words.ends.clear();
  uint64_t* ends = words.ends.room_for(blocks);
  words.ends.set_end(ends + blocks);
  ends[blocks - 1] = 0;
  kernel_({words.text.data(), size}, ends);

  ends[0] &= ~uint64_t{1};
  ends[blocks - 1] &= (uint64_t{1} << size % kBlockSize) - 1;
  set_bound(ends, size);
}

}  // namespace spoke::core
