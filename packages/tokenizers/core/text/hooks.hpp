// The steps that only the caller's language can do: patterns that have no table, and custom code.
#pragma once

#include "text/text.hpp"

namespace spoke::core {

struct TokenList;

class Hooks {
 public:
  virtual ~Hooks() = default;

  // Appends the matches of a pattern, in order.
  virtual void find(size_t hook, std::string_view text, Buffer<Span>& matches) const = 0;
  virtual void edit(size_t hook, Text& text) const = 0;
  virtual void decode(size_t hook, const TokenList& tokens, TokenList& out) const = 0;
};

// Reads the number of a hook, in a program that may have them.
inline size_t read_hook(FieldReader& fields, const Hooks* hooks) {
  require(hooks != nullptr, "its pattern needs backtracking, and only Python can run it");
  return fields.number();
}

}  // namespace spoke::core
