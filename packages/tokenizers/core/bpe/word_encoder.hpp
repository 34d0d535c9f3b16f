// Turns split text into ids, through a cache. One thread uses it at a time.
#pragma once

#include "bpe/model.hpp"
#include "split/splitter.hpp"

namespace spoke::core {

class WordEncoder {
 public:
  // A cached value is copied whole, whatever its count.
  static constexpr size_t kSpareIds = WordKey::kLongestShort;

  explicit WordEncoder(const BpeModel& model) : merges_(model.merges), cache_(model.seeds) {}

  void encode(const Words& words, Buffer<uint32_t>& ids);

 private:
  // Short words wait in a queue while their slots are fetched from memory.
  struct Lookup {
    WordKey key;
    const WordCache::Slot* home;
  };

  static constexpr size_t kQueueTarget = 64;

  static Lookup start_lookup(WordCache::Index index, const char* word, size_t size);

  // These take the end of the queue and return its new end.
  Lookup* add_long_word(std::string_view word, Lookup* tail);
  Lookup* add_piece(std::string_view piece, Lookup* tail);
  Lookup* drain_if_full(Lookup* tail);
  Lookup* drain(Lookup* tail);

  uint32_t* find_or_merge(const WordKey& key, std::string_view word, uint32_t* out);

  const MergeTable& merges_;
  WordCache cache_;
  // Between two checks of its length, at most one block of words and one last piece are added.
  Lookup queue_[kQueueTarget + kBlockSize + 1];
  uint32_t* out_ = nullptr;
};

}  // namespace spoke::core
