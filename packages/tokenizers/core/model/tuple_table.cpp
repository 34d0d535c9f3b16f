#include "model/tuple_table.hpp"

#include <functional>
#include <unordered_map>

namespace spoke::core {
namespace {

std::vector<uint32_t> checked_results(std::span<const Merge> listed, const Vocabulary& vocabulary) {
  std::vector<uint32_t> results;
  bool is_sound = true;
  bool goes_on = false;
  for (const Merge& entry : listed) {
    is_sound &= goes_on ? entry.left == kNoId : entry.left < vocabulary.size();
    is_sound &= entry.right < vocabulary.size();
    goes_on = entry.result == kNoId;
    if (!goes_on) {
      is_sound &= entry.result < vocabulary.size();
      results.push_back(entry.result);
    }
  }
  require(is_sound && !goes_on, "a merge uses an id that is not in the vocabulary");
  return results;
}

struct MergeTrie {
  MergeTrie(std::span<const Merge> listed, uint32_t first_node, bool ranks_by_result) {
    edges.reserve(listed.size());
    uint32_t node = 0;
    uint32_t index = 0;
    for (const Merge& entry : listed) {
      const uint64_t from = entry.left == kNoId ? node : entry.left;
      uint32_t& target =
          edges.try_emplace(from << 32 | entry.right, PairRanks::kNoRank).first->second;
      const bool is_node = target >= first_node && target != PairRanks::kNoRank;
      if (entry.result != kNoId) {
        uint32_t& rank = is_node ? node_ranks[target - first_node] : target;
        rank = ranks_by_result ? entry.result : index++;
      } else if (!is_node) {
        node_ranks.push(target);
        target = first_node + static_cast<uint32_t>(node_ranks.size()) - 1;
      }
      node = target;
    }
  }

  Buffer<uint64_t> slots() const {
    // Sorted, so that a compiled file does not depend on the standard library's hashing.
    std::vector<std::pair<uint64_t, uint32_t>> sorted(edges.begin(), edges.end());
    std::ranges::sort(sorted);
    return PairRanks::build(sorted.size(), [&](const PairRanks&, auto insert) {
      return std::ranges::all_of(sorted, [&](const auto& edge) {
        const auto [key, target] = edge;
        return insert(static_cast<uint32_t>(key >> 32), static_cast<uint32_t>(key), target);
      });
    });
  }

  std::unordered_map<uint64_t, uint32_t> edges;
  Buffer<uint32_t> node_ranks;
};

}  // namespace

bool TupleTable::is_needed(std::span<const Merge> listed) {
  return std::ranges::find(listed, kNoId, &Merge::result) != listed.end();
}

TupleTable::TupleTable(std::span<const Merge> listed, Tables& tables, const Vocabulary& vocabulary)
    : results_(checked_results(listed, vocabulary)) {
  const size_t first_node = std::max<size_t>(vocabulary.size(), results_.size());
  require(first_node + listed.size() - results_.size() < kIdLimit, "there are too many merges");
  first_node_ = static_cast<uint32_t>(first_node);
  const bool by_result =
      std::ranges::adjacent_find(results_, std::greater_equal()) == results_.end();
  results_.resize(by_result ? 0 : first_node);

  std::optional<MergeTrie> trie;
  const auto slots =
      tables.get([&] { return trie.emplace(listed, first_node_, by_result).slots(); });
  node_ranks_ = tables.get([&] { return std::move(trie->node_ranks); });
  const auto is_rank = [&](uint32_t rank) {
    return rank < first_node || rank == PairRanks::kNoRank;
  };
  require(first_node + node_ranks_.size() < kIdLimit && std::ranges::all_of(node_ranks_, is_rank),
          "the table of merges has a rank that no merge has");
  ranks = PairRanks(slots, first_node + node_ranks_.size());
}

}  // namespace spoke::core
