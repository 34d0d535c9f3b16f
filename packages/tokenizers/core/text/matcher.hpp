// What a step that splits or replaces looks for.
#pragma once

#include "text/hooks.hpp"

namespace spoke::core {

// Appends the matches in a text, in order.
using Matcher = std::function<void(std::string_view, Buffer<Span>&)>;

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
