#include "sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "failure.hpp"

namespace spoke::core {
namespace {

// The vocabulary is searched in runs, most of which their largest weight rules out.
constexpr size_t kRunTokens = 64;

// A token and its weight, which is its probability over that of the likeliest.
struct Candidate {
  float weight;
  int32_t id;

  bool operator>(const Candidate& other) const {
    return weight > other.weight || (weight == other.weight && id < other.id);
  }
};

class Distribution {
 public:
  Distribution(const Kernels& kernels, std::span<const float> logits, float temperature)
      : weights_(round_up(logits.size(), kRunTokens)), peaks_(weights_.size() / kRunTokens) {
    std::fill(std::ranges::copy(logits, weights_.begin()).out, weights_.end(), -INFINITY);
    const float most = kernels.maximum(weights_.data(), weights_.size());
    const float scale = 1 / std::max(temperature, 1e-20f);
    for (size_t run = 0; run < peaks_.size(); ++run) {
      total += kernels.exponentiate(&weights_[run * kRunTokens], kRunTokens, most, scale);
      peaks_[run] = kernels.maximum(&weights_[run * kRunTokens], kRunTokens);
    }
  }

  // In the order of their ids.
  std::vector<Candidate> at_least(float least) const {
    least = std::max(least, std::numeric_limits<float>::min());
    std::vector<Candidate> found;
    for (size_t run = 0; run < peaks_.size(); ++run) {
      for (size_t id = run * kRunTokens; peaks_[run] >= least && id < (run + 1) * kRunTokens;
           ++id) {
        if (weights_[id] >= least) {
          found.push_back({weights_[id], static_cast<int32_t>(id)});
        }
      }
    }
    return found;
  }

  // At least `count` tokens have this weight or more.
  float bound_for(size_t count) const {
    if (count > peaks_.size()) {
      return 0;
    }
    std::vector<float> peaks = peaks_;
    std::nth_element(peaks.begin(), peaks.begin() + count - 1, peaks.end(), std::greater<>());
    return peaks[count - 1];
  }

  double total = 0;

 private:
  std::vector<float> weights_;
  std::vector<float> peaks_;
};

double weight_of(std::span<const Candidate> candidates) {
  double total = 0;
  for (const Candidate& candidate : candidates) {
    total += candidate.weight;
  }
  return total;
}

// Keeps those that are at least as likely as `last`.
void keep_down_to(std::vector<Candidate>& candidates, Candidate last) {
  std::erase_if(candidates, [last](const Candidate& each) { return last > each; });
}

// The least likely of the fewest candidates that weigh `wanted` together.
Candidate last_of_nucleus(std::vector<Candidate> candidates, double wanted) {
  std::span<Candidate> open = candidates;
  while (open.size() > 1) {
    const size_t half = open.size() / 2;
    std::nth_element(open.begin(), open.begin() + half, open.end(), std::greater<>());
    const double likelier = weight_of(open.first(half));
    open = likelier >= wanted ? open.first(half) : open.subspan(half);
    wanted -= likelier >= wanted ? 0 : likelier;
  }
  return open[0];
}

int32_t likeliest(const Kernels& kernels, std::span<const float> logits) {
  const size_t whole = logits.size() / kRunTokens * kRunTokens;
  size_t best = whole;
  float most = -INFINITY;
  for (size_t first = 0; first < logits.size(); first += kRunTokens) {
    const float peak = first < whole ? kernels.maximum(&logits[first], kRunTokens)
                                     : std::ranges::max(logits.subspan(first));
    if (peak > most) {
      most = peak;
      best = first;
    }
  }
  if (!std::isfinite(most)) {
    fail(SPOKE_RUNTIME_ARGUMENT, "no token can be chosen: the largest logit is not finite");
  }
  return static_cast<int32_t>(std::find(logits.begin() + best, logits.end(), most) -
                              logits.begin());
}

}  // namespace

int32_t sample(const Kernels& kernels, std::span<const float> logits,
               const spoke_sampling& sampling, double uniform) {
  const auto [temperature, top_k, top_p, min_p] = sampling;
  if (!(temperature >= 0 && top_p > 0 && top_p <= 1 && min_p >= 0 && min_p <= 1)) {
    fail(SPOKE_RUNTIME_ARGUMENT, "temperature, top_p or min_p is out of range");
  }
  if (temperature == 0 || top_k == 1) {
    return likeliest(kernels, logits);
  }
  const Distribution distribution(kernels, logits, temperature);
  double total = distribution.total;
  if (!(total >= 1 && total <= logits.size())) {
    fail(SPOKE_RUNTIME_ARGUMENT, "no token can be chosen: the logits are not finite");
  }
  std::vector<Candidate> candidates;
  if (top_k > 0) {
    candidates = distribution.at_least(distribution.bound_for(top_k));
    if (candidates.size() > top_k) {
      std::vector<Candidate> ranked = candidates;
      std::nth_element(ranked.begin(), ranked.begin() + top_k - 1, ranked.end(), std::greater<>());
      keep_down_to(candidates, ranked[top_k - 1]);
    }
    total = weight_of(candidates);
  } else {
    // The nucleus is nearly always among the few tokens of a high bound.
    float least = top_p < 1 ? 1.0f / 64 : 0;
    do {
      least /= 8;
      candidates = distribution.at_least(std::max(least, min_p));
    } while (least > min_p && weight_of(candidates) < top_p * total);
  }
  if (top_p < 1 && !candidates.empty()) {
    keep_down_to(candidates, last_of_nucleus(candidates, top_p * total));
  }
  std::erase_if(candidates, [&](const Candidate& each) { return each.weight < sampling.min_p; });
  double left = uniform * weight_of(candidates);
  for (const Candidate& candidate : candidates) {
    left -= candidate.weight;
    if (left < 0) {
      return candidate.id;
    }
  }
  return likeliest(kernels, logits);
}

}  // namespace spoke::core
