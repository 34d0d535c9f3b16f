#include "decoder.hpp"

#include <charconv>
#include <optional>
#include <string>

#include "text/matcher.hpp"

namespace spoke::core {
namespace {

using DecoderStep = std::function<void(const TokenList&, TokenList&, bool)>;

constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
constexpr std::string_view kSpaceSymbol = "\xE2\x96\x81";

// `write(token, index, count, out)` writes the new form of one token.
template <typename Write>
DecoderStep each_token(Write write) {
  return [write](const TokenList& tokens, TokenList& out, bool) {
    for (size_t index = 0; index < tokens.size(); ++index) {
      write(tokens[index], index, tokens.size(), out);
      out.close();
    }
  };
}

// An empty `old` is found before each character, and at the end.
template <typename Write>
void replace_all(std::string_view text, std::string_view old, std::string_view with, Write write) {
  size_t position = 0;
  for (; old.empty() && position < text.size(); position += char_at(text, position).size) {
    write(with);
    write(text.substr(position, char_at(text, position).size));
  }
  for (size_t at; !old.empty() && (at = find_literal(text, old, position)) != text.npos;) {
    write(text.substr(position, at - position));
    write(with);
    position = at + old.size();
  }
  write(old.empty() ? with : text.substr(position));
}

void write_replaced(std::string_view text, std::string_view old, std::string_view with,
                    TokenList& out) {
  replace_all(text, old, with, [&](std::string_view part) { out.write(part); });
}

std::string replaced(std::string_view text, std::string_view old, std::string_view with) {
  std::string result;
  replace_all(text, old, with, [&](std::string_view part) { result += part; });
  return result;
}

// Takes the space out before English punctuation and contractions.
std::string cleaned_up(std::string text) {
  static constexpr std::pair<std::string_view, std::string_view> kChanges[] = {
      {" .", "."},   {" ?", "?"},     {" !", "!"},    {" ,", ","},
      {" ' ", "'"},  {" n't", "n't"}, {" 'm", "'m"},  {" do not", " don't"},
      {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"}};
  for (const auto& [old, with] : kChanges) {
    if (find_literal(text, old, 0) != text.npos) {
      text = replaced(text, old, with);
    }
  }
  return text;
}

bool may_need_cleanup(std::string_view token) {
  for (size_t at = 0; (at = find_literal(token, " ", at)) != token.npos && ++at < token.size();) {
    if (token[at] < 'A' || token.substr(at).starts_with("n'") ||
        token.substr(at).starts_with("do ")) {
      return true;
    }
  }
  return false;
}

std::optional<char> byte_of_token(std::string_view token) {
  uint8_t byte;
  if (token.size() == 6 && token.starts_with("<0x") && token[5] == '>' &&
      std::from_chars(&token[3], &token[5], byte, 16).ptr == &token[5]) {
    return static_cast<char>(byte);
  }
  return std::nullopt;
}

// Moves `index` over the byte tokens that stand there, and returns their bytes.
std::string take_bytes(const TokenList& tokens, size_t& index) {
  std::string bytes;
  for (std::optional<char> byte; index < tokens.size() && (byte = byte_of_token(tokens[index]));
       ++index) {
    bytes += *byte;
  }
  return bytes;
}

// Each byte that is no part of a character becomes U+FFFD.
std::string mended(std::string_view bytes) {
  std::string result;
  while (!bytes.empty()) {
    const size_t size = valid_char_size(bytes);
    result += size > 0 ? bytes.substr(0, size) : kReplacement;
    bytes.remove_prefix(std::max<size_t>(size, 1));
  }
  return result;
}

void fuse(const TokenList& tokens, TokenList& out, bool) {
  out.bytes.append(tokens.bytes);
  out.close();
}

void unspell_bytes(const TokenList& tokens, TokenList& out, bool) {
  for (size_t index = 0; index < tokens.size(); ++index) {
    const char* end = unspell(tokens[index], out.bytes.room_for(tokens[index].size() + 1));
    end ? out.bytes.set_end(end) : out.write(tokens[index]);
  }
  out.close();
}

void byte_fallback(const TokenList& tokens, TokenList& out, bool raw) {
  for (size_t index = 0; index < tokens.size();) {
    const std::string bytes = take_bytes(tokens, index);
    if (bytes.empty() || raw || mended(bytes) == bytes) {
      out.write(bytes.empty() ? tokens[index++] : bytes);
      out.close();
      continue;
    }
    for (size_t count = 0; count < bytes.size(); ++count) {
      out.write(kReplacement);
      out.close();
    }
  }
}

DecoderStep word_piece_decoder(FieldReader& fields) {
  const std::string_view prefix = fields.bytes();
  return each_token([prefix, cleans_up = fields.flag()](std::string_view token, size_t index,
                                                        size_t, TokenList& out) {
    const size_t begin = out.bytes.size();
    const bool continues = index > 0 && token.starts_with(prefix);
    out.write(index > 0 && !continues ? " " : "");
    out.write(token.substr(continues ? prefix.size() : 0));
    if (const auto written = view(out.bytes).substr(begin);
        cleans_up && may_need_cleanup(written)) {
      const std::string clean = cleaned_up(std::string(written));
      out.bytes.set_end(out.bytes.data() + begin);
      out.write(clean);
    }
  });
}

DecoderStep metaspace_decoder(FieldReader& fields) {
  const std::string_view symbol = fields.bytes();
  return each_token([symbol, drops_first = fields.flag()](std::string_view token, size_t index,
                                                          size_t, TokenList& out) {
    const bool drops = drops_first && index == 0 && token.starts_with(symbol);
    write_replaced(token.substr(drops ? symbol.size() : 0), symbol, " ", out);
  });
}

DecoderStep suffix_decoder(FieldReader& fields) {
  return each_token([suffix = fields.bytes()](std::string_view token, size_t index, size_t count,
                                              TokenList& out) {
    write_replaced(token, suffix, index + 1 < count ? " " : "", out);
  });
}

DecoderStep strip_decoder(FieldReader& fields) {
  const std::string_view content = fields.bytes();
  const uint64_t left = fields.number();
  require(!content.empty(), "there is nothing to strip");
  return each_token([content, left, right = fields.number()](std::string_view token, size_t, size_t,
                                                             TokenList& out) {
    for (uint64_t count = 0; count < left && token.starts_with(content); ++count) {
      token.remove_prefix(content.size());
    }
    for (uint64_t count = 0; count < right && token.ends_with(content); ++count) {
      token.remove_suffix(content.size());
    }
    out.bytes.append(token);
  });
}

DecoderStep ctc_decoder(FieldReader& fields) {
  const std::string_view pad = fields.bytes();
  const std::string_view delimiter = fields.bytes();
  return
      [pad, delimiter, cleans_up = fields.flag()](const TokenList& tokens, TokenList& out, bool) {
        for (size_t index = 0; index < tokens.size(); ++index) {
          std::string token = replaced(tokens[index], pad, "");
          token = cleans_up ? replaced(cleaned_up(token), delimiter, " ") : token;
          if (!token.empty() && (index == 0 || tokens[index] != tokens[index - 1])) {
            out.write(token);
            out.close();
          }
        }
      };
}

DecoderStep replace_decoder(FieldReader& fields, const Hooks* hooks) {
  const std::string_view content = fields.bytes();
  return [content, matcher = read_matcher(fields, hooks)](const TokenList& tokens, TokenList& out,
                                                          bool) {
    Buffer<Span> matches;
    for (size_t index = 0; index < tokens.size(); ++index) {
      matches.clear();
      if (!tokens[index].empty()) {
        matcher.find(tokens[index], matches);
      }
      size_t position = 0;
      for (const Span match : matches) {
        out.write(tokens[index].substr(position, match.begin - position));
        out.write(content);
        position = match.end;
      }
      out.write(tokens[index].substr(position));
      out.close();
    }
  };
}

DecoderStep sentencepiece_decoder(FieldReader& fields) {
  const std::string_view unknown = fields.bytes();
  const std::string_view surface = fields.bytes();
  const bool has_bytes = fields.flag();
  const bool drops_first = fields.flag();
  return [=, drops_all_first = fields.flag()](const TokenList& tokens, TokenList& out, bool raw) {
    bool drops = drops_first;
    for (size_t index = 0; index < tokens.size();) {
      if (has_bytes && byte_of_token(tokens[index])) {
        const std::string bytes = take_bytes(tokens, index);
        out.write(raw ? bytes : mended(bytes));
        continue;
      }
      std::string_view token = tokens[index++];
      if (drops && out.bytes.empty() && token.starts_with(kSpaceSymbol)) {
        token.remove_prefix(kSpaceSymbol.size());
        drops = drops_all_first;
      }
      write_replaced(token == unknown ? surface : token, kSpaceSymbol, " ", out);
    }
    out.close();
  };
}

DecoderStep read_decoder_step(FieldReader& fields, const Hooks* hooks) {
  static constexpr std::pair<std::string_view, DecoderStep (*)(FieldReader&)> kMakers[] = {
      {"ctc", ctc_decoder},
      {"metaspace", metaspace_decoder},
      {"sentencepiece", sentencepiece_decoder},
      {"strip", strip_decoder},
      {"suffix", suffix_decoder},
      {"word piece", word_piece_decoder},
  };
  const std::string_view name = fields.bytes();
  for (const auto& [known, make] : kMakers) {
    if (name == known) {
      return make(fields);
    }
  }
  if (name == "replace") {
    return replace_decoder(fields, hooks);
  }
  if (name == "hook") {
    return [hooks, hook = read_hook(fields, hooks)](const TokenList& tokens, TokenList& out, bool) {
      hooks->decode(hook, tokens, out);
    };
  }
  if (name == "spaces") {
    return each_token([](std::string_view token, size_t index, size_t, TokenList& out) {
      out.write(index > 0 ? " " : "");
      out.write(token);
    });
  }
  require(name == "fuse" || name == "bytes" || name == "byte fallback", "a decoder is unknown");
  return name == "fuse" ? fuse : name == "bytes" ? unspell_bytes : byte_fallback;
}

}  // namespace

Decoder::Decoder(std::string_view program, const Hooks* hooks) {
  for (FieldReader fields(program); !fields.at_end();) {
    steps_.push_back(read_decoder_step(fields, hooks));
  }
}

Buffer<char> Decoder::run(TokenList tokens, bool raw) const {
  TokenList out;
  for (const DecoderStep& step : steps_) {
    out.bytes.clear();
    out.ends.clear();
    out.bytes.room_for(tokens.bytes.size() + tokens.size());
    out.ends.room_for(tokens.size());
    step(tokens, out, raw);
    std::swap(tokens, out);
  }
  return std::move(tokens.bytes);
}

}  // namespace spoke::core
