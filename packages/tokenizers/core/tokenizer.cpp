#include "tokenizer.hpp"

#include <stdexcept>

#include "batch.hpp"

namespace spoke::core {

Buffer<uint32_t> Tokenizer::encode(std::span<const spoke_text> texts, size_t threads,
                                   int64_t* starts) const {
  return encode_batch(*pool_, added_tokens_, texts, threads, starts);
}

Buffer<char> Tokenizer::decode(std::span<const uint32_t> ids, bool skip_special_tokens) const {
  constexpr size_t kUsualTokenSize = 5;
  const Vocabulary& vocabulary = pool_->pipeline().model.vocabulary;
  Buffer<char> bytes;
  bytes.room_for(kUsualTokenSize * ids.size() + 1);
  for (const uint32_t id : ids) {
    if (const AddedToken* added = added_tokens_.find(id)) {
      if (!skip_special_tokens || !(added->flags & SPOKE_ADDED_SPECIAL)) {
        bytes.append(added->decoded);
      }
      continue;
    }
    const std::string_view token = vocabulary.token(id);
    if (token.empty()) {
      throw std::invalid_argument("id " + std::to_string(id) + " is not in the vocabulary");
    }
    bytes.append(token);
  }
  return bytes;
}

Buffer<spoke_segment> Tokenizer::segment(std::string_view text) const {
  std::vector<spoke_segment> found;
  added_tokens_.segment(text, found);
  Buffer<spoke_segment> segments;
  segments.append(found);
  return segments;
}

}  // namespace spoke::core
