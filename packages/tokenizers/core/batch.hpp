// Cuts texts into chunks that fit in the CPU's cache, and shares them among threads.
#pragma once

#include "tokenizer.hpp"

namespace spoke::core {

struct BatchOptions {
  // Threads last for the call only, so a fork loses none.
  size_t threads = 1;
  bool add_special_tokens = false;
  // Each text starts at a cut.
  bool continues = false;
};

// Writes texts.size() + 1 `starts`: text i has the ids from starts[i] up to starts[i + 1].
Buffer<uint32_t> encode_batch(const Tokenizer& tokenizer, std::span<const std::string_view> texts,
                              const BatchOptions& options, int64_t* starts);

}  // namespace spoke::core
