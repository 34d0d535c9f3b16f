// The path of one text from bytes to ids, with the memory that one thread needs for it.
#pragma once

#include "added_tokens.hpp"
#include "bpe/word_encoder.hpp"
#include "split/splitter.hpp"

namespace spoke::core {

// The steps after added tokens. Threads share it.
struct Pipeline {
  explicit Pipeline(const spoke_tables& tables)
      : add_prefix_space(tables.add_prefix_space != 0), splitter(tables.split), model(tables) {}

  bool add_prefix_space;
  Splitter splitter;
  BpeModel model;
};

class Encoder {
 public:
  explicit Encoder(const Pipeline& pipeline) : pipeline_(pipeline), word_encoder_(pipeline.model) {}

  void encode(const AddedTokens& added_tokens, std::string_view text, Buffer<uint32_t>& ids);

 private:
  void encode_plain(std::string_view text, Buffer<uint32_t>& ids);

  const Pipeline& pipeline_;
  WordEncoder word_encoder_;
  std::vector<spoke_segment> segments_;
  Words words_;
};

}  // namespace spoke::core
