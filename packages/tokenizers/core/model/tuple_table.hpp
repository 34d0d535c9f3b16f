// The ranks of merges, where some have more than two parts.
#pragma once

#include "model/merge_table.hpp"

namespace spoke::core {

// A trie in one table of pairs. Two tokens lead to a rank, to no rank, or to a node, which with
// the next token leads on in the same way.
//
// A merge of n parts is listed as n - 1 entries. All but the first have kNoId on the left, and all
// but the last have kNoId as their result.
class TupleTable {
 public:
  static bool is_needed(std::span<const Merge> listed);

  TupleTable(std::span<const Merge> listed, Tables& tables, const Vocabulary& vocabulary);

  bool is_node(uint32_t found) const { return found - first_node_ < node_ranks_.size(); }
  // Of the merge whose last part leads to this node, or kNoRank.
  uint32_t rank_at(uint32_t node) const { return node_ranks_[node - first_node_]; }
  uint32_t result(uint32_t rank) const { return results_.empty() ? rank : results_[rank]; }

  PairRanks ranks;
  // What the tokens of two bytes lead to, if the model fills it in.
  const uint32_t* byte_pair_ranks = nullptr;

 private:
  // Nodes are numbered from above every id and every rank.
  uint32_t first_node_;
  std::span<const uint32_t> node_ranks_;
  // Empty where the results' ids rise, and so serve as the ranks.
  std::vector<uint32_t> results_;
};

}  // namespace spoke::core
