// The rank of each pair of tokens, and the token that it becomes.
#pragma once

#include <array>
#include <unordered_map>

#include "model/tables.hpp"
#include "model/vocabulary.hpp"

namespace spoke::core {

struct Merge {
  uint32_t left;
  uint32_t right;
  uint32_t result;
};

// A cuckoo table, since whether a pair merges cannot be predicted. Its last two words are the
// multipliers of its hash functions.
class PairRanks {
 public:
  static constexpr int kRankBits = 21;
  // Above every rank.
  static constexpr uint32_t kNoRank = kIdLimit;

  // Calls `fill(insert)`, again if need be. A pair that is inserted twice has the later rank.
  // `insert(left, right, rank)` returns false if the filling has to start over.
  template <typename Fill>
  static Buffer<uint64_t> build(size_t pairs, Fill fill) {
    for (int attempt = 0;; ++attempt) {
      Buffer<uint64_t> slots = empty_slots(pairs, attempt);
      const PairRanks table(slots, 0);
      const auto insert = [&](uint32_t left, uint32_t right, uint32_t rank) {
        return table.try_insert(slots.data(), pair_key(left, right), rank);
      };
      if (fill(table, insert)) {
        return slots;
      }
    }
  }

  PairRanks() = default;
  PairRanks(std::span<const uint64_t> slots, size_t rank_count);

  // It has no branch: the key cancels out of a matching slot and leaves its rank, and any other
  // slot stays larger.
  [[gnu::always_inline]] uint32_t rank(uint32_t left, uint32_t right) const {
    const uint64_t pair = uint64_t{left} << kRankBits | right, key = pair << kRankBits;
    const uint64_t closest =
        std::min(slots_[home_of_pair(pair, 0)] ^ key, slots_[home_of_pair(pair, 1)] ^ key);
    return static_cast<uint32_t>(std::min<uint64_t>(closest, kNoRank));
  }

  void prefetch(uint32_t left, uint32_t right) const {
    const uint64_t pair = uint64_t{left} << kRankBits | right;
    __builtin_prefetch(slots_ + home_of_pair(pair, 0));
    __builtin_prefetch(slots_ + home_of_pair(pair, 1));
  }

 private:
  static Buffer<uint64_t> empty_slots(size_t pairs, int attempt);

  static uint64_t pair_key(uint64_t left, uint64_t right) {
    return (left << kRankBits | right) << kRankBits;
  }

  size_t home_of_pair(uint64_t pair, int choice) const {
    return pair * multipliers_[choice] >> shift_;
  }
  size_t home(uint64_t key, int choice) const { return home_of_pair(key >> kRankBits, choice); }

  bool try_insert(uint64_t* slots, uint64_t key, uint32_t rank) const;

  const uint64_t* slots_ = nullptr;
  std::array<uint64_t, 2> multipliers_ = {};
  int shift_ = 0;
};

struct MergeTable {
  // `tied` marks each merge that has the rank of the one before it, or is empty.
  static MergeTable make(std::span<const Merge> merges, std::span<const uint8_t> tied,
                         Tables& tables, const Vocabulary& vocabulary);

  uint32_t result(uint32_t rank, uint32_t left, uint32_t right) const {
    if (merges.empty()) {
      return rank;
    }
    return is_shared(rank) ? tied_result(left, right) : merges[rank].result;
  }

  // Each merge has to pass through here before `result` is asked for it.
  void remember(uint32_t rank, const Merge& merge);

  bool is_shared(uint32_t rank) const { return rank + 1 < tied.size() && tied[rank + 1]; }
  uint32_t tied_result(uint32_t left, uint32_t right) const;

  PairRanks ranks;
  // A rank is the index of the first merge that has it. But where each merge's result has an id no
  // lower than the one before, that id serves as its rank, which saves a lookup, and this is empty.
  std::span<const Merge> merges;
  std::span<const uint8_t> tied;
  // By their pairs, the results of the merges that share a rank.
  std::unordered_map<uint64_t, uint32_t> tied_results = {};
  // The rank of the tokens of two bytes, if the model fills it in.
  const uint32_t* byte_pair_ranks = nullptr;
};

}  // namespace spoke::core
