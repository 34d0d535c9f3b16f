// Byte-pair encoding: a word's bytes or characters become symbols, which are then merged.
#include <string>

#include "model/merger.hpp"

namespace spoke::core {
namespace {

class Bpe : public Model {
 public:
  Bpe(FieldReader& fields, Tables& tables) {
    texts = tokens = Vocabulary::read(fields);
    const auto listed = fields.array<Merge>();
    const auto tied = fields.array<uint8_t>();
    if (TupleTable::is_needed(listed)) {
      require(tied.empty(), "tuple merges cannot share a rank");
      tuples_.emplace(listed, tables, tokens);
      splits_own_tokens = true;
    } else {
      merges_ = MergeTable::make(listed, tied, tables, tokens);
    }
    reads_bytes = fields.flag();
    wants_unknown_ = fields.flag();
    unknown_ = read_optional_id(fields, tokens);
    fuses_unknown_ = fields.flag();
    fallback_ = read_byte_ids(fields, tokens);
    prefix_ = fields.bytes();
    suffix_ = fields.bytes();
    const bool ignores_merges = fields.flag();
    dropout_ = fields.real();
    const bool is_from_scores = !fields.at_end() && fields.flag();
    is_random = dropout_ > 0;
    treats_parts_apart = ignores_merges && !is_random;

    if (reads_bytes) {
      read_texts(tables);
    }
    index_ = TokenIndex(texts, tables.get([&] { return TokenIndex::build(texts); }));
    const auto frozen = tables.get([&] { return texts.build_trie(true); });
    frozen_ = Trie(frozen, texts.size());
    has_frozen_ = std::ranges::count(frozen, Trie::kRoot, &Trie::Node::parent) > 0;
    // Such merges are found by encoding each token.
    if (is_from_scores && !has_frozen_ && !tuples_ && prefix_.empty() && suffix_.empty()) {
      is_whole.resize(tokens.size());
      for (const Merge& merge : listed) {
        is_whole[merge.result] = true;
      }
    }
    std::string dropped;
    for (size_t byte = 0; byte < byte_ids_.size(); ++byte) {
      const std::string text(1, static_cast<char>(byte));
      byte_ids_[byte] = index_.find(text);
      dropped += reads_bytes && byte_ids_[byte] == kNoId ? text : "";
    }
    if (reads_bytes) {
      tuples_ ? rank_byte_pairs(*tuples_) : rank_byte_pairs(merges_);
    }
    const auto bits =
        tables.get([&] { return can_cut(listed) ? Joins::build(texts) : Buffer<uint64_t>(); });
    if (!bits.empty()) {
      joins = Joins(bits, dropped);
    }
  }

  void tokenize(std::string_view word, Output& out) const override {
    const size_t first = out.ids->size();
    Symbols symbols = push_symbols(word, false, out);
    symbols.ids = out.ids->data() + first;
    symbols.spans = out.spans ? out.spans->end() - symbols.count : nullptr;
    merge({&symbols, 1}, out);
    out.ids->set_end(symbols.ids + symbols.count);
    if (out.spans != nullptr) {
      out.spans->set_end(symbols.spans + symbols.count);
    }
  }

  void tokenize_all(std::span<NewWord> words, Output& out) const override {
    for (const NewWord& word : treats_parts_apart ? words : words.first(0)) {
      index_.prefetch(word.text);
    }
    Buffer<Symbols>& symbols = out.symbols;
    symbols.clear();
    for (NewWord& word : words) {
      word.tokens.begin = static_cast<uint32_t>(out.ids->size());
      symbols.push(push_symbols(word.text, word.is_part, out));
    }
    for (size_t index = 0; index < words.size(); ++index) {
      symbols[index].ids = out.ids->data() + words[index].tokens.begin;
    }
    merge(symbols, out);
    for (size_t index = 0; index < words.size(); ++index) {
      words[index].tokens.end = words[index].tokens.begin + symbols[index].count;
    }
  }

 private:
  // The caller points them to their ids, which may yet move.
  Symbols push_symbols(std::string_view word, bool is_part, Output& out) const {
    const size_t first = out.ids->size();
    if (const uint32_t id = treats_parts_apart && !is_part ? index_.find(word) : kNoId;
        id != kNoId) {
      out.push(id, 0, word.size());
    } else if (reads_bytes) {
      push_bytes(word, out);
    } else {
      push_chars(word, out);
    }
    const auto count = static_cast<uint32_t>(out.ids->size() - first);
    return {nullptr, count, reads_bytes && count == word.size() ? word.data() : nullptr};
  }

  void merge(std::span<Symbols> words, Output& out) const {
    tuples_ ? merge_words(*tuples_, words, dropout_, out)
            : merge_words(merges_, words, dropout_, out);
  }

  // A token with a character that spells no byte stands for itself, and is never found in text.
  void read_texts(Tables& tables) {
    Buffer<uint32_t> offsets(1, 0);
    Buffer<Kind> kinds;
    const auto bytes = tables.get([&] {
      Buffer<char> all;
      for (uint32_t id = 0; id < tokens.size(); ++id) {
        const char* end = unspell(tokens[id], all.room_for(tokens[id].size() + 1));
        end ? all.set_end(end) : all.append(tokens[id]);
        offsets.push(static_cast<uint32_t>(all.size()));
        kinds.push(end || !tokens.has(id) ? tokens.kinds()[id] : Kind::kControl);
      }
      all.push_copies(Vocabulary::kPadding, 0);
      return all;
    });
    texts = Vocabulary{bytes_of(bytes), tables.get([&] { return std::move(offsets); }),
                       tables.get([&] { return std::move(kinds); })};
    require(texts.size() == tokens.size(), "the tokens and their bytes differ in number");
  }

