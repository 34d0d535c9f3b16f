// SentencePiece's own normalizer: the longest rule at each position, and its handling of spaces.
#include "text/charsmap.hpp"
#include "text/steps.hpp"
#include "trie.hpp"

namespace spoke::core {
namespace {

class SentencePieceNormalizer {
 public:
  explicit SentencePieceNormalizer(FieldReader& fields)
      : rules_(fields.bytes()),
        space_(fields.bytes()),
        adds_before_(fields.flag()),
        adds_after_(fields.flag()),
        squeezes_(fields.flag()) {
    require(!space_.empty(), "the symbol for a space is empty");
    std::vector<Trie::Entry> entries;
    for (FieldReader symbols(fields.bytes()); !symbols.at_end();) {
      entries.push_back({symbols.bytes(), 0});
      require(!entries.back().key.empty(), "a user-defined symbol is empty");
      rules_.set_not_plain(entries.back().key[0]);
    }
    is_simple_ = rules_.is_empty() && !squeezes_ && !adds_after_ && space_.size() <= 4;
    rules_.set_not_plain(' ');
    symbol_nodes_ = Trie::build(std::move(entries));
    symbols_ = Trie(symbol_nodes_, 1);
  }

  void normalize(Text& text, Rewriter& out) const {
    const std::string_view in = out.text;
    const size_t mark = out.written();
    size_t position = 0;
    bool after_space = squeezes_ && !text.continues;
    while (after_space && position < in.size() && next_rule(in, position).replacement == " ") {
      position += next_rule(in, position).size;
    }
    if (position == in.size()) {
      return;
    }
    if (adds_before_ && !text.continues) {
      out.put(space_, out.origin(position));
    }
    if (is_simple_ && !text.tracked) {
      return escape_spaces(in, text.new_bytes);
    }
    while (position < in.size()) {
      if (const size_t end = rules_.skip_plain(in, position); end > position) {
        out.copy(position, end);
        after_space = false;
        position = end;
      }
      if (position == in.size()) {
        break;
      }
      const Charsmap::Rule rule = next_rule(in, position);
      write(out, rule.replacement, out.origin(position), after_space);
      position += rule.size;
    }
    finish(text, out, mark);
  }

 private:
  // Where the spaces fall cannot be predicted, so it has no branch on that.
  void escape_spaces(std::string_view in, Buffer<char>& out) const {
    uint32_t symbol = 0;
    std::memcpy(&symbol, space_.data(), space_.size());
    const size_t extra = space_.size() - 1;
    char* end = out.room_for(in.size() * space_.size() + sizeof symbol);
    for (const uint8_t byte : in) {
      const uint32_t is_space = -uint32_t{byte == ' '};
      const uint32_t bytes = byte ^ ((symbol ^ ' ') & is_space);
      std::memcpy(end, &bytes, sizeof bytes);
      end += 1 + (extra & is_space);
    }
    out.set_end(end);
  }

  // User-defined symbols stay as they are.
  Charsmap::Rule next_rule(std::string_view in, size_t position) const {
    in.remove_prefix(position);
    size_t size = symbols_.longest(in).size;
    if (size == 0) {
      if (const Charsmap::Rule rule = rules_.find(in, true); rule.size > 0) {
        return rule;
      }
      size = char_at(in, 0).size;
    }
    return {size, {in.data(), size}};
  }

  void write(Rewriter& out, std::string_view bytes, Span origin, bool& after_space) const {
    while (after_space && bytes.starts_with(' ')) {
      bytes.remove_prefix(1);
    }
    for (const char& byte : bytes) {
      out.put(byte == ' ' ? space_ : std::string_view(&byte, 1), origin);
      after_space = squeezes_ && byte == ' ';
    }
  }

  // Each byte's origin reaches to where the next one's begins.
  void finish(Text& text, Rewriter& out, size_t mark) const {
    uint32_t end = out.origin(out.text.size() - 1).end;
    while (squeezes_ && view(text.new_bytes).substr(mark).ends_with(space_)) {
      text.new_bytes.set_end(text.new_bytes.end() - space_.size());
      if (text.tracked) {
        text.new_origins.set_end(text.new_origins.end() - space_.size());
        end = text.new_origins.end()->begin;
      }
    }
    if (adds_after_) {
      out.put(space_, {end, end});
    }
    for (size_t index = text.new_origins.size(); text.tracked && index-- > mark;) {
      text.new_origins[index].end = std::exchange(end, text.new_origins[index].begin);
    }
  }

  Charsmap rules_;
  std::string_view space_;
  bool adds_before_;
  bool adds_after_;
  bool squeezes_;
  // Spaces change, and nothing else does, as in Llama 2 and Mistral.
  bool is_simple_;
  Buffer<Trie::Node> symbol_nodes_;
  Trie symbols_;
};

}  // namespace

Step sentencepiece_step(FieldReader& fields) {
  return [normalizer = std::make_shared<SentencePieceNormalizer>(fields)](Text& text) {
    rewrite(text, [&](Rewriter& out) { normalizer->normalize(text, out); });
  };
}

}  // namespace spoke::core
