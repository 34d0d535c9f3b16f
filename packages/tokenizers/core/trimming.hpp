// Takes the spaces at the ends of byte-level tokens out of their offsets.
#pragma once

#include "tokenizer.hpp"

namespace spoke::core {

// If the token `is_prefixed`, one space that starts it was added, and has no width.
inline Span trimmed(Span span, std::string_view token, bool is_prefixed) {
  const auto is_space = [](Char each) {
    return each.code == spelling_of_byte(' ') || each.is(kWhitespace);
  };
  uint32_t leading = 0;
  uint32_t trailing = 0;
  for (size_t at = 0; at < token.size() && is_space(char_at(token, at)); ++leading) {
    at += char_at(token, at).size;
  }
  for (size_t at = token.size(); at > 0 && is_space(char_before(token, at)); ++trailing) {
    at -= char_before(token, at).size;
  }
  if (leading != 1 || !is_prefixed) {
    span.begin = std::min(span.begin + leading, span.end);
  }
  return {span.begin, span.end >= trailing ? std::max(span.end - trailing, span.begin) : span.end};
}

// `first` is the first token that truncation has kept.
inline void trim_offsets(const Vocabulary& tokens, size_t first, bool adds_prefix,
                         Analysis& found) {
  auto surface = found.surfaces.begin();
  auto padded = found.padded.begin();
  for (size_t index = 0; index < found.ids.size(); ++index) {
    const bool has_surface = surface != found.surfaces.end() && surface->index == index;
    const bool is_padded = padded != found.padded.end() && *padded == index;
    Span& span = found.offsets[index];
    span = trimmed(span, has_surface ? surface->text : tokens[found.ids[index]],
                   is_padded || (adds_prefix && (index == first || span.begin == 0)));
    surface += has_surface;
    padded += is_padded;
  }
}

}  // namespace spoke::core
