#include "rotary.hpp"

#include <cmath>

namespace spoke::core {

bool takes_long_frequencies(const Weights& weights, size_t length) {
  return std::ranges::any_of(weights.ropes, [length](const Rope& rope) {
    return (!rope.long_frequencies.empty() || rope.long_table) && length > rope.short_length;
  });
}

void Rotary::start(Tokens tokens) {
  for (size_t index = 0; index < turns_.size(); ++index) {
    const Rope& rope = weights_.ropes[index];
    const size_t pairs = rope.pairs;
    turns_[index].resize(tokens.size() * pairs * 2);
    float* out = turns_[index].data();
    for (const Token& token : tokens) {
      const bool is_long = token.length > rope.short_length;
      const bool switches = is_long && !rope.long_frequencies.empty();
      const float scale = is_long ? rope.long_scale : rope.scale;
      if (rope.table) {
        const Matrix& table = is_long && rope.long_table ? rope.long_table : rope.table;
        read_row(table, std::min(token.places[0], table.rows - 1), out);
      }
      for (size_t pair = 0; !rope.table && pair < pairs; ++pair) {
        float frequency = (switches ? rope.long_frequencies : rope.frequencies)[pair];
        if (is_long && rope.growth > 0 && pair > 0) {
          const double stretch = rope.growth * (double(token.length) / rope.short_length - 1) + 1;
          frequency /= std::pow(stretch, double(pair) / (pairs - 1));
        }
        // In single precision, as the models were trained.
        const float angle = token.places[rope.axes.empty() ? 0 : rope.axes[pair]] * frequency;
        out[pair] = std::cos(angle) * scale;
        out[pairs + pair] = std::sin(angle) * scale;
      }
      out += pairs * 2;
    }
  }
}

void Rotary::turn(size_t rope, size_t token, float* head) const {
  const size_t pairs = weights_.ropes[rope].pairs;
  const float* cosines = turns_[rope].data() + token * pairs * 2;
  const float* sines = cosines + pairs;
  const auto turn_pairs = [&](size_t step, size_t partner) {
    for (size_t pair = 0; pair < pairs; ++pair) {
      const float first = head[pair * step];
      const float second = head[pair * step + partner];
      head[pair * step] = first * cosines[pair] - second * sines[pair];
      head[pair * step + partner] = second * cosines[pair] + first * sines[pair];
    }
  };
  weights_.rope_interleaves ? turn_pairs(2, 1) : turn_pairs(1, pairs);
}

}  // namespace spoke::core
