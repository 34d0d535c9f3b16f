// The Unigram model: a path through the lattice, with its runs of unknown text made one.
#include "model/lattice.hpp"

namespace spoke::core {
namespace {

class Unigram : public Model {
 public:
  Unigram(FieldReader& fields, Tables& tables) {
    texts = tokens = Vocabulary::read(fields);
    lattice_.scores = fields.array<double>();
    require(lattice_.scores.size() == tokens.size(),
            "the tokens and their scores differ in number");
    open_id = lattice_.unknown = read_optional_id(fields, tokens);
    lattice_.unknown_score = fields.real();
    lattice_.trie = Trie(tables.get([&] { return tokens.build_trie(); }), tokens.size());
    fallback_ = read_byte_ids(fields, tokens);
    as_sentencepiece_ = fields.flag();
    alpha_ = fields.real();
    best_ = fields.number();
    is_random = alpha_ != 0;
  }

  void tokenize(std::string_view word, Output& out) const override {
    using Arrival = Lattice::Arrival;
    static_assert(sizeof(Arrival) == 2 * sizeof(uint64_t));
    auto* arrivals = reinterpret_cast<Arrival*>(out.scratch.room_for(2 * (word.size() + 1)));
    if (is_random) {
      lattice_.draw(word, alpha_, best_, out, arrivals);
    } else {
      lattice_.find_best(word, as_sentencepiece_, arrivals);
    }
    // The path is known from its end, so its links are turned around.
    auto following = static_cast<uint32_t>(word.size());
    for (uint32_t end = following; end > 0;) {
      const uint32_t begin = std::exchange(arrivals[end].begin, following);
      following = std::exchange(end, begin);
    }
    for (uint32_t begin = 0, end = following; begin < word.size(); end = arrivals[end].begin) {
      if (arrivals[end].id != lattice_.unknown) {
        out.push(arrivals[end].id, begin, end);
      } else {
        while (end < word.size() && arrivals[arrivals[end].begin].id == lattice_.unknown) {
          end = arrivals[end].begin;
        }
        push_unknown(word.substr(begin, end - begin), begin, out);
      }
      begin = end;
    }
  }

 private:
  void push_unknown(std::string_view text, size_t begin, Output& out) const {
    const size_t end = begin + text.size();
    if (const Trie::Match match = lattice_.trie.longest(text);
        match.size == text.size() && !as_sentencepiece_) {
      out.push(match.id, begin, end);
    } else if (has_byte_tokens(fallback_, text)) {
      for (size_t at = begin; at < end; ++at) {
        const uint32_t id = fallback_[static_cast<uint8_t>(text[at - begin])];
        as_sentencepiece_ ? out.push(id, at, at + 1) : out.push(id, begin, end);
      }
    } else {
      out.push(needed(lattice_.unknown), begin, end);
    }
  }

  Lattice lattice_;
  std::span<const uint32_t> fallback_;
  bool as_sentencepiece_;
  double alpha_;
  size_t best_;
};

}  // namespace

std::unique_ptr<Model> read_unigram(FieldReader& fields, Tables& tables) {
  return std::make_unique<Unigram>(fields, tables);
}

}  // namespace spoke::core
