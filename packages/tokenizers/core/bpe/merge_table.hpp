// The rank of each pair of tokens, and the token that it becomes.
#pragma once

#include <spoke/tokenizers.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <vector>

#include "buffer.hpp"
#include "vocabulary.hpp"

namespace spoke::core {

class MergeTable {
 public:
  static constexpr int kRankBits = 21;
  // Above every rank.
  static constexpr uint32_t kNoRank = SPOKE_ID_LIMIT;

  MergeTable(const Vocabulary& vocabulary, std::span<const uint32_t> byte_ids,
             std::span<const spoke_merge> merges);

  uint32_t byte_id(char byte) const { return byte_ids_[static_cast<uint8_t>(byte)]; }
  uint32_t result(uint32_t rank) const { return results_[rank]; }

  // Whether a pair merges cannot be predicted, so this is a cuckoo table, read with no branch: the
  // key cancels out of a matching slot and leaves its rank, and any other slot stays larger.
  uint32_t rank(uint32_t left, uint32_t right) const {
    const uint64_t key = pair_key(left, right);
    const uint64_t closest = std::min(slots_[home(key, 0)] ^ key, slots_[home(key, 1)] ^ key);
    return static_cast<uint32_t>(std::min<uint64_t>(closest, kNoRank));
  }

  uint32_t byte_pair_rank(const char* pair) const { return byte_pair_ranks_[pair_index(pair)]; }

  // 1 if no merge joins a token that ends in pair[0] to one that starts with pair[1]. A word that
  // is cut there has the same tokens.
  uint8_t never_joined(const char* pair) const { return never_joined_[pair_index(pair)]; }

 private:
  static uint64_t pair_key(uint64_t left, uint64_t right) {
    return (left << kRankBits | right) << kRankBits;
  }

  static uint16_t pair_index(const char* pair) {
    uint16_t index;
    std::memcpy(&index, pair, sizeof index);
    return index;
  }

  size_t home(uint64_t key, int choice) const {
    return (key >> kRankBits) * multipliers_[choice] >> shift_;
  }

  void fill_slots(std::span<const spoke_merge> merges);
  bool try_insert(uint64_t key, uint32_t rank);

  std::array<uint32_t, 256> byte_ids_;
  std::vector<uint32_t> results_;
  Buffer<uint64_t> slots_;
  std::array<uint64_t, 2> multipliers_;
  int shift_;
  std::vector<uint32_t> byte_pair_ranks_;
  std::vector<uint8_t> never_joined_;
};

}  // namespace spoke::core
