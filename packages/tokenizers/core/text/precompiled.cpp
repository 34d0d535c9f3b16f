// The rules of a charsmap as `tokenizers` applies them: to a short grapheme as a whole, by the
// shortest rule that starts it, and else to each character.
#include "text/charsmap.hpp"
#include "text/steps.hpp"
#include "unicode/graphemes.hpp"

namespace spoke::core {
namespace {

constexpr size_t kLongestWholeGrapheme = 5;

class GraphemeRules {
 public:
  GraphemeRules(const Charsmap& rules, Text& text, Rewriter& out)
      : rules_(rules), text_(text), out_(out) {}

  void apply() {
    const std::string_view in = out_.text;
    const size_t mark = out_.written();
    text_.changes.clear();
    for (size_t position = 0; (position = rules_.skip_plain(in, position)) < in.size();) {
      const size_t end = grapheme_end(in, position);
      const bool is_short = end - position <= kLongestWholeGrapheme;
      const bool is_single = position + char_at(in, position).size == end;
      if (!(is_short && replace(position, end)) && !is_single) {
        while (position < end) {
          const size_t next = std::min(end, position + char_at(in, position).size);
          replace(position, next);
          position = next;
        }
      }
      position = end;
    }
    const bool is_changed = copied_ > 0;
    keep_until(in.size());
    if (text_.tracked && is_changed) {
      out_.realign(mark, 0);
    }
  }

 private:
  void keep_until(size_t end) {
    out_.copy(copied_, end);
    if (text_.tracked) {
      text_.changes.push_copies(count_chars(out_.text.substr(copied_, end - copied_)), 0);
    }
  }

  bool replace(size_t begin, size_t end) {
    const std::string_view old = {out_.text.data() + begin, end - begin};
    const Charsmap::Rule rule = rules_.find(old, false);
    if (rule.size == 0) {
      return false;
    }
    keep_until(begin);
    copied_ = end;
    out_.put(rule.replacement, {});
    if (text_.tracked) {
      const size_t before = count_chars(old);
      const size_t after = count_chars(rule.replacement);
      text_.changes.push_copies(std::min(before, after), 0);
      if (after > before) {
        text_.changes.push_copies(after - before, 1);
      } else if (!text_.changes.empty()) {
        text_.changes.back() -= static_cast<int32_t>(before - after);
      }
    }
    return true;
  }

  const Charsmap& rules_;
  Text& text_;
  Rewriter& out_;
  size_t copied_ = 0;
};

}  // namespace

Step precompiled_step(FieldReader& fields) {
  return [rules = Charsmap(fields.bytes())](Text& text) {
    rewrite(text, [&](Rewriter& out) { GraphemeRules(rules, text, out).apply(); });
  };
}

}  // namespace spoke::core
