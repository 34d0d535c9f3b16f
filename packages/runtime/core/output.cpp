#include "output.hpp"

#include <bit>
#include <numeric>

#include "norm.hpp"

namespace spoke::core {
namespace {

// A row of logits can take a megabyte.
constexpr size_t kRowsAtOnce = 16;

// Whole numbers that sort as the floats do.
uint32_t sortable(float value) {
  const uint32_t bits = std::bit_cast<uint32_t>(value);
  return bits >> 31 ? ~bits : bits | 1u << 31;
}

}  // namespace

void Output::run(Tokens tokens, const Rows& residual) {
  std::vector<size_t> wanted;
  for (size_t token = 0; token < tokens.size(); ++token) {
    if (tokens[token].logits != nullptr) {
      wanted.push_back(token);
    }
  }
  for (size_t first = 0; first < wanted.size(); first += kRowsAtOnce) {
    normed_.resize(std::min(kRowsAtOnce, wanted.size() - first));
    for (size_t row = 0; row < normed_.size(); ++row) {
      const float* in = residual[wanted[first + row]];
      normalize(kernels_, weights_.output_norm, in, weights_.width, normed_[row]);
    }
    project();
    pool_.run(normed_.size(), [&](size_t row, size_t) {
      float* logits = logits_[row];
      if (weights_.logit_cap > 0) {
        kernels_.soft_cap(logits, round_up(weights_.vocabulary, kTileRows), weights_.logit_cap);
      }
      std::transform(logits, logits + weights_.vocabulary, tokens[wanted[first + row]].logits,
                     [scale = weights_.logit_scale](float logit) { return logit * scale; });
    });
  }
}

// The output matrix is a fifth of a small model, and only the likeliest tokens need its precision.
void Output::project() {
  if (!weights_.output_draft) {
    linear_.project(normed_, {{weights_.output, logits_}});
    return;
  }
  linear_.project(normed_, {{weights_.output_draft, logits_}});
  const size_t tiles = weights_.output.count(), refined = weights_.refined_tiles;
  ranks_.resize(normed_.size() * tiles);
  best_tiles_.resize(normed_.size() * refined);
  pool_.run(normed_.size(), [&](size_t row, size_t) {
    uint64_t* ranks = ranks_.data() + row * tiles;
    const std::span mean = weights_.output_mean;
    const float shift = std::inner_product(mean.begin(), mean.end(), normed_[row], 0.0f);
    std::transform(logits_[row], logits_[row] + weights_.vocabulary, logits_[row],
                   [shift](float logit) { return logit + shift; });
    for (size_t tile = 0; tile < tiles; ++tile) {
      const float most = kernels_.maximum(logits_[row] + tile * kTileRows, kTileRows);
      ranks[tile] = uint64_t{sortable(most)} << 32 | tile;
    }
    std::nth_element(ranks, ranks + refined - 1, ranks + tiles, std::greater<>());
    std::transform(ranks, ranks + refined, best_tiles_.data() + row * refined,
                   [](uint64_t rank) { return static_cast<uint32_t>(rank); });
  });
  linear_.project_tiles(normed_, weights_.output, logits_, best_tiles_, refined);
}

}  // namespace spoke::core
