// Turns words into ids, through a cache. One thread uses it at a time.
#pragma once

#include "model/model.hpp"
#include "model/word_cache.hpp"

namespace spoke::core {

class WordEncoder {
 public:
  // Returns the tokens that a new cache starts out with.
  static Buffer<uint32_t> find_seeds(const Model& model);
  static void check_seeds(const Model& model, std::span<const uint32_t> seeds);

  WordEncoder(const Model& model, std::span<const uint32_t> seeds)
      : model_(model), cache_(model.texts, seeds) {}

  // Appends the ids of the text's pieces to `out`.
  void encode(const Text& text, Output& out);

  // The ids of a piece, if the cache has them.
  std::optional<std::span<const uint32_t>> cached(const Text& text, Span word) const {
    return cache_.find(key_of(text, word), text.of(word));
  }

 private:
  static WordKey key_of(const Text& text, Span word) {
    return word.size() <= WordKey::kLongestShort
               ? WordKey::of_short(text.bytes.data() + word.begin, word.size())
               : WordKey::of_long(text.of(word));
  }

  // Words wait in a queue while their slots are fetched from memory.
  struct Lookup {
    WordKey key;
    const WordCache::Slot* home;
    Span word;
  };

  static constexpr size_t kQueueSize = 64;

  // These take the end of the queue and return its new end.
  Lookup* add(Span word, uint64_t tag, Lookup* tail);
  Lookup* add_long_word(Span word, Lookup* tail);
  Lookup* drain(Lookup* tail);

  // Words that the cache lacks are tokenized together. Each leaves a hole in the ids until then.
  struct Hole {
    size_t position;
    size_t word;
  };

  static constexpr size_t kMostHoles = 256;
  static constexpr size_t kMostNewWords = 64;

  void find_or_put_off(const Lookup& lookup);
  void fill_holes();

  const Model& model_;
  WordCache cache_;
  Lookup queue_[kQueueSize];
  Buffer<Hole> holes_;
  Buffer<NewWord> new_words_;
  WordKey new_keys_[kMostNewWords];
  // By the slot of a new word, its index if no other has taken the place.
  std::array<uint8_t, 256> new_indices_ = {};
  Buffer<uint32_t> new_ids_;
  const Text* text_ = nullptr;
  Output* out_ = nullptr;
};

}  // namespace spoke::core
