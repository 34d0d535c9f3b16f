// A text so far and its KV cache, which grows a page at a time. Copies share their pages.
#pragma once

#include <vector>

#include "rows.hpp"
#include "weights.hpp"

namespace spoke::core {

constexpr size_t kPageTokens = 64;

// For each layer and head, a page holds two matrices in tiles: keys with a row for each position,
// then values with a column for each. Attention is then two ordinary products.
struct PageLayout {
  explicit PageLayout(const Weights& weights);

  size_t keys(size_t layer, size_t head) const { return (layer * heads + head) * head_bytes; }
  size_t values(size_t layer, size_t head) const { return keys(layer, head) + key_bytes; }

  Precision precision;
  size_t heads;
  size_t key_tile_bytes, value_tile_bytes, value_tiles;
  size_t key_bytes, head_bytes, page_bytes;
};

// Rows that take the place of a run of tokens, as spoke_embeddings describes them.
struct Insert {
  size_t end() const { return position + count; }

  size_t position, count, layers;
  std::vector<float> rows;
  std::vector<int32_t> places;
  // How far it moves the places of the tokens after it.
  size_t extent;
  bool is_joint;
};

struct Sequence {
  // Makes the pages for these positions exist, and belong to this sequence alone.
  void prepare(const PageLayout& layout, size_t first, size_t end);
  void truncate(size_t length);
  uint8_t* page(size_t index) const { return pages[index]->data(); }

  std::shared_ptr<const Adapter> adapter;
  std::vector<int32_t> tokens;
  // In the order of their positions. They may lie past the tokens.
  std::vector<std::shared_ptr<const Insert>> inserts;
  // The keys and values that cross-attention reads.
  std::shared_ptr<const Sequence> source;
  // How many of the tokens are in the cache. The next pass does the rest again.
  size_t cached = 0;
  // Whether the cached keys were turned by a rope's long frequencies.
  bool is_long = false;
  std::vector<std::shared_ptr<Aligned<uint8_t>>> pages;
};

}  // namespace spoke::core
