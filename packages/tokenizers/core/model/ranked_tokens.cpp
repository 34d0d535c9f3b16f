#include "model/ranked_tokens.hpp"

#include <numeric>

#include "model/merger.hpp"

namespace spoke::core {

Buffer<Merge> merges_of_ranked_tokens(const Vocabulary& vocabulary, std::span<const uint32_t> order,
                                      std::span<const uint8_t> tied) {
  const auto is_known = [&](uint32_t id) { return vocabulary.has(id); };
  require(order.size() < kIdLimit && std::ranges::all_of(order, is_known) &&
              (tied.empty() || tied.size() == order.size()),
          "the ranks do not match the tokens");
  const Buffer<uint32_t> slots = TokenIndex::build(vocabulary);
  const TokenIndex index(vocabulary, slots);
  std::vector<uint32_t> ranks(order.size());
  for (uint32_t place = 0; place < order.size(); ++place) {
    ranks[place] = place > 0 && !tied.empty() && tied[place] ? ranks[place - 1] : place;
  }
  std::vector<uint32_t> shortest_first(order.size());
  std::iota(shortest_first.begin(), shortest_first.end(), 0);
  std::ranges::stable_sort(shortest_first, {},
                           [&](uint32_t place) { return vocabulary[order[place]].size(); });

  Buffer<Merge> merges;
  Buffer<uint32_t> symbols;
  Output out{.ids = &symbols, .scratch = {}};
  PairRanks::build(order.size(), [&](const PairRanks& so_far, auto insert) {
    merges = Buffer<Merge>(order.size(), {kNoId, kNoId, kNoId});
    return std::ranges::all_of(shortest_first, [&](uint32_t place) {
      const std::string_view token = vocabulary[order[place]];
      symbols.clear();
      for (size_t at = 0; at < token.size(); at += char_at(token, at).size) {
        const uint32_t id = index.find(token.substr(at, char_at(token, at).size));
        if (id == kNoId || vocabulary.kinds()[id] != Kind::kNormal) {
          return true;
        }
        symbols.push(id);
      }
      merge_symbols({so_far, merges, tied}, out, 0, nullptr, 0);
      if (symbols.size() != 2) {
        return true;
      }
      merges[place] = {symbols[0], symbols[1], order[place]};
      return insert(symbols[0], symbols[1], ranks[place]);
    });
  });
  merges.set_end(std::remove_if(merges.begin(), merges.end(),
                                [](const Merge& merge) { return merge.result == kNoId; }));
  return merges;
}

}  // namespace spoke::core
