#include "model/ranked_tokens.hpp"

#include "model/merger.hpp"

namespace spoke::core {

namespace {

template <typename ScoreAt>
Buffer<uint8_t> ties_of(size_t count, ScoreAt score_at) {
  Buffer<uint8_t> tied(count, 0);
  for (size_t place = 1; place < count; ++place) {
    tied[place] = score_at(place - 1) == score_at(place);
  }
  return std::ranges::count(tied, 1) > 0 ? std::move(tied) : Buffer<uint8_t>();
}

// `order` lists the tokens from the first to merge to the last.
Buffer<Merge> merges_in_order(const Vocabulary& vocabulary, std::span<const uint32_t> order,
                              std::span<const uint8_t> tied) {
  const Buffer<uint32_t> slots = TokenIndex::build(vocabulary);
  const TokenIndex index(vocabulary, slots);
  std::vector<uint32_t> ranks(order.size());
  for (uint32_t place = 0; place < order.size(); ++place) {
    ranks[place] = place > 0 && !tied.empty() && tied[place] ? ranks[place - 1] : place;
  }
  std::vector<std::vector<uint32_t>> by_size;
  for (uint32_t place = 0; place < order.size(); ++place) {
    const size_t size = vocabulary[order[place]].size();
    by_size.resize(std::max(by_size.size(), size + 1));
    by_size[size].push_back(place);
  }
  std::array<uint32_t, 0x80> ascii_ids;
  const auto symbol_id = [&](std::string_view symbol) {
    const uint32_t id = index.find(symbol);
    return id != kNoId && vocabulary.kinds()[id] == Kind::kNormal ? id : kNoId;
  };
  for (char byte = 0; uint32_t& id : ascii_ids) {
    id = symbol_id({&byte, 1});
    byte = static_cast<char>((byte + 1) & 0x7F);
  }
  // It writes no symbol if a character has no token.
  const auto spell = [&](std::string_view token, uint32_t* ids) {
    uint32_t count = 0;
    for (size_t at = 0; at < token.size(); at += char_at(token, at).size) {
      ids[count] = is_ascii(token[at]) ? ascii_ids[token[at] & 0x7F]
                                       : symbol_id(token.substr(at, char_at(token, at).size));
      if (ids[count++] == kNoId) {
        return Symbols{ids, 0};
      }
    }
    return Symbols{ids, count};
  };
  Buffer<Merge> merges;
  Buffer<uint32_t> ids;
  Output out;
  // A token is made of shorter ones, so those of one size are merged together.
  PairRanks::build(order.size(), [&](const PairRanks& so_far, auto insert) {
    merges = Buffer<Merge>(order.size(), {kNoId, kNoId, kNoId});
    MergeTable table = {so_far, merges, tied};
    for (size_t size = 0; size < by_size.size(); ++size) {
      uint32_t* room = ids.room_for(size * by_size[size].size());
      out.symbols.clear();
      for (const uint32_t place : by_size[size]) {
        out.symbols.push(spell(vocabulary[order[place]], std::exchange(room, room + size)));
      }
      merge_words(table, out.symbols, 0, out);
      for (const Symbols* parts = out.symbols.data(); const uint32_t place : by_size[size]) {
        if (const Symbols& word = *parts++; word.count == 2) {
          merges[place] = {word.ids[0], word.ids[1], order[place]};
          table.remember(ranks[place], merges[place]);
          if (!insert(word.ids[0], word.ids[1], ranks[place])) {
            return false;
          }
        }
      }
    }
    return true;
  });
  merges.set_end(std::remove_if(merges.begin(), merges.end(),
                                [](const Merge& merge) { return merge.result == kNoId; }));
  return merges;
}

}  // namespace

RankedMerges merges_of_scored_tokens(const Vocabulary& vocabulary, std::span<const float> scores) {
  require(scores.size() == vocabulary.size(), "the tokens and their scores differ in number");
  std::vector<uint32_t> order;
  for (uint32_t id = 0; id < vocabulary.size(); ++id) {
    if (const Kind kind = vocabulary.kinds()[id]; kind == Kind::kNormal || kind == Kind::kUnused) {
      order.push_back(id);
    }
  }
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t id) { return scores[id]; });
  Buffer<Merge> merges = merges_in_order(
      vocabulary, order, ties_of(order.size(), [&](size_t place) { return scores[order[place]]; }));
  Buffer<uint8_t> tied =
      ties_of(merges.size(), [&](size_t place) { return scores[merges[place].result]; });
  return {std::move(merges), std::move(tied)};
}

}  // namespace spoke::core
