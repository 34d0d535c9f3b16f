#include "feed_forward.hpp"

#include <cmath>
#include <numeric>

namespace spoke::core {

void activate(const Weights& weights, const Kernels& kernels, Activation activation, float* values,
              size_t width) {
  const size_t count = round_up(width, kTileRows);
  const auto change = [&](auto function) {
    std::transform(values, values + width, values, function);
  };
  switch (activation) {
    case Activation::kSilu:
      return kernels.gate(values, count, 1, 0);
    case Activation::kGeluTanh: {
      constexpr float kTwiceRootOfTwoOverPi = 1.59576912f;
      return kernels.gate(values, count, kTwiceRootOfTwoOverPi, kTwiceRootOfTwoOverPi * 0.044715f);
    }
    case Activation::kGelu:
      return kernels.gelu(values, count);
    case Activation::kRelu:
      return change([](float x) { return x > 0 ? x : 0; });
    case Activation::kSquaredRelu:
      return change([](float x) { return x > 0 ? x * x : 0; });
    case Activation::kClampedSwiglu:
      change([limit = weights.swiglu_limit](float x) { return std::min(x, limit); });
      return kernels.gate(values, count, weights.swiglu_slope, 0);
  }
}

FeedForward::FeedForward(const Weights& weights, const Kernels& kernels, ThreadPool& pool,
                         Linear& linear)
    : weights_(weights),
      kernels_(kernels),
      pool_(pool),
      linear_(linear),
      gate_(weights.inner_width),
      up_(weights.inner_width),
      router_(weights.experts),
      expert_in_(weights.width),
      expert_out_(weights.width) {}

void FeedForward::run(const Layer& layer, Tokens tokens, const Rows& in, Rows& out) {
  if (!layer.router) {
    apply(layer.experts[0], tokens, in, out);
    return;
  }
  linear_.project(in, {{layer.router, router_}}, tokens);
  shares_.assign(weights_.experts, {});
  out.resize(in.size());
  for (size_t token = 0; token < in.size(); ++token) {
    route(token);
    std::fill_n(out[token], weights_.width, 0.0f);
  }
  for (size_t expert = 0; expert < weights_.experts; ++expert) {
    const std::vector<Share>& shares = shares_[expert];
    if (shares.empty()) {
      continue;
    }
    expert_in_.resize(shares.size());
    for (size_t index = 0; index < shares.size(); ++index) {
      std::copy_n(in[shares[index].token], weights_.width, expert_in_[index]);
    }
    apply(layer.experts[expert], {}, expert_in_, expert_out_);
    pool_.for_each(shares.size(), [&](size_t index) {
      const auto [token, weight] = shares[index];
      kernels_.add_scaled(out[token], expert_out_[index], weights_.width, weight);
    });
  }
}

void FeedForward::apply(const Expert& expert, Tokens tokens, const Rows& in, Rows& out) {
  if (expert.gate) {
    linear_.project(in, {{expert.gate, gate_}, {expert.up, up_}}, tokens);
  } else {
    linear_.project(in, {{expert.up, gate_}}, tokens);
  }
  pool_.for_each(in.size(), [&](size_t token) {
    float* const gate = gate_[token];
    float* const end = gate + weights_.inner_width;
    const float limit = weights_.swiglu_limit;
    activate(weights_, kernels_, weights_.activation, gate, weights_.inner_width);
    if (expert.gate && weights_.activation == Activation::kClampedSwiglu) {
      std::transform(gate, end, up_[token], gate, [limit](float value, float up) {
        return value * (std::max(-limit, std::min(up, limit)) + 1);
      });
    } else if (expert.gate) {
      kernels_.scale_by(gate, up_[token], round_up(weights_.inner_width, kTileRows));
    }
  });
  linear_.project(gate_, {{expert.down, out}}, tokens);
}

// Chooses the experts with the best scores. Each is weighted by a softmax over its rivals.
void FeedForward::route(size_t token) {
  const float* scores = router_[token];
  std::vector<size_t> ranked(weights_.experts);
  std::iota(ranked.begin(), ranked.end(), 0);
  for (size_t rank = 0; rank < weights_.active_experts; ++rank) {
    const auto best = std::max_element(ranked.begin() + rank, ranked.end(),
                                       [&](size_t a, size_t b) { return scores[a] < scores[b]; });
    std::rotate(ranked.begin() + rank, best, best + 1);
  }
  for (size_t rank = 0; rank < weights_.active_experts; ++rank) {
    const float own = scores[ranked[rank]];
    float total = 0;
    for (size_t other = 0; other < ranked.size(); ++other) {
      const float score = scores[ranked[other]];
      const float gap = (own - score) / std::max(std::abs(score), own);
      const bool is_rival =
          weights_.routing == Routing::kSparseMixer
              ? other >= rank && !(gap > 2 * weights_.router_jitter)
              : weights_.routing == Routing::kSoftmaxOfAll || other < weights_.active_experts;
      total += is_rival ? std::exp(score - own) : 0;
    }
    shares_[ranked[rank]].push_back({token, 1 / total});
  }
}

}  // namespace spoke::core
