// What turns one word into tokens. Threads share it.
#pragma once

#include <random>

#include "model/joins.hpp"
#include "model/tables.hpp"
#include "model/vocabulary.hpp"
#include "text/text.hpp"

namespace spoke::core {

// The symbols of a word. Merging leaves its tokens in their place.
struct Symbols {
  uint32_t* ids;
  uint32_t count;
  // Each is null, or has an item for each symbol.
  const char* bytes = nullptr;
  Span* spans = nullptr;
};

// Where a model appends tokens, and the working memory of one thread.
struct Output {
  void push(uint32_t id, size_t begin, size_t end) {
    ids->push(id);
    if (spans != nullptr) {
      spans->push(span_of(begin, end));
    }
  }

  // From 0 to just under 1. It is seeded on first use in a call, so forked children differ.
  double random();

  Buffer<uint32_t>* ids = nullptr;
  // If it is not null, the bytes of the word that each token stands for.
  Buffer<Span>* spans = nullptr;
  Buffer<uint64_t> scratch = {};
  Buffer<Symbols> symbols = {};
  uint64_t random_state = 0;
};

// A word that is tokenized together with others.
struct NewWord {
  std::string_view text;
  // `joins` has cut it from a word.
  bool is_part;
  // Where its tokens stand among the output's ids.
  Span tokens;
};

class Model {
 public:
  virtual ~Model() = default;

  // `word` is not empty.
  virtual void tokenize(std::string_view word, Output& out) const = 0;
  // The same for several words, with no spans. Other ids may stand between their tokens.
  virtual void tokenize_all(std::span<NewWord> words, Output& out) const;

  // As the vocabulary spells them.
  Vocabulary tokens;
  // As they stand in text: the bytes that they spell, for a model that reads bytes.
  Vocabulary texts;
  bool reads_bytes = false;
  // It draws random numbers, so that no result may be kept.
  bool is_random = false;
  // A part may have other tokens than a word of the same bytes.
  bool treats_parts_apart = false;
  // Many tokens are common words and yet not their own encoding, as knockout leaves them.
  bool splits_own_tokens = false;
  // The tokens that are known to be their own encoding, if any are.
  std::vector<bool> is_whole;
  // A token with this id shows the text that it stands for, and not its own.
  uint32_t open_id = kNoId;
  Joins joins;
};

std::unique_ptr<Model> read_bpe(FieldReader& fields, Tables& tables);
std::unique_ptr<Model> read_unigram(FieldReader& fields, Tables& tables);
std::unique_ptr<Model> read_word_piece(FieldReader& fields, Tables& tables);
std::unique_ptr<Model> read_word_level(FieldReader& fields, Tables& tables);
std::unique_ptr<Model> read_sentencepiece_words(FieldReader& fields, Tables& tables);

// Reads an id that may be kNoId.
uint32_t read_optional_id(FieldReader& fields, const Vocabulary& vocabulary);
// Reads the ids of the 256 byte tokens, some of which may be kNoId; or none.
std::span<const uint32_t> read_byte_ids(FieldReader& fields, const Vocabulary& vocabulary);
// Whether `byte_ids` has a token for every byte of the text.
bool has_byte_tokens(std::span<const uint32_t> byte_ids, std::string_view text);

// Thrown for text that needs an unknown token which the model lacks.
class NoUnknownToken : public std::invalid_argument {
 public:
  NoUnknownToken()
      : invalid_argument(
            "the text needs an unknown token, and the model has none in its vocabulary") {}
};

inline uint32_t needed(uint32_t unknown_id) {
  return unknown_id != kNoId ? unknown_id : throw NoUnknownToken();
}

}  // namespace spoke::core
