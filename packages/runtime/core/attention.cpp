#include "attention.hpp"

#include <cmath>
#include <limits>

#include "norm.hpp"

namespace spoke::core {
namespace {

constexpr size_t kRowsPerGroup = 24;
constexpr size_t kWidestHead = 1024;

template <typename Stored>
void write_position(const PageLayout& layout, uint8_t* head, size_t position, const Stored* key,
                    const Stored* value, size_t width) {
  Stored* keys = reinterpret_cast<Stored*>(head + position / kTileRows * layout.key_tile_bytes);
  for (size_t index = 0; index < width; ++index) {
    keys[index * kTileRows + position % kTileRows] = key[index];
  }
  for (size_t tile = 0; tile < layout.value_tiles; ++tile) {
    uint8_t* values = head + layout.key_bytes + tile * layout.value_tile_bytes;
    std::copy_n(value + tile * kTileRows, kTileRows,
                reinterpret_cast<Stored*>(values) + position * kTileRows);
  }
}

// A `most` of 0 is no limit.
void limit(float* values, size_t count, float most) {
  for (size_t at = 0; most > 0 && at < count; ++at) {
    values[at] = std::clamp(values[at], -most, most);
  }
}

size_t first_seen(const AttentionWeights& layer, const Token& token) {
  return std::max(token.first, token.position + 1 - std::min(token.position + 1, layer.window));
}

}  // namespace

Attention::Attention(const Weights& weights, const Kernels& kernels, ThreadPool& pool,
                     Linear& linear)
    : layout(weights),
      weights_(weights),
      kernels_(kernels),
      pool_(pool),
      linear_(linear),
      queries_per_key_(weights.heads / weights.kv_heads),
      rotary_(weights),
      scratch_(pool.size()),
      queries_(weights.heads * weights.head_width),
      keys_(weights.kv_heads * weights.head_width),
      values_(weights.kv_heads * weights.head_width),
      mixed_(weights.heads * weights.head_width) {}

void Attention::start(Tokens tokens) {
  tokens_ = tokens;
  rotary_.start(tokens);
  groups_.clear();
  size_t rows = 0, longest = 0;
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (index == 0 || tokens[index].sequence != tokens[index - 1].sequence ||
        (groups_.back().count + 1) * queries_per_key_ > kRowsPerGroup) {
      groups_.push_back({index, 0});
    }
    rows = std::max(rows, ++groups_.back().count * queries_per_key_);
    longest = std::max(longest, tokens[index].end);
  }
  for (Scratch& scratch : scratch_) {
    scratch.queries.reserve(rows * weights_.head_width);
    scratch.scores.reserve(rows * (round_up(longest, 8 * kPageTokens) + kTileRows));
    scratch.sums.reserve(rows * layout.value_tiles * kTileRows);
    scratch.totals.reserve(rows);
  }
  mixed_.resize(tokens.size());
}

void Attention::run(const AttentionWeights& layer, const Rows& in, Rows& out) {
  linear_.project(in, {{layer.query, queries_}, {layer.key, keys_}, {layer.value, values_}},
                  tokens_);
  pool_.for_each(tokens_.size(), [&](size_t token) { store(layer, token); });
  mix(layer, out);
}

void Attention::remember(const AttentionWeights& layer, const Rows& in) {
  linear_.project(in, {{layer.key, keys_}, {layer.value, values_}}, tokens_);
  pool_.for_each(tokens_.size(), [&](size_t token) { store(layer, token); });
}

void Attention::recall(const AttentionWeights& layer, const Rows& in, Rows& out) {
  linear_.project(in, {{layer.query, queries_}}, tokens_);
  mix(layer, out);
}

void Attention::mix(const AttentionWeights& layer, Rows& out) {
  pool_.for_each(tokens_.size(), [&](size_t token) {
    place(layer, token, queries_[token], weights_.heads, layer.query_norm);
  });
  // The latest groups take longest, so they start first.
  pool_.run(groups_.size() * layout.heads, [&](size_t task, size_t thread) {
    const Group group = groups_[groups_.size() - 1 - task % groups_.size()];
    attend(layer, group, task / groups_.size(), scratch_[thread]);
  });
  linear_.project(mixed_, {{layer.out, out}}, tokens_);
}

// Gives a token's queries or keys their position.
void Attention::place(const AttentionWeights& layer, size_t token, float* row, size_t heads,
                      const Norm& norm) {
  const size_t width = weights_.head_width;
  limit(row, heads * width, weights_.qkv_limit);
  const size_t normed = weights_.norms_span_heads ? heads * width : width;
  for (size_t at = 0; norm.is_present && at < heads * width; at += normed) {
    normalize(kernels_, norm, row + at, normed, row + at);
  }
  for (size_t head = 0; layer.rope && head < heads; ++head) {
    rotary_.turn(*layer.rope, token, row + head * width);
  }
}

