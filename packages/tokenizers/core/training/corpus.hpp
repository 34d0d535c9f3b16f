// The distinct words of a text with their counts, laid out as the trainers read them.
#pragma once

#include <string>

#include "training/tally.hpp"
#include "training/workers.hpp"

namespace spoke::core {

// The order of the words depends on how threads shared the text, so no result may depend on it.
struct Corpus {
  struct Letter {
    std::string text;
    uint64_t count;
  };

  static constexpr uint32_t kEnd = UINT32_MAX;

  // `byte_words` get spelled in the byte alphabet.
  Corpus(const Tally& words, const Tally& byte_words, Workers& workers);

  size_t word_count() const { return counts.size(); }
  // Without the kEnd.
  std::span<const uint32_t> word(size_t index) const {
    return {&text[starts[index]], starts[index + 1] - starts[index] - 1};
  }
  std::string spell(std::span<const uint32_t> letters) const;

  // The most frequent words first, and those that tie in the order of their code points.
  std::vector<uint32_t> most_frequent(size_t limit, uint64_t lowest_count) const;

  // In the order of their code points.
  std::vector<Letter> alphabet;
  // Each word as indices of the alphabet, and then kEnd.
  Buffer<uint32_t> text;
  Buffer<uint32_t> starts;
  Buffer<uint64_t> counts;
  // The letters of the whole text. It is below 2**63, and so is every count of a part of it.
  uint64_t total = 0;
};

}  // namespace spoke::core
