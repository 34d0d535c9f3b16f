// Cuts a product into patches whose sums fit in registers.
#pragma once

#include "kernels.hpp"

#define SPOKE_UNROLL _Pragma("GCC unroll 16")

namespace spoke::core {

// A run of rows, counted in vectors, by a run of tokens.
struct Patch {
  size_t vector;
  size_t token;
  // From each weight to one that is needed later. The rows' first patch fetches those.
  ptrdiff_t ahead;
};

template <typename Kernel, size_t kVectors, size_t kTokens = Kernel::kTokens>
void cover_tokens(const Product& product, Patch patch) {
  for (; patch.token + kTokens <= product.tokens; patch.token += kTokens) {
    Kernel::template run<kVectors, kTokens>(product, patch);
    patch.ahead = 0;
  }
  if constexpr (kTokens > 1) {
    cover_tokens<Kernel, kVectors, kTokens - 1>(product, patch);
  }
}

template <typename Kernel, size_t kVectors, size_t kTokens>
void cover_rows(const Product& product) {
  constexpr size_t kPerTile = kTileRows / Kernel::kWidth;
  constexpr size_t kTiles = (kVectors + kPerTile - 1) / kPerTile;
  const size_t vectors = product.tiles * kPerTile;
  const auto patch_at = [&](size_t vector) {
    const size_t tile = vector / kPerTile;
    ptrdiff_t ahead = kTiles * product.tile_bytes;
    if (tile + kTiles >= product.tiles) {
      const uint8_t* here = product.weights + tile * product.tile_bytes;
      ahead = product.next ? intptr_t(product.next) - intptr_t(here) : 0;
    }
    return Patch{vector, 0, vector % kPerTile == 0 ? ahead : 0};
  };
  size_t vector = 0;
  for (; vector + kVectors <= vectors; vector += kVectors) {
    cover_tokens<Kernel, kVectors, kTokens>(product, patch_at(vector));
  }
  if constexpr (kPerTile % kVectors != 0) {
    for (; vector < vectors; ++vector) {
      cover_tokens<Kernel, 1, kTokens>(product, patch_at(vector));
    }
  }
}

// One token leaves registers for more rows, and memory is faster when it is read in more places.
template <typename Kernel>
void cover(const Product& product) {
  if (product.tokens == 1) {
    cover_rows<Kernel, 4, 1>(product);
  } else {
    cover_rows<Kernel, Kernel::kVectors, Kernel::kTokens>(product);
  }
}

// The address may be past the end of the weights, which a prefetch allows and a pointer does not.
inline void fetch(const uint8_t* from, ptrdiff_t ahead) {
  __builtin_prefetch(reinterpret_cast<const void*>(intptr_t(from) + ahead), 0, 2);
}

}  // namespace spoke::core