void Attention::store(const AttentionWeights& layer, size_t token) {
  const size_t width = weights_.head_width;
  place(layer, token, keys_[token], layout.heads, layer.key_norm);
  limit(values_[token], layout.heads * width, weights_.qkv_limit);
  const size_t position = tokens_[token].position % kPageTokens;
  uint8_t* page = tokens_[token].sequence->page(tokens_[token].position / kPageTokens);
  for (size_t head = 0; head < layout.heads; ++head) {
    const float* key = keys_[token] + head * width;
    const float* value = values_[token] + head * width;
    uint8_t* stored = page + layout.keys(layer.slot, head);
    if (weights_.has_float_cache) {
      write_position(layout, stored, position, key, value, width);
    } else {
      uint16_t half_key[kWidestHead], half_value[kWidestHead];
      kernels_.to_halves(key, round_up(width, kTileRows), half_key);
      kernels_.to_halves(value, round_up(width, kTileRows), half_value);
      write_position(layout, stored, position, half_key, half_value, width);
    }
  }
}

// Turns one query's scores into weights, which are 0 where it does not see. Returns their total.
// The first score is that of position `base`.
float Attention::soften(const AttentionWeights& layer, const Token& token, size_t head, size_t base,
                        std::span<float> scores) {
  constexpr float kNever = -std::numeric_limits<float>::infinity();
  const auto hide = [&](size_t first, size_t end) {
    std::fill(scores.begin() + (std::max(first, base) - base), scores.begin() + (end - base),
              kNever);
  };
  if (const ptrdiff_t reach = weights_.distance_bias.size() / weights_.heads / 2; reach > 0) {
    const float* middle = &weights_.distance_bias[(2 * head + 1) * reach];
    for (size_t at = 0; at < scores.size(); ++at) {
      scores[at] += middle[std::clamp<ptrdiff_t>(base + at - token.position, -reach, reach - 1)];
    }
  }
  if (weights_.attention_cap > 0) {
    kernels_.soft_cap(scores.data(), scores.size(), weights_.attention_cap);
  }
  hide(base, first_seen(layer, token));
  hide(token.end, base + scores.size());
  if (layer.sparsity) {
    const auto [size, local, stride, head_step] = *layer.sparsity;
    for (size_t block = base / size; block + local <= token.position / size; ++block) {
      if ((block + head * head_step + 1) % stride != 0) {
        hide(block * size, (block + 1) * size);
      }
    }
  }
  const float sink = layer.sinks.empty() ? kNever : layer.sinks[head];
  const float most = std::max(kernels_.maximum(scores.data(), scores.size()), sink);
  const float total = kernels_.exponentiate(scores.data(), scores.size(), most, 1);
  return layer.sinks.empty() ? total : total + std::exp(sink - most);
}

void Attention::attend(const AttentionWeights& layer, Group group, size_t kv_head,
                       Scratch& scratch) {
  const Sequence& sequence = *tokens_[group.first].sequence;
  const size_t width = weights_.head_width, sum_width = layout.value_tiles * kTileRows;
  const size_t rows = group.count * queries_per_key_;
  const auto token_of = [&](size_t row) { return group.first + row / queries_per_key_; };
  const auto head_of = [&](size_t row) {
    return kv_head * queries_per_key_ + row % queries_per_key_;
  };
  // Scores count from the start of the first page that any row sees.
  size_t base = SIZE_MAX, end = 0;
  for (const Token& token : tokens_.subspan(group.first, group.count)) {
    base = std::min(base, first_seen(layer, token) / kPageTokens * kPageTokens);
    end = std::max(end, token.end);
  }
  const size_t span = round_up(end - base, kTileRows), stride = span | kTileRows;
  const auto keys_at = [&](size_t position) {
    return sequence.page(position / kPageTokens) + layout.keys(layer.slot, kv_head);
  };
  const auto values_at = [&](size_t position) { return keys_at(position) + layout.key_bytes; };
  float* const scores = scratch.scores.data();

  for (size_t row = 0; row < rows; ++row) {
    const float* query = queries_[token_of(row)] + head_of(row) * width;
    std::transform(query, query + width, scratch.queries.data() + row * width,
                   [scale = weights_.attention_scale](float value) { return value * scale; });
  }
  for (size_t at = base; at < end; at += kPageTokens) {
    const size_t tiles = std::min(kPageTokens, base + span - at) / kTileRows;
    Product product = {keys_at(at), layout.key_tile_bytes,  tiles,
                       width,       scratch.queries.data(), width,
                       rows,        scores + (at - base),   stride};
    product.next = at + kPageTokens < end ? keys_at(at + kPageTokens) : values_at(base);
    kernels_.multiply(layout.precision, product);
  }
  for (size_t row = 0; row < rows; ++row) {
    scratch.totals.data()[row] =
        soften(layer, tokens_[token_of(row)], head_of(row), base, {scores + row * stride, span});
  }
  for (size_t at = base; at < end; at += kPageTokens) {
    Product product = {values_at(at),
                       layout.value_tile_bytes,
                       layout.value_tiles,
                       std::min(kPageTokens, end - at),
                       scores + (at - base),
                       stride,
                       rows,
                       scratch.sums.data(),
                       sum_width};
    product.adds = at > base;
    product.next = at + kPageTokens < end ? values_at(at + kPageTokens) : nullptr;
    kernels_.multiply(layout.precision, product);
  }
  for (size_t row = 0; row < rows; ++row) {
    const float* sums = scratch.sums.data() + row * sum_width;
    std::transform(sums, sums + width, mixed_[token_of(row)] + head_of(row) * width,
                   [share = 1 / scratch.totals.data()[row]](float sum) { return sum * share; });
  }
}

}  // namespace spoke::core
