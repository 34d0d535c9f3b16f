// What a step that splits or replaces looks for.
#pragma once

#include "first_bytes.hpp"
#include "text/hooks.hpp"

namespace spoke::core {

class PatternTable;

struct Matcher {
  // Appends the matches in a text, in order.
  std::function<void(std::string_view, Buffer<Span>&)> find;
  FirstBytes first_bytes = FirstBytes::any();
  // If that is what it runs.
  std::shared_ptr<const PatternTable> table = nullptr;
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
