#include "admission.hpp"

#include "failure.hpp"
#include "rotary.hpp"

namespace spoke::core {
namespace {

constexpr size_t kMostRows = 1 << 24;

void validate(const Weights& weights, const Step& step) {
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
  if (weights.layers[0].cross_attention && !step.sequence->source) {
    fail(SPOKE_RUNTIME_ARGUMENT, "this model writes down what it hears, and was given no audio");
  }
  for (const auto& insert : step.sequence->inserts) {
    if (insert->is_joint && insert->position < length && length < insert->end()) {
      fail(SPOKE_RUNTIME_ARGUMENT, "a step cannot end among embeddings that see each other");
    }
  }
}

// Gives a token its insert and its places.
void locate(Token& token) {
  size_t place = token.position;
  for (const auto& insert : token.sequence->inserts) {
    if (insert->end() <= token.position) {
      place = place + insert->extent - insert->count;
    } else if (insert->position <= token.position) {
      token.insert = insert.get();
      token.end = insert->is_joint ? insert->end() : token.end;
    }
  }
  token.places = {place, place, place};
  if (token.insert != nullptr && !token.insert->places.empty()) {
    const size_t row = token.position - token.insert->position;
    for (size_t axis = 0; axis < 3; ++axis) {
      token.places[axis] = place - row + token.insert->places[3 * row + axis];
    }
  }
}

}  // namespace

std::vector<Token> admit(const Weights& weights, const PageLayout& layout,
                         std::span<const Step> steps) {
  for (const Step& step : steps) {
    validate(weights, step);
    if (std::ranges::count(steps, step.sequence, &Step::sequence) > 1) {
      fail(SPOKE_RUNTIME_ARGUMENT, "two steps of one pass have the same sequence");
    }
  }
  std::vector<Token> tokens;
  for (const Step& step : steps) {
    Sequence& sequence = *step.sequence;
    const size_t known = sequence.tokens.size(), length = known + step.tokens.size();
    if (const bool is_long = takes_long_frequencies(weights, length); is_long != sequence.is_long) {
      sequence.is_long = is_long;
      sequence.cached = 0;
    }
    sequence.prepare(layout, sequence.cached, length);
    sequence.tokens.reserve(round_up(length, 1024));
    for (size_t at = sequence.cached; at < length; ++at) {
      const bool has_logits = at + step.logit_rows >= length;
      const size_t row = has_logits ? at + step.logit_rows - length : 0;
      float* const logits = has_logits ? step.logits + row * weights.vocabulary : nullptr;
      const int32_t id = at < known ? sequence.tokens[at] : step.tokens[at - known];
      tokens.push_back({id, &sequence, at, length, logits, 0, at + 1, {}, nullptr});
      locate(tokens.back());
    }
  }
  return tokens;
}

std::vector<Token> admit_rows(const PageLayout& layout, Sequence& cache, size_t count,
                              const int32_t* spans, const int32_t* places) {
  if (count == 0 || count > kMostRows) {
    fail(SPOKE_RUNTIME_ARGUMENT, "there must be from 1 to ", kMostRows, " rows, not ", count);
  }
  std::vector<Token> tokens;
  for (size_t at = 0; at < count; ++at) {
    Token token = {0, &cache, at, count, nullptr, 0, count, {at, at, at}, nullptr};
    if (spans != nullptr) {
      token.first = spans[2 * at];
      token.end = spans[2 * at + 1];
    }
    if (token.first >= token.end || token.end > count) {
      fail(SPOKE_RUNTIME_ARGUMENT, "the span of row ", at, " is empty or out of range");
    }
    if (places != nullptr) {
      std::copy_n(places + 3 * at, 3, token.places.begin());
    }
    tokens.push_back(token);
  }
  cache.prepare(layout, 0, count);
  cache.cached = count;
  return tokens;
}

void insert(const Weights& weights, Sequence& sequence, size_t position,
            const spoke_embeddings& embeddings) {
  const auto [rows, count, layers, places, is_joint] = embeddings;
  if (count == 0 || count > weights.context || position > weights.context - count) {
    fail(SPOKE_RUNTIME_ARGUMENT, count, " embeddings at ", position,
         " do not fit the model's context of ", weights.context);
  }
  if (layers == 0 || layers > weights.layers.size() + 1) {
    fail(SPOKE_RUNTIME_ARGUMENT, "embeddings for ", layers, " layers do not fit the model");
  }
  Insert made = {position, count, layers,       {rows, rows + layers * count * weights.width},
                 {},       count, is_joint != 0};
  if (places != nullptr) {
    made.places.assign(places, places + 3 * count);
    if (std::ranges::min(made.places) < 0) {
      fail(SPOKE_RUNTIME_ARGUMENT, "a place of an embedding is negative");
    }
    made.extent = size_t(std::ranges::max(made.places)) + 1;
  }
  if (position < sequence.tokens.size()) {
    fail(SPOKE_RUNTIME_ARGUMENT, "embeddings cannot replace tokens that the sequence has");
  }
  auto inserts = sequence.inserts;
  std::erase_if(inserts, [&](const auto& other) { return other->position >= position; });
  if (!inserts.empty() && inserts.back()->end() > position) {
    fail(SPOKE_RUNTIME_ARGUMENT, "two runs of embeddings overlap");
  }
  inserts.push_back(std::make_shared<Insert>(std::move(made)));
  sequence.inserts = std::move(inserts);
}

}  // namespace spoke::core
