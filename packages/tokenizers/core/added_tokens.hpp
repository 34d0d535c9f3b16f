// Finds added tokens in text, before it is split into words.
#pragma once

#include <array>

#include "trie.hpp"

namespace spoke::core {

struct AddedToken {
  enum Flag {
    kSingleWord = 1,
    kStripsLeft = 2,
    kStripsRight = 4,
    kNormalized = 8,
    // Decoding can leave it out.
    kSpecial = 16,
    // A match of it stays plain text.
    kPassedOver = 32,
  };

  std::string_view content;
  uint32_t id;
  uint64_t flags;
};

std::vector<AddedToken> read_added_tokens(std::string_view row);

// A stretch of a text: an added token with the space that it strips, or plain (kNoId).
struct Segment {
  size_t begin;
  size_t end;
  uint32_t id;
};

// Leftmost-longest matching of the tokens that are normalized, or of those that are not.
class TokenMatcher {
 public:
  TokenMatcher(std::span<const AddedToken> tokens, bool normalized);

  // Replaces the contents of `segments`. None is empty.
  void segment(std::string_view text, Buffer<Segment>& segments) const;

 private:
  size_t next_candidate(std::string_view text, size_t position) const;

  std::span<const AddedToken> tokens_;
  Buffer<Trie::Node> nodes_;
  Trie trie_;
  std::array<bool, 256> is_first_byte_ = {};
  std::vector<char> first_bytes_;
};

}  // namespace spoke::core
