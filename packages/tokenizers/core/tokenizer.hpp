// A pipeline with a set of added tokens.
#pragma once

#include "encoder_pool.hpp"

namespace spoke::core {

class Tokenizer {
 public:
  explicit Tokenizer(const spoke_tables& tables) : pool_(std::make_shared<EncoderPool>(tables)) {}
  Tokenizer(const Tokenizer& base, std::span<const spoke_added_token> tokens)
      : pool_(base.pool_), added_tokens_(tokens) {}

  Buffer<uint32_t> encode(std::span<const spoke_text> texts, size_t threads, int64_t* starts) const;
  Buffer<char> decode(std::span<const uint32_t> ids, bool skip_special_tokens) const;
  Buffer<spoke_segment> segment(std::string_view text) const;
  void reset_cache() const { pool_->reset(); }

 private:
  std::shared_ptr<EncoderPool> pool_;
  AddedTokens added_tokens_;
};

}  // namespace spoke::core
