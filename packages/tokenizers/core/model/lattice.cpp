#include "model/lattice.hpp"

#include <cmath>

namespace spoke::core {
namespace {

using Arrival = Lattice::Arrival;

constexpr Arrival kUnreached = {0, kNoId, kNoId};
constexpr double kLargestSingleSum = 100000;

template <typename Score>
void search(const Lattice& lattice, std::string_view word, Arrival* arrivals) {
  std::fill_n(arrivals, word.size() + 1, kUnreached);
  size_t furthest = 0;
  for (size_t begin = 0, size; begin < word.size(); begin += size) {
    size = char_at(word, begin).size;
    const Arrival& here = arrivals[begin];
    if (std::is_same_v<Score, float> && std::abs(here.score) > kLargestSingleSum) {
      const auto base = static_cast<Score>(here.score);
      for (size_t end = begin; end <= furthest; ++end) {
        arrivals[end].score = static_cast<Score>(arrivals[end].score) - base;
      }
    }
    const auto so_far = static_cast<Score>(here.score);
    lattice.for_each_token(word, begin, size, [&](size_t end, uint32_t id, double score) {
      const Score sum = static_cast<Score>(score) + so_far;
      if (arrivals[end].begin == kNoId || sum > arrivals[end].score) {
        arrivals[end] = {sum, static_cast<uint32_t>(begin), needed(id)};
        furthest = std::max(furthest, end);
      }
    });
  }
}

// Adds a way of this weight to those so far, and lets it replace their choice by its share. The
// weights are logarithms.
void offer(Arrival& chosen, Arrival way, Output& out) {
  if (chosen.begin != kNoId) {
    const double gap = way.score - chosen.score;
    const double total = std::max(way.score, chosen.score) + std::log1p(std::exp(-std::abs(gap)));
    way = out.random() < std::exp(way.score - total) ? way : chosen;
    way.score = total;
  }
  chosen = way;
}

void draw_among_best(const Lattice& lattice, std::string_view word, double alpha, size_t count,
                     Output& out, Arrival* arrivals) {
  struct Path {
    Arrival last;
    // Which of the paths to its beginning it goes on from.
    uint32_t parent;
  };
  std::vector<std::vector<Path>> paths(word.size() + 1);
  const auto keep_best = [&](size_t position) {
    std::ranges::stable_sort(paths[position], std::greater(), [](Path p) { return p.last.score; });
    paths[position].resize(std::min(count, paths[position].size()));
    paths[position].shrink_to_fit();
  };
  paths[0].push_back({});
  for (uint32_t begin = 0, size; begin < word.size(); begin += size) {
    size = char_at(word, begin).size;
    keep_best(begin);
    lattice.for_each_token(word, begin, size, [&](size_t end, uint32_t id, double score) {
      for (uint32_t parent = 0; parent < paths[begin].size(); ++parent) {
        paths[end].push_back({{paths[begin][parent].last.score + score, begin, id}, parent});
      }
    });
  }
  keep_best(word.size());
  Arrival chosen = kUnreached;
  for (uint32_t index = 0; index < paths.back().size(); ++index) {
    offer(chosen, {alpha * paths.back()[index].last.score, 0, index}, out);
  }
  for (size_t end = word.size(), index = chosen.id; end > 0; end = arrivals[end].begin) {
    arrivals[end] = paths[end][index].last;
    index = paths[end][index].parent;
  }
}

}  // namespace

void Lattice::find_best(std::string_view word, bool as_sentencepiece, Arrival* arrivals) const {
  (as_sentencepiece ? search<float> : search<double>)(*this, word, arrivals);
}

void Lattice::draw(std::string_view word, double alpha, size_t best, Output& out,
                   Arrival* arrivals) const {
  if (best > 0) {
    return draw_among_best(*this, word, alpha, best, out, arrivals);
  }
  std::fill_n(arrivals, word.size() + 1, kUnreached);
  for (uint32_t begin = 0, size; begin < word.size(); begin += size) {
    size = char_at(word, begin).size;
    for_each_token(word, begin, size, [&](size_t end, uint32_t id, double score) {
      offer(arrivals[end], {arrivals[begin].score + alpha * score, begin, id}, out);
    });
  }
}

}  // namespace spoke::core
