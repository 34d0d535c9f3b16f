#include "encoder.hpp"

namespace spoke::core {
namespace {

// One huge text must not leave its working memory behind.
constexpr size_t kMostKeptBytes = 1 << 20;

}  // namespace

void Encoder::encode(const AddedTokens& added_tokens, std::string_view text,
                     Buffer<uint32_t>& ids) {
  added_tokens.segment(text, segments_);
  for (const spoke_segment& segment : segments_) {
    if (segment.id == SPOKE_NO_ID) {
      encode_plain(text.substr(segment.begin, segment.end - segment.begin), ids);
    } else {
      ids.append({&segment.id, 1});
    }
  }
  if (segments_.capacity() * sizeof(spoke_segment) > kMostKeptBytes) {
    segments_ = std::vector<spoke_segment>();
  }
}

void Encoder::encode_plain(std::string_view text, Buffer<uint32_t>& ids) {
  std::string_view prefix = pipeline_.add_prefix_space && text[0] != ' ' ? " " : "";
  while (!text.empty()) {
    const size_t size = pipeline_.splitter.chunk_size(text);
    pipeline_.splitter.split(prefix, text.substr(0, size), words_);
    word_encoder_.encode(words_, ids);
    if (size > kMostKeptBytes) {
      words_ = Words();
    }
    text.remove_prefix(size);
    prefix = "";
  }
}

}  // namespace spoke::core
