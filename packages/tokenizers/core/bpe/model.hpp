// All that byte-level BPE knows before it sees any text. Threads share it.
#pragma once

#include "bpe/merge_table.hpp"
#include "bpe/word_cache.hpp"
#include "vocabulary.hpp"

namespace spoke::core {

struct BpeModel {
  explicit BpeModel(const spoke_tables& tables);

  Vocabulary vocabulary;
  MergeTable merges;
  std::vector<Seed> seeds;
};

}  // namespace spoke::core
