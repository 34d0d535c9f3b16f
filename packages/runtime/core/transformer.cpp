#include "transformer.hpp"

#include "failure.hpp"
#include "norm.hpp"

namespace spoke::core {
namespace {

// Few enough that their activations stay in the second-level cache.
constexpr size_t kTokensAtOnce = 96;

}  // namespace

Transformer::Transformer(const void* data, size_t size, size_t threads)
    : kernels(chosen_kernels()),
      pool(threads),
      weights(WeightsFile(data, size, pool)),
      linear_(kernels, pool),
      attention_(weights, kernels, pool, linear_),
      feed_forward_(weights, kernels, pool, linear_),
      output_(weights, kernels, pool, linear_),
      residual_(weights.width),
      normed_(weights.width),
      branch_(weights.width) {}

void Transformer::pass(Tokens tokens, const std::function<void()>& check) {
  const size_t width = weights.width;
  const auto add_branch = [&](size_t token, const Norm& norm) {
    float* const branch = branch_[token];
    if (norm.is_present) {
      normalize(weights, norm, branch, width, branch);
    }
    std::transform(
        branch, branch + width, residual_[token], residual_[token],
        [scale = weights.residual_scale](float x, float sum) { return sum + x * scale; });
  };

  residual_.resize(tokens.size());
  normed_.resize(tokens.size());
  attention_.start(tokens);
  pool.for_each(tokens.size(), [&](size_t token) {
    float* const row = residual_[token];
    read_row(weights.embedding, tokens[token].id, row);
    std::transform(row, row + width, row, [&](float x) { return x * weights.embedding_scale; });
  });
  for (size_t index = 0; index < weights.layers.size(); ++index) {
    const Layer& layer = weights.layers[index];
    pool.for_each(tokens.size(), [&](size_t token) {
      normalize(weights, layer.attention_norm, residual_[token], width, normed_[token]);
    });
    attention_.run(index, normed_, branch_);
    pool.for_each(tokens.size(), [&](size_t token) {
      add_branch(token, layer.attention_out_norm);
      if (layer.feed_forward_norm.is_present) {
        normalize(weights, layer.feed_forward_norm, residual_[token], width, normed_[token]);
      }
    });
    feed_forward_.run(layer, tokens, normed_, branch_);
    pool.for_each(tokens.size(),
                  [&](size_t token) { add_branch(token, layer.feed_forward_out_norm); });
    check();
  }
  output_.run(tokens, residual_);
}

void Transformer::validate(const Step& step) const {
  for (const int32_t id : step.tokens) {
    if (id < 0 || static_cast<size_t>(id) >= weights.vocabulary) {
      fail(SPOKE_RUNTIME_ARGUMENT, "the id ", id, " is out of range: the model has ",
           weights.vocabulary, " tokens");
    }
  }
  const size_t length = step.sequence->tokens.size() + step.tokens.size();
  if (length > weights.context) {
    fail(SPOKE_RUNTIME_ARGUMENT, length, " tokens do not fit the model's context of ",
         weights.context);
  }
  if (step.logit_rows > step.tokens.size() || (step.logit_rows > 0 && step.logits == nullptr)) {
    fail(SPOKE_RUNTIME_ARGUMENT, "a step of ", step.tokens.size(), " tokens cannot give ",
         step.logit_rows, " rows of logits");
  }
}

// Lists what has to be computed, and makes room for it. No sequence gains a token yet.
std::vector<Token> Transformer::admit(std::span<const Step> steps) {
  std::vector<Token> tokens;
  for (const Step& step : steps) {
    Sequence& sequence = *step.sequence;
    const size_t known = sequence.tokens.size(), length = known + step.tokens.size();
    if (const bool is_long = takes_long_frequencies(weights, length); is_long != sequence.is_long) {
      sequence.is_long = is_long;
      sequence.cached = 0;
    }
    sequence.prepare(attention_.layout, sequence.cached, length);
    sequence.tokens.reserve(round_up(length, 1024));
    for (size_t at = sequence.cached; at < length; ++at) {
      const bool has_logits = at + step.logit_rows >= length;
      const size_t row = has_logits ? at + step.logit_rows - length : 0;
      tokens.push_back({at < known ? sequence.tokens[at] : step.tokens[at - known], &sequence, at,
                        length, has_logits ? step.logits + row * weights.vocabulary : nullptr});
    }
  }
  return tokens;
}

void Transformer::forward(std::span<const Step> steps, const std::function<void()>& check) {
  const std::lock_guard lock(mutex_);
  for (const Step& step : steps) {
    validate(step);
    if (std::ranges::count(steps, step.sequence, &Step::sequence) > 1) {
      fail(SPOKE_RUNTIME_ARGUMENT, "two steps of one pass have the same sequence");
    }
  }
  const std::vector<Token> tokens = admit(steps);
  for (size_t first = 0; first < tokens.size(); first += kTokensAtOnce) {
    pass(Tokens(tokens).subspan(first, std::min(kTokensAtOnce, tokens.size() - first)), check);
  }
  for (const Step& step : steps) {
    std::vector<int32_t>& known = step.sequence->tokens;
    known.insert(known.end(), step.tokens.begin(), step.tokens.end());
    step.sequence->cached = known.size();
  }
}

}  // namespace spoke::core