  template <typename Table>
  void rank_byte_pairs(Table& table) {
    for (const uint32_t right : byte_ids_) {
      for (const uint32_t left : byte_ids_) {
        const bool has_both = left != kNoId && right != kNoId;
        byte_pair_ranks_.push(has_both ? table.ranks.rank(left, right) : PairRanks::kNoRank);
      }
    }
    table.byte_pair_ranks = byte_pair_ranks_.data();
  }

  // Each character must give symbols that are its own text, or that nothing merges.
  bool can_cut(std::span<const Merge> listed) const {
    if (reads_bytes) {
      return !is_random;
    }
    std::vector<bool> is_stand_in(tokens.size());
    size_t stand_ins = 0;
    for (const uint32_t id : fallback_) {
      if (id != kNoId) {
        is_stand_in[id] = true;
        ++stand_ins;
      }
    }
    if (stand_ins < 256) {
      if (unknown_ == kNoId || fuses_unknown_ || stand_ins > 0) {
        return false;
      }
      is_stand_in[unknown_] = true;
    }
    const auto merges_one = [&](Merge m) {
      return (m.left != kNoId && is_stand_in[m.left]) || is_stand_in[m.right];
    };
    return !is_random && prefix_.empty() && suffix_.empty() &&
           std::ranges::none_of(listed, merges_one);
  }

  void push_bytes(std::string_view word, Output& out) const {
    uint32_t* end = out.ids->room_for(word.size());
    for (const uint8_t byte : word) {
      *end = byte_ids_[byte];
      end += *end != kNoId;
    }
    out.ids->set_end(end);
    if (out.spans != nullptr) {
      push_byte_spans(word, *out.spans);
    }
  }

  // `tokenizers` adds up the sizes of the kept bytes as they are spelled, in one byte or two. So a
  // dropped byte moves the later ones to the left.
  void push_byte_spans(std::string_view word, Buffer<Span>& spans) const {
    const auto width = [](char byte) -> size_t { return spelling_of_byte(byte) < 0x80 ? 1 : 2; };
    size_t position = 0;
    size_t inside = 0;
    for (const char byte : word) {
      if (byte_ids_[static_cast<uint8_t>(byte)] != kNoId) {
        const size_t begin = position;
        for (inside += width(byte); inside > 0 && inside >= width(word[position]); ++position) {
          inside -= width(word[position]);
        }
        spans.push(span_of(begin, position + (inside > 0)));
      }
    }
  }

  // Spans add up as in `tokenizers`, which leaves a dropped character out of the sum.
  void push_chars(std::string_view word, Output& out) const {
    size_t spanned = 0;
    const auto push = [&](uint32_t id, size_t size) {
      out.push(id, std::min(spanned, word.size() - 1), std::min(spanned + size, word.size()));
      spanned += size;
    };
    size_t unknown_size = 0;
    const auto flush_unknown = [&] {
      if (unknown_size > 0) {
        push(needed(unknown_), std::exchange(unknown_size, 0));
      }
    };
    std::string affixed;
    for (size_t position = 0, size; position < word.size(); position += size) {
      const std::string_view rest = word.substr(position);
      const Trie::Match frozen = has_frozen_ ? frozen_.longest(rest) : Trie::Match{};
      size = frozen.size > 0 ? frozen.size : char_at(rest, 0).size;
      std::string_view symbol = rest.substr(0, size);
      if (!prefix_.empty() || !suffix_.empty()) {
        affixed.assign(position > 0 ? prefix_ : "").append(symbol);
        symbol = affixed.append(size == rest.size() ? suffix_ : "");
      }
      const uint8_t lead = symbol[0];
      if (const uint32_t id = symbol.size() == 1 ? byte_ids_[lead] : index_.find(symbol);
          id != kNoId) {
        flush_unknown();
        push(id, size);
      } else if (has_byte_tokens(fallback_, symbol)) {
        for (const uint8_t byte : symbol) {
          push(fallback_[byte], 1);
        }
      } else if (wants_unknown_) {
        if (!fuses_unknown_) {
          flush_unknown();
        }
        unknown_size += size;
      }
    }
    flush_unknown();
  }

  MergeTable merges_;
  // It takes the place of `merges_` if any merge has more than two parts.
  std::optional<TupleTable> tuples_;
  Buffer<uint32_t> byte_pair_ranks_;
  TokenIndex index_;
  std::array<uint32_t, 256> byte_ids_;
  // SentencePiece's user-defined symbols, which stay whole and merge with nothing.
  Trie frozen_;
  bool has_frozen_;
  // Without it, a character that has no token is dropped.
  bool wants_unknown_;
  uint32_t unknown_;
  bool fuses_unknown_;
  std::span<const uint32_t> fallback_;
  std::string_view prefix_;
  std::string_view suffix_;
  double dropout_;
};

}  // namespace

std::unique_ptr<Model> read_bpe(FieldReader& fields, Tables& tables) {
  return std::make_unique<Bpe>(fields, tables);
}

}  // namespace spoke::core
