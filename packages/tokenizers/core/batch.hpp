// Cuts texts into chunks that fit in the CPU's cache, and shares them among threads.
#pragma once

#include <memory>

#include "tokenizer.hpp"

namespace spoke::core {

struct BatchOptions {
  // Threads last for the call only, so a fork loses none.
  size_t threads = 1;
  bool add_special_tokens = false;
  // Each text starts at a cut.
  bool continues = false;
};

// The other threads start on a text as soon as it is added, while the caller prepares the next.
class Batch {
 public:
  // `size` is about the bytes to come. `starts` is as for encode_batch.
  Batch(const Tokenizer& tokenizer, size_t size, const BatchOptions& options, int64_t* starts);
  ~Batch();

  // A text may come in several parts, divided at cuts. Their bytes must outlive the batch.
  void add(std::string_view part, bool ends_text);
  Buffer<uint32_t> finish();

 private:
  class Team;
  std::unique_ptr<Team> team_;
};

// Writes texts.size() + 1 `starts`: text i has the ids from starts[i] up to starts[i + 1].
Buffer<uint32_t> encode_batch(const Tokenizer& tokenizer, std::span<const std::string_view> texts,
                              const BatchOptions& options, int64_t* starts);

}  // namespace spoke::core
