// WordPiece and WordLevel, for which a word that does not fit is one unknown token.
#include "model/model.hpp"

namespace spoke::core {
namespace {

class WordPiece : public Model {
 public:
  WordPiece(FieldReader& fields, Tables& tables) {
    texts = tokens = Vocabulary::read(fields);
    unknown_ = read_optional_id(fields, tokens);
    trie_ = Trie(tables.get([&] { return tokens.build_trie(); }), tokens.size());
    after_prefix_ = trie_.walk(Trie::kRoot, fields.bytes(), [](uint32_t, size_t) {});
    most_chars_ = fields.number();
  }

  void tokenize(std::string_view word, Output& out) const override {
    const size_t first = out.ids->size();
    size_t position = 0;
    if (word.size() <= most_chars_ || count_chars(word) <= most_chars_) {
      for (uint32_t node = Trie::kRoot; node != Trie::kNowhere; node = after_prefix_) {
        const Trie::Match match = trie_.longest(word.substr(position), node);
        if (match.size == 0) {
          break;
        }
        out.push(match.id, position, position + match.size);
        position += match.size;
      }
    }
    if (position < word.size()) {
      if (out.spans != nullptr) {
        out.spans->set_end(out.spans->end() - (out.ids->size() - first));
      }
      out.ids->set_end(out.ids->data() + first);
      out.push(needed(unknown_), 0, word.size());
    }
  }

 private:
  Trie trie_;
  uint32_t after_prefix_;
  uint32_t unknown_;
  uint64_t most_chars_;
};

class WordLevel : public Model {
 public:
  WordLevel(FieldReader& fields, Tables& tables) {
    texts = tokens = Vocabulary::read(fields);
    unknown_ = read_optional_id(fields, tokens);
    index_ = TokenIndex(tokens, tables.get([&] { return TokenIndex::build(tokens); }));
  }

  void tokenize(std::string_view word, Output& out) const override {
    const uint32_t id = index_.find(word);
    out.push(id != kNoId ? id : needed(unknown_), 0, word.size());
  }

 protected:
  TokenIndex index_;
  uint32_t unknown_;
};

// A word starts at each space symbol, and a run of unknown words is one token.
class SentencePieceWords : public WordLevel {
 public:
  SentencePieceWords(FieldReader& fields, Tables& tables)
      : WordLevel(fields, tables), fallback_(read_byte_ids(fields, tokens)) {}

  void tokenize(std::string_view text, Output& out) const override {
    bool after_unknown = false;
    for (size_t begin = 0, end; begin < text.size(); begin = end) {
      end = std::min(text.find("\xE2\x96\x81", begin + 1), text.size());
      const std::string_view word = text.substr(begin, end - begin);
      const uint32_t id = index_.find(word);
      if (id != kNoId) {
        out.push(id, begin, end);
      } else if (has_byte_tokens(fallback_, word)) {
        for (size_t at = begin; at < end; ++at) {
          out.push(fallback_[static_cast<uint8_t>(text[at])], at, at + 1);
        }
      } else if (!after_unknown) {
        out.push(needed(unknown_), begin, end);
      } else if (out.spans != nullptr) {
        out.spans->back().end = static_cast<uint32_t>(end);
      }
      after_unknown = id == kNoId && !has_byte_tokens(fallback_, word);
    }
  }

 private:
  std::span<const uint32_t> fallback_;
};

}  // namespace

std::unique_ptr<Model> read_word_piece(FieldReader& fields, Tables& tables) {
  return std::make_unique<WordPiece>(fields, tables);
}

std::unique_ptr<Model> read_word_level(FieldReader& fields, Tables& tables) {
  return std::make_unique<WordLevel>(fields, tables);
}

std::unique_ptr<Model> read_sentencepiece_words(FieldReader& fields, Tables& tables) {
  return std::make_unique<SentencePieceWords>(fields, tables);
}

}  // namespace spoke::core
