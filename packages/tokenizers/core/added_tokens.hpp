// Finds added tokens in text, before it is split into words.
#pragma once

#include <optional>

#include "first_bytes.hpp"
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
  std::span<const AddedToken> tokens_;
  Buffer<Trie::Node> nodes_;
  Trie trie_;
  FirstBytes first_bytes_;
  // If all tokens start with one byte, memchr finds it soonest.
  std::optional<char> only_first_byte_;
};

}  // namespace spoke::core
