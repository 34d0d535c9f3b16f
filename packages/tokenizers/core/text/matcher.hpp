// What a step that splits or replaces looks for.
#pragma once

#include "text/hooks.hpp"

namespace spoke::core {

// The bytes that a match can start with.
struct FirstBytes {
  static FirstBytes any() {
    FirstBytes all = {{}, true};
    all.has.fill(true);
    return all;
  }

  // Where the next match can start. It is past the end of the text if there is none.
  size_t next(std::string_view text, size_t position) const {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    while (position + 4 <= text.size() && !(has[bytes[position]] | has[bytes[position + 1]] |
                                            has[bytes[position + 2]] | has[bytes[position + 3]])) {
      position += 4;
    }
    while (position < text.size() && !has[bytes[position]]) {
      ++position;
    }
    return position + (position == text.size() && !matches_end);
  }

  std::array<uint8_t, 256> has = {};
  // An empty match can stand at the end of a text.
  bool matches_end = false;
};

struct Matcher {
  // Appends the matches in a text, in order.
  std::function<void(std::string_view, Buffer<Span>&)> find;
  FirstBytes first_bytes = FirstBytes::any();
};

Matcher read_matcher(FieldReader& fields, const Hooks* hooks);

// std::string_view::find calls memchr and memcmp, which are slow on a text as short as a word.
inline size_t find_literal(std::string_view text, std::string_view literal, size_t position) {
  for (; position + literal.size() <= text.size(); ++position) {
    if (text[position] == literal[0] && std::equal(literal.begin(), literal.end(), &text[position],
                                                   [](char a, char b) { return a == b; })) {
      return position;
    }
  }
  return text.npos;
}

}  // namespace spoke::core
