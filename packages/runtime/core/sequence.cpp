#include "sequence.hpp"

#include "failure.hpp"

namespace spoke::core {

PageLayout::PageLayout(const Weights& weights)
    : precision(weights.has_float_cache ? Precision::kFloat : Precision::kHalf),
      heads(weights.kv_heads) {
  const size_t column_bytes = kTileRows * (weights.has_float_cache ? 4 : 2);
  key_tile_bytes = weights.head_width * column_bytes;
  value_tile_bytes = kPageTokens * column_bytes;
  value_tiles = round_up(weights.head_width, kTileRows) / kTileRows;
  key_bytes = kPageTokens / kTileRows * key_tile_bytes;
  head_bytes = key_bytes + value_tiles * value_tile_bytes;
  page_bytes = (weights.role == Role::kEncoder ? 1 : weights.layers.size()) * heads * head_bytes;
}

void Sequence::prepare(const PageLayout& layout, size_t first, size_t end) try {
  for (size_t index = first / kPageTokens; index * kPageTokens < end; ++index) {
    const bool exists = index < pages.size();
    if (exists && pages[index].use_count() == 1) {
      continue;
    }
    const auto own = std::make_shared<Aligned<uint8_t>>();
    own->reserve(layout.page_bytes);
    if (exists) {
      std::copy_n(page(index), layout.page_bytes, own->data());
      pages[index] = own;
    } else {
      pages.push_back(own);
    }
  }
} catch (const std::bad_alloc&) {
  pages.resize(round_up(cached, kPageTokens) / kPageTokens);
  const size_t bytes = round_up(end, kPageTokens) / kPageTokens * layout.page_bytes;
  fail(SPOKE_RUNTIME_MEMORY, "there is too little memory for the KV cache of ", end,
       " tokens, which takes ", round_up(bytes, 1000000) / 1000000, " MB");
}

void Sequence::truncate(size_t length) {
  while (!inserts.empty() && inserts.back()->end() > length && length < tokens.size()) {
    length = std::min(length, inserts.back()->position);
    inserts.pop_back();
  }
  tokens.resize(std::min(length, tokens.size()));
  cached = std::min(cached, length);
  pages.resize(round_up(cached, kPageTokens) / kPageTokens);
}

}  // namespace spoke::core
