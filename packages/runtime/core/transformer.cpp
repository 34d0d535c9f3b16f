#include "transformer.hpp"

#include "failure.hpp"
#include "norm.hpp"

namespace spoke::core {
namespace {

// Few enough that their activations stay in the second-level cache.
constexpr size_t kTokensAtOnce = 96;

// Calls visit(chunk) for a few tokens at a time. Those that see each other stay together.
template <typename Visit>
void in_chunks(Tokens tokens, Visit visit) {
  while (!tokens.empty()) {
    size_t count = std::min(kTokensAtOnce, tokens.size());
    if (const Token& last = tokens[count - 1]; last.insert != nullptr) {
      count += last.end - last.position - 1;
    }
    visit(tokens.first(count));
    tokens = tokens.subspan(count);
  }
}

// The row that a token's insert has for this depth, where 0 is its embedding. It may have none.
const float* inserted_row(const Token& token, size_t depth, size_t width) {
  const Insert* insert = token.insert;
  return insert != nullptr && depth < insert->layers
             ? &insert->rows[(depth * insert->count + token.position - insert->position) * width]
             : nullptr;
}

}  // namespace

Transformer::Transformer(const void* data, size_t size, size_t threads, Role role)
    : kernels(chosen_kernels()),
      pool(threads),
      weights(WeightsFile(data, size, pool), role),
      linear_(kernels, pool),
      attention_(weights, kernels, pool, linear_),
      cross_attention_(weights, kernels, pool, linear_),
      feed_forward_(weights, kernels, pool, linear_),
      output_(weights, kernels, pool, linear_),
      residual_(weights.width),
      normed_(weights.width),
      branch_(weights.width) {}

void Transformer::run_layer(const Layer& layer, Tokens tokens) {
  const size_t width = weights.width;
  const auto read_residual = [&](const Norm& norm) {
    read_rows(residual_[0], residual_.stride(), tokens.size(), norm, normed_);
  };
  const auto add_branch = [&](const Norm& norm, float scale = 1) {
    pool.for_each(tokens.size(), [&](size_t token) {
      if (norm.is_present) {
        normalize(kernels, norm, branch_[token], width, branch_[token]);
      }
      kernels.add_scaled(residual_[token], branch_[token], width, weights.residual_scale * scale);
    });
  };

  if (layer.attention) {
    read_residual(layer.attention.norm);
    if (weights.role == Role::kDecoder) {
      attention_.run(layer.attention, normed_, branch_);
    } else {
      attention_.recall(layer.attention, normed_, branch_);
    }
    add_branch(layer.attention.out_norm);
  }
  if (layer.cross_attention) {
    read_residual(layer.cross_attention.norm);
    cross_attention_.recall(layer.cross_attention, normed_, branch_);
    add_branch(layer.cross_attention.out_norm);
  }
  if (!layer.experts.empty()) {
    if (!layer.is_parallel()) {
      read_residual(layer.feed_forward_norm);
    }
    feed_forward_.run(layer, tokens, normed_, branch_);
    add_branch(layer.feed_forward_out_norm, layer.feed_forward_scale);
  }
}

void Transformer::embed(const Token& token, float* row, float* spare) const {
  const size_t width = weights.width;
  if (const float* given = inserted_row(token, 0, width)) {
    std::copy_n(given, width, row);
  } else {
    read_row(weights.embedding, token.id, row);
    std::transform(row, row + width, row, [&](float x) { return x * weights.embedding_scale; });
  }
  if (weights.positions) {
    read_row(weights.positions, token.position, spare);
    kernels.add_scaled(row, spare, width, 1);
  }
}

void Transformer::pass(Tokens tokens, const Check& check) {
  attention_.start(tokens);
  std::vector<Token> listeners;
  if (weights.layers[0].cross_attention) {
    for (Token token : tokens) {
      token.sequence = token.sequence->source.get();
      token.position = 0;
      token.end = token.sequence->cached;
      listeners.push_back(token);
    }
    cross_attention_.start(listeners);
  }
  residual_.resize(tokens.size());
  branch_.resize(tokens.size());
  pool.for_each(tokens.size(),
                [&](size_t token) { embed(tokens[token], residual_[token], branch_[token]); });
  const bool wants_logits = std::ranges::any_of(tokens, &Token::logits);
  for (size_t index = 0; index < weights.layers.size(); ++index) {
    const Layer& layer = weights.layers[index];
    // Later tokens need only the keys and values of the last layer.
    if (index + 1 == weights.layers.size() && layer.attention && !wants_logits) {
      read_rows(residual_[0], residual_.stride(), tokens.size(), layer.attention.norm, normed_);
      attention_.remember(layer.attention, normed_);
      return check();
    }
    run_layer(layer, tokens);
    for (size_t token = 0; token < tokens.size(); ++token) {
      if (const float* row = inserted_row(tokens[token], index + 1, weights.width)) {
        kernels.add_scaled(residual_[token], row, weights.width, 1);
      }
    }
    check();
  }
  output_.run(tokens, residual_);
}

void Transformer::forward(std::span<const Step> steps, const Check& check) {
  const std::lock_guard lock(mutex_);
  in_chunks(admit(weights, attention_.layout, steps), [&](Tokens chunk) { pass(chunk, check); });
  for (const Step& step : steps) {
    std::vector<int32_t>& known = step.sequence->tokens;
    known.insert(known.end(), step.tokens.begin(), step.tokens.end());
    step.sequence->cached = known.size();
  }
}

void Transformer::read_rows(const float* rows, size_t stride, size_t count, const Norm& norm,
                            Rows& out) {
  out.resize(count);
  pool.for_each(count, [&](size_t row) {
    normalize(kernels, norm, rows + row * stride, weights.width, out[row]);
  });
}

void Transformer::attend_to(Sequence& sequence, const float* rows, size_t count) {
  if (!weights.layers[0].cross_attention || !sequence.tokens.empty()) {
    fail(SPOKE_RUNTIME_ARGUMENT, "only an empty sequence of a model with cross-attention can ",
         "attend to an encoder's rows");
  }
  const std::lock_guard lock(mutex_);
  const auto source = std::make_shared<Sequence>();
  in_chunks(admit_rows(attention_.layout, *source, count, nullptr, nullptr), [&](Tokens chunk) {
    read_rows(rows + chunk[0].position * weights.width, weights.width, chunk.size(), {}, normed_);
    cross_attention_.start(chunk);
    for (const Layer& layer : weights.layers) {
      cross_attention_.remember(layer.cross_attention, normed_);
    }
  });
  sequence.source = source;
}

// Every row sees later ones too, so a layer has all its keys before any row goes through it.
void Transformer::encode(const spoke_encoding& job, const Check& check) {
  if (job.first_layer > job.end_layer || job.end_layer > weights.layers.size()) {
    fail(SPOKE_RUNTIME_ARGUMENT, "the encoder has only ", weights.layers.size(), " layers");
  }
  const std::lock_guard lock(mutex_);
  Sequence cache;
  const auto tokens = admit_rows(attention_.layout, cache, job.count, job.spans, job.places);
  const auto row_of = [&](const Token& token) { return job.rows + token.position * weights.width; };
  for (size_t index = job.first_layer; index < job.end_layer; ++index) {
    const Layer& layer = weights.layers[index];
    in_chunks(layer.attention ? Tokens(tokens) : Tokens(), [&](Tokens chunk) {
      read_rows(row_of(chunk[0]), weights.width, chunk.size(), layer.attention.norm, normed_);
      attention_.start(chunk);
      attention_.remember(layer.attention, normed_);
    });
    in_chunks(tokens, [&](Tokens chunk) {
      read_rows(row_of(chunk[0]), weights.width, chunk.size(), {}, residual_);
      attention_.start(chunk);
      run_layer(layer, chunk);
      pool.for_each(chunk.size(), [&](size_t token) {
        std::copy_n(residual_[token], weights.width, row_of(chunk[token]));
      });
      check();
    });
  }
}

void Transformer::apply(const Stage& stage, const float* in, size_t stride, size_t count,
                        float* out) {
  const std::lock_guard lock(mutex_);
  Rows normed(stage.inputs), product(stage.outputs);
  for (size_t first = 0; first < count; first += kTokensAtOnce) {
    normed.resize(std::min(kTokensAtOnce, count - first));
    pool.for_each(normed.size(), [&](size_t row) {
      normalize(kernels, stage.norm, in + (first + row) * stride, stage.inputs, normed[row]);
    });
    if (stage.matrix) {
      linear_.project(normed, {{stage.matrix, product}});
    }
    pool.for_each(normed.size(), [&](size_t row) {
      float* const result = (stage.matrix ? product : normed)[row];
      if (stage.activation) {
        activate(weights, kernels, *stage.activation, result, stage.outputs);
      }
      std::copy_n(result, stage.outputs, out + (first + row) * stage.outputs);
    });
  }
}

}  // namespace spoke::core
