#include "added_tokens.hpp"

#include "model/vocabulary.hpp"
#include "unicode/characters.hpp"

namespace spoke::core {
namespace {

bool touches_word(std::string_view text, size_t begin, size_t end) {
  return (begin > 0 && char_before(text, begin).is(kWordCharacter)) ||
         (end < text.size() && char_at(text, end).is(kWordCharacter));
}

}  // namespace

std::vector<AddedToken> read_added_tokens(std::string_view row) {
  std::vector<AddedToken> tokens;
  for (FieldReader fields(row); !fields.at_end();) {
    tokens.push_back({fields.bytes(), fields.id(), fields.number()});
    require(tokens.back().id < kIdLimit, "the id of an added token is too large");
  }
  std::ranges::sort(tokens, {}, &AddedToken::id);
  return tokens;
}

TokenMatcher::TokenMatcher(std::span<const AddedToken> tokens, bool normalized) : tokens_(tokens) {
  std::vector<Trie::Entry> entries;
  FirstBytes::Set bytes = {};
  bool is_needed = false;
  for (uint32_t index = 0; index < tokens.size(); ++index) {
    const AddedToken& token = tokens[index];
    if (!token.content.empty() && normalized == ((token.flags & AddedToken::kNormalized) != 0)) {
      entries.push_back({token.content, index});
      is_needed |= !(token.flags & AddedToken::kPassedOver);
      bytes[static_cast<uint8_t>(token.content[0])] = true;
    }
  }
  first_bytes_ = FirstBytes(bytes);
  if (std::ranges::count(bytes, true) == 1) {
    only_first_byte_ = entries[0].key[0];
  }
  if (is_needed) {
    nodes_ = Trie::build(std::move(entries));
    trie_ = Trie(nodes_, tokens.size());
  }
}

void TokenMatcher::segment(std::string_view text, Buffer<Segment>& segments) const {
  const auto emit = [&](size_t begin, size_t end, uint32_t id) {
    if (begin < end) {
      segments.push({begin, end, id});
    }
  };
  const auto next_candidate = [&](size_t from) {
    return only_first_byte_ ? text.find(*only_first_byte_, from) : first_bytes_.next(text, from);
  };
  segments.clear();
  size_t emitted = 0;
  size_t stripped = 0;
  size_t position = 0;
  while (!nodes_.empty() && (position = next_candidate(position)) < text.size()) {
    const Trie::Match match = trie_.longest(text.substr(position));
    if (match.size == 0) {
      ++position;
      continue;
    }
    const AddedToken& token = tokens_[match.id];
    size_t begin = position;
    size_t end = begin + match.size;
    // As in tokenizers, the search goes on from here even if the match is refused or widened.
    position = end;
    if (token.flags & AddedToken::kPassedOver ||
        (token.flags & AddedToken::kSingleWord && touches_word(text, begin, end))) {
      continue;
    }
    if (token.flags & AddedToken::kStripsLeft) {
      const size_t gap = std::max(begin, emitted) - emitted;
      begin = emitted + skip_whitespace_backwards(text.substr(emitted, gap), gap);
    }
    if (token.flags & AddedToken::kStripsRight) {
      // A token that is itself whitespace would otherwise scan the same run once per match.
      end = stripped = skip_whitespace(text, std::max(end, stripped));
    }
    emit(emitted, begin, kNoId);
    emit(begin, end, token.id);
    emitted = end;
  }
  emit(emitted, text.size(), kNoId);
}

}  // namespace spoke::core
