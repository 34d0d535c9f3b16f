// Finds added tokens in text, before it is split into words.
#pragma once

#include <spoke/tokenizers.h>

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spoke::core {

struct AddedToken {
  std::string content;
  std::string decoded;
  uint32_t id;
  uint32_t flags;
};

// Leftmost-longest matching of one set of tokens.
class TokenMatcher {
 public:
  TokenMatcher() = default;
  explicit TokenMatcher(std::vector<AddedToken> tokens);

  // Appends the segments of `text`, which starts at `offset` in the whole text. None is empty.
  void segment(std::string_view text, size_t offset, std::vector<spoke_segment>& segments) const;

 private:
  size_t next_candidate(std::string_view text, size_t position) const;
  const AddedToken* longest_prefix(std::string_view text) const;

  // Sorted by content.
  std::vector<AddedToken> tokens_;
  std::array<bool, 256> is_first_byte_ = {};
};

class AddedTokens {
 public:
  AddedTokens() = default;
  explicit AddedTokens(std::span<const spoke_added_token> tokens);

  // Replaces the contents of `segments`.
  void segment(std::string_view text, std::vector<spoke_segment>& segments) const;

  const AddedToken* find(uint32_t id) const;

 private:
  std::vector<AddedToken> by_id_;
  TokenMatcher verbatim_;
  TokenMatcher normalized_;
};

}  // namespace spoke::core
