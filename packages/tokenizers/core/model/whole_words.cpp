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

 private:
  TokenIndex index_;
  uint32_t unknown_;
};

}  // namespace

std::unique_ptr<Model> read_word_piece(FieldReader& fields, Tables& tables) {
  return std::make_unique<WordPiece>(fields, tables);
}

std::unique_ptr<Model> read_word_level(FieldReader& fields, Tables& tables) {
  return std::make_unique<WordLevel>(fields, tables);
}

}  // namespace spoke::core
