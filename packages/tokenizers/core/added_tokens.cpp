#include "added_tokens.hpp"

#include <algorithm>
#include <stdexcept>

#include "unicode.hpp"

namespace spoke::core {
namespace {

bool touches_word(std::string_view text, size_t begin, size_t end) {
  return (begin > 0 && last_char(text.substr(0, begin)).is_word_character()) ||
         (end < text.size() && first_char(text.substr(end)).is_word_character());
}

size_t strip_left(std::string_view text, size_t begin, size_t limit) {
  while (begin > limit) {
    const Char previous = last_char(text.substr(0, begin));
    if (!previous.is_whitespace()) {
      break;
    }
    begin -= previous.size;
  }
  return std::max(begin, limit);
}

size_t strip_right(std::string_view text, size_t end) {
  while (end < text.size()) {
    const Char next = first_char(text.substr(end));
    if (!next.is_whitespace()) {
      break;
    }
    end += next.size;
  }
  return end;
}

}  // namespace

TokenMatcher::TokenMatcher(std::vector<AddedToken> tokens) : tokens_(std::move(tokens)) {
  std::ranges::sort(tokens_, {}, &AddedToken::content);
  for (const AddedToken& token : tokens_) {
    is_first_byte_[static_cast<uint8_t>(token.content[0])] = true;
  }
}

void TokenMatcher::segment(std::string_view text, size_t offset,
                           std::vector<spoke_segment>& segments) const {
  const auto emit = [&](size_t begin, size_t end, uint32_t id) {
    if (begin < end) {
      segments.push_back({offset + begin, offset + end, id});
    }
  };
  size_t emitted = 0;
  size_t stripped = 0;
  size_t position = 0;
  while ((position = next_candidate(text, position)) < text.size()) {
    const AddedToken* token = longest_prefix(text.substr(position));
    if (token == nullptr) {
      ++position;
      continue;
    }
    size_t begin = position;
    size_t end = begin + token->content.size();
    // As in tokenizers, the search goes on from here even if the match is refused or widened.
    position = end;
    if ((token->flags & SPOKE_ADDED_SINGLE_WORD) && touches_word(text, begin, end)) {
      continue;
    }
    if (token->flags & SPOKE_ADDED_LSTRIP) {
      begin = strip_left(text, begin, emitted);
    }
    if (token->flags & SPOKE_ADDED_RSTRIP) {
      // A token that is itself whitespace would otherwise scan the same run once per match.
      stripped = strip_right(text, std::max(end, stripped));
      end = stripped;
    }
    emit(emitted, begin, SPOKE_NO_ID);
    emit(begin, end, token->id);
    emitted = end;
  }
  emit(emitted, text.size(), SPOKE_NO_ID);
}

size_t TokenMatcher::next_candidate(std::string_view text, size_t position) const {
  if (tokens_.empty()) {
    return text.size();
  }
  const char first_byte = tokens_.front().content[0];
  if (first_byte == tokens_.back().content[0]) {
    return text.find(first_byte, position);
  }
  while (position < text.size() && !is_first_byte_[static_cast<uint8_t>(text[position])]) {
    ++position;
  }
  return position;
}

const AddedToken* TokenMatcher::longest_prefix(std::string_view text) const {
  const AddedToken* longest = nullptr;
  std::span<const AddedToken> candidates = tokens_;
  for (size_t depth = 0; depth < text.size() && !candidates.empty(); ++depth) {
    const auto byte_at_depth = [depth](const AddedToken& token) {
      return depth < token.content.size() ? static_cast<uint8_t>(token.content[depth]) : -1;
    };
    const int byte = static_cast<uint8_t>(text[depth]);
    const auto matching = std::ranges::equal_range(candidates, byte, {}, byte_at_depth);
    candidates = {matching.begin(), matching.end()};
    if (!candidates.empty() && candidates.front().content.size() == depth + 1) {
      longest = &candidates.front();
    }
  }
  return longest;
}

AddedTokens::AddedTokens(std::span<const spoke_added_token> tokens) {
  std::vector<AddedToken> verbatim;
  std::vector<AddedToken> normalized;
  for (const spoke_added_token& token : tokens) {
    if (token.content.size == 0 || token.id >= SPOKE_ID_LIMIT) {
      throw std::invalid_argument("an added token needs some content and an id below " +
                                  std::to_string(SPOKE_ID_LIMIT));
    }
    by_id_.push_back({std::string(token.content.data, token.content.size),
                      std::string(token.decoded.data, token.decoded.size), token.id, token.flags});
    (token.flags & SPOKE_ADDED_NORMALIZED ? normalized : verbatim).push_back(by_id_.back());
  }
  std::ranges::sort(by_id_, {}, &AddedToken::id);
  verbatim_ = TokenMatcher(std::move(verbatim));
  normalized_ = TokenMatcher(std::move(normalized));
}

// Tokens that match normalized text are sought only in what the others leave.
void AddedTokens::segment(std::string_view text, std::vector<spoke_segment>& segments) const {
  segments.clear();
  verbatim_.segment(text, 0, segments);
  const size_t first_pass = segments.size();
  for (size_t index = 0; index < first_pass; ++index) {
    const spoke_segment part = segments[index];
    if (part.id == SPOKE_NO_ID) {
      normalized_.segment(text.substr(part.begin, part.end - part.begin), part.begin, segments);
    } else {
      segments.push_back(part);
    }
  }
  segments.erase(segments.begin(), segments.begin() + first_pass);
}

const AddedToken* AddedTokens::find(uint32_t id) const {
  if (by_id_.empty() || id < by_id_.front().id) {
    return nullptr;
  }
  const auto found = std::ranges::lower_bound(by_id_, id, {}, &AddedToken::id);
  return found != by_id_.end() && found->id == id ? &*found : nullptr;
}

}  // namespace spoke::core
