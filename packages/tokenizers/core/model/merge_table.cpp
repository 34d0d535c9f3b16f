#include "model/merge_table.hpp"

#include <random>

namespace spoke::core {
namespace {

static_assert(PairRanks::kNoRank == (1u << PairRanks::kRankBits) - 1);

constexpr uint64_t kEmptySlot = ~uint64_t{0};
constexpr int kMostEvictions = 256;
constexpr int kAttemptsPerSize = 8;

}  // namespace

// Cuckoo hashing with two choices needs a table that is less than half full.
Buffer<uint64_t> PairRanks::empty_slots(size_t pairs, int attempt) {
  const size_t count = std::bit_ceil(pairs * 9 / 4 + 2) << attempt / kAttemptsPerSize;
  Buffer<uint64_t> slots(count + 2, kEmptySlot);
  std::mt19937_64 random(attempt);
  slots[count] = random() | 1;
  slots[count + 1] = random() | 1;
  return slots;
}

PairRanks::PairRanks(std::span<const uint64_t> slots, size_t rank_count) : slots_(slots.data()) {
  require(slots.size() >= 4 && std::has_single_bit(slots.size() - 2),
          "the table of merges has the wrong size");
  const size_t count = slots.size() - 2;
  multipliers_ = {slots[count], slots[count + 1]};
  shift_ = 64 - std::countr_zero(count);
  // One more than kNoRank wraps to 0.
  uint32_t beyond = 0;
  for (const uint64_t slot : slots.first(count)) {
    beyond |= static_cast<uint32_t>(rank_count) - (static_cast<uint32_t>(slot + 1) & kNoRank);
  }
  require(beyond <= kNoRank, "the table of merges has a rank that no merge has");
}

bool PairRanks::try_insert(uint64_t* slots, uint64_t key, uint32_t rank) const {
  uint64_t entry = key | rank;
  for (const int choice : {0, 1}) {
    uint64_t& slot = slots[home(key, choice)];
    if ((slot ^ key) < kNoRank) {
      slot = entry;
      return true;
    }
  }
  size_t index = home(entry, slots[home(entry, 0)] == kEmptySlot ? 0 : 1);
  for (int evictions = 0; evictions < kMostEvictions; ++evictions) {
    std::swap(entry, slots[index]);
    if (entry == kEmptySlot) {
      return true;
    }
    index = home(entry, index == home(entry, 0) ? 1 : 0);
  }
  return false;
}

MergeTable MergeTable::make(std::span<const Merge> merges, std::span<const uint8_t> tied,
                            Tables& tables, const Vocabulary& vocabulary) {
  require(merges.size() < kIdLimit, "there are too many merges");
  require(tied.empty() || tied.size() == merges.size(), "the ties do not match the merges");
  bool is_sound = true;
  for (const Merge& merge : merges) {
    is_sound &= std::max({merge.left, merge.right, merge.result}) < vocabulary.size();
  }
  require(is_sound, "a merge uses an id that is not in the vocabulary");
  const bool by_result = tied.empty() && std::ranges::is_sorted(merges, {}, &Merge::result);
  const auto slots = tables.get([&] {
    return PairRanks::build(merges.size(), [&](const PairRanks&, auto insert) {
      for (uint32_t index = 0, rank = 0; index < merges.size(); ++index) {
        rank = !tied.empty() && tied[index] ? rank : index;
        if (!insert(merges[index].left, merges[index].right,
                    by_result ? merges[index].result : rank)) {
          return false;
        }
      }
      return true;
    });
  });
  if (by_result) {
    return {PairRanks(slots, vocabulary.size()), {}, {}};
  }
  MergeTable table = {PairRanks(slots, merges.size()), merges, tied};
  for (uint32_t index = 0, rank = 0; index < tied.size(); ++index) {
    rank = tied[index] ? rank : index;
    table.remember(rank, merges[index]);
  }
  return table;
}

void MergeTable::remember(uint32_t rank, const Merge& merge) {
  if (is_shared(rank)) {
    tied_results[uint64_t{merge.left} << 32 | merge.right] = merge.result;
  }
}

[[gnu::noinline]] uint32_t MergeTable::tied_result(uint32_t left, uint32_t right) const {
  const auto found = tied_results.find(uint64_t{left} << 32 | right);
  require(found != tied_results.end(), "the table of merges has a pair that no merge has");
  return found->second;
}

}  // namespace spoke::core
