#include "text/matcher.hpp"

#include "text/pattern_table.hpp"

namespace spoke::core {
namespace {

Matcher literal_matcher(std::string_view literal) {
  require(!literal.empty(), "a pattern is empty");
  return {[literal](std::string_view text, Buffer<Span>& matches) {
    for (size_t at = 0; (at = find_literal(text, literal, at)) != text.npos; at += literal.size()) {
      matches.push(span_of(at, at + literal.size()));
    }
  }};
}

Matcher property_matcher(uint16_t property) {
  FirstBytes::Set bytes;
  for (uint32_t byte = 0; byte < bytes.size(); ++byte) {
    bytes[byte] = byte < 0x80 ? (kProperties[byte] & property) != 0 : byte >= 0xC0;
  }
  const FirstBytes first(bytes);
  const auto find = [property, first](std::string_view text, Buffer<Span>& matches) {
    for (size_t position = 0; (position = first.next(text, position)) < text.size();) {
      const Char next = char_at(text, position);
      if (next.is(property)) {
        matches.push(span_of(position, position + next.size));
      }
      position += next.size;
    }
  };
  return {find, first};
}

Matcher table_matcher(std::string_view row) {
  const auto table = std::make_shared<const PatternTable>(row);
  return {[table](std::string_view text, Buffer<Span>& matches) { table->find(text, matches); },
          table->first_bytes, table};
}

// The pattern " {2,}".
void match_spaces(std::string_view text, Buffer<Span>& matches) {
  for (size_t at = 0; (at = find_literal(text, "  ", at)) != text.npos; at = matches.back().end) {
    matches.push(span_of(at, std::min(text.find_first_not_of(' ', at), text.size())));
  }
}

// The pattern \w+|[^\w\s]+.
void match_words(std::string_view text, Buffer<Span>& matches) {
  uint16_t previous = kWhitespace;
  for (size_t position = 0; position < text.size();) {
    const Char next = char_at(text, position);
    const uint16_t kind = kProperties[next.code] & (kWordCharacter | kWhitespace);
    if (kind != kWhitespace) {
      if (kind != previous) {
        matches.push(span_of(position, position));
      }
      matches.back().end += next.size;
    }
    previous = kind;
    position += next.size;
  }
}

// A character of no script joins the run before it, and is in none at the start.
void match_scripts(std::string_view text, Buffer<Span>& matches) {
  uint16_t previous = 0;
  for (size_t position = 0; position < text.size();) {
    const Char next = char_at(text, position);
    if (const uint16_t script = kScripts[next.code]; script != 0 && script != previous) {
      matches.push(span_of(position, position));
      previous = script;
    }
    if (previous != 0) {
      matches.back().end += next.size;
    }
    position += next.size;
  }
}

Matcher length_matcher(size_t length) {
  require(length > 0, "a length is 0");
  return {[length](std::string_view text, Buffer<Span>& matches) {
    for (size_t position = 0; position < text.size();) {
      const size_t begin = position;
      for (size_t count = 0; count < length && position < text.size(); ++count) {
        position += char_at(text, position).size;
      }
      matches.push(span_of(begin, position));
    }
  }};
}

}  // namespace

Matcher read_matcher(FieldReader& fields, const Hooks* hooks) {
  const std::string_view name = fields.bytes();
  if (name == "literal") {
    return literal_matcher(fields.bytes());
  }
  if (name == "punctuation" || name == "numeric") {
    return property_matcher(name == "numeric" ? kNumeric : kPunctuation);
  }
  if (name == "length") {
    return length_matcher(fields.number());
  }
  if (name == "table") {
    return table_matcher(fields.bytes());
  }
  if (name == "hook") {
    return {[hooks, hook = read_hook(fields, hooks)](std::string_view text, Buffer<Span>& matches) {
      hooks->find(hook, text, matches);
    }};
  }
  require(name == "spaces" || name == "words" || name == "scripts", "a pattern is unknown");
  return {name == "spaces" ? match_spaces : name == "words" ? match_words : match_scripts};
}

}  // namespace spoke::core
