// The steps that change each character without regard to its neighbours.
#include "text/steps.hpp"

namespace spoke::core {
namespace {

// Calls `replace(out, character, origin)` for the characters that `find_property` finds.
template <typename Replace>
void replace_chars(Text& text, uint16_t properties, Replace replace) {
  rewrite(text, [&](Rewriter& out) {
    for (size_t position = 0; position < out.text.size();) {
      const size_t found = find_property(out.text, position, properties);
      if (found > position) {
        out.copy(position, found);
      }
      if (found == out.text.size()) {
        break;
      }
      const Char character = char_at(out.text, found);
      replace(out, character, found);
      position = found + character.size;
    }
  });
}

// The text is padded.
size_t skip_ascii(std::string_view text, size_t position) {
  while (position < text.size() && is_ascii(text[position])) {
    position += std::countr_zero(load<uint64_t>(&text[position]) & 0x8080808080808080) / 8;
  }
  return position;
}

template <typename Map>
void map_bytes(Text& text, Map map) {
  std::transform(text.bytes.begin(), text.bytes.end(), text.bytes.begin(), map);
}

template <uint16_t kRemoved>
void remove_chars(Text& text) {
  replace_chars(text, kRemoved, [](Rewriter&, Char, size_t) {});
}

void lowercase(Text& text) {
  map_bytes(text, [](char byte) -> char { return byte >= 'A' && byte <= 'Z' ? byte + 32 : byte; });
  replace_chars(text, kHasLowercase, [](Rewriter& out, Char character, size_t position) {
    for (const uint32_t code : lowercase_of(character.code)) {
      out.put(Utf8(code).view(), out.origin(position));
    }
  });
}

void clean(Text& text) {
  map_bytes(text, [](char byte) -> char {
    return ((byte == '\t') | (byte == '\n') | (byte == '\r')) ? ' ' : byte;
  });
  replace_chars(text, kControl | kWhitespace, [](Rewriter& out, Char character, size_t position) {
    out.put(character.is(kControl) ? "" : " ", out.origin(position));
  });
}

void pad_chinese(Text& text) {
  rewrite(text, [](Rewriter& out) {
    const std::string_view in = out.text;
    for (size_t position = 0; position < in.size();) {
      const size_t begin = std::exchange(position, std::min(skip_ascii(in, position), in.size()));
      out.copy(begin, position);
      while (position < in.size() && !is_ascii(in[position])) {
        const Char next = char_at(in, position);
        out.copy_between_spaces(position, next.size, next.is(kChinese));
        position += next.size;
      }
    }
  });
}

void clean_for_nmt(Text& text) {
  replace_chars(text, kChangedByNmt, [](Rewriter& out, Char character, size_t position) {
    const bool is_space = character.code > 0xFF || character.is(kWhitespace);
    out.put(is_space && character.code != '\v' ? " " : "", out.origin(position));
  });
}

void spell_bytes(Text& text) {
  rewrite(text, [](Rewriter& out) {
    for (size_t position = 0; position < out.text.size(); ++position) {
      out.put(Utf8(spelling_of_byte(out.text[position])).view(), out.origin(position));
    }
  });
}

}  // namespace

Step character_step(std::string_view name) {
  static constexpr std::pair<std::string_view, void (*)(Text&)> kSteps[] = {
      {"clean", clean},
      {"lowercase", lowercase},
      {"nmt", clean_for_nmt},
      {"pad chinese", pad_chinese},
      {"remove accents", remove_chars<kAccent>},
      {"remove nonspacing", remove_chars<kNonspacing>},
      {"spell bytes", spell_bytes},
  };
  for (const auto& [known, step] : kSteps) {
    if (name == known) {
      return step;
    }
  }
  return nullptr;
}

}  // namespace spoke::core
