#include "bpe/merge_table.hpp"

#include <bit>
#include <random>
#include <stdexcept>
#include <string>

namespace spoke::core {
namespace {

static_assert(MergeTable::kNoRank == (1u << MergeTable::kRankBits) - 1);

constexpr uint64_t kEmptySlot = ~uint64_t{0};
constexpr size_t kBytePairs = 256 * 256;
constexpr int kMostEvictions = 256;
constexpr int kAttemptsPerSize = 8;

void check_byte_ids(const Vocabulary& vocabulary, std::span<const uint32_t> byte_ids) {
  if (byte_ids.size() != 256) {
    throw std::invalid_argument("there must be 256 byte ids");
  }
  for (size_t byte = 0; byte < byte_ids.size(); ++byte) {
    if (vocabulary.token(byte_ids[byte]) != std::string(1, static_cast<char>(byte))) {
      throw std::invalid_argument("the id of byte " + std::to_string(byte) + " is not that byte");
    }
  }
}

void check_merges(const Vocabulary& vocabulary, std::span<const spoke_merge> merges) {
  if (merges.size() >= SPOKE_ID_LIMIT) {
    throw std::invalid_argument("there must be fewer merges than " +
                                std::to_string(SPOKE_ID_LIMIT));
  }
  for (size_t rank = 0; rank < merges.size(); ++rank) {
    for (const uint32_t id : {merges[rank].left, merges[rank].right, merges[rank].result}) {
      if (vocabulary.token(id).empty()) {
        throw std::invalid_argument("merge " + std::to_string(rank) + " uses id " +
                                    std::to_string(id) + ", which is not in the vocabulary");
      }
    }
  }
}

}  // namespace

MergeTable::MergeTable(const Vocabulary& vocabulary, std::span<const uint32_t> byte_ids,
                       std::span<const spoke_merge> merges)
    : byte_pair_ranks_(kBytePairs), never_joined_(kBytePairs, 1) {
  check_byte_ids(vocabulary, byte_ids);
  check_merges(vocabulary, merges);
  std::ranges::copy(byte_ids, byte_ids_.begin());
  fill_slots(merges);

  results_.reserve(merges.size());
  for (const spoke_merge& merge : merges) {
    results_.push_back(merge.result);
    const char seam[] = {vocabulary.token(merge.left).back(), vocabulary.token(merge.right)[0]};
    never_joined_[pair_index(seam)] = 0;
  }
  for (size_t index = 0; index < kBytePairs; ++index) {
    const char pair[] = {static_cast<char>(index), static_cast<char>(index >> 8)};
    byte_pair_ranks_[pair_index(pair)] = rank(byte_id(pair[0]), byte_id(pair[1]));
  }
}

void MergeTable::fill_slots(std::span<const spoke_merge> merges) {
  std::mt19937_64 random;
  // Cuckoo hashing with two choices needs a table that is less than half full.
  const size_t smallest = std::bit_ceil(merges.size() * 9 / 4 + 2);
  for (int attempt = 0;; ++attempt) {
    slots_ = Buffer<uint64_t>(smallest << attempt / kAttemptsPerSize, kEmptySlot);
    shift_ = 64 - std::countr_zero(slots_.size());
    multipliers_ = {random() | 1, random() | 1};
    uint32_t next = 0;
    while (next < merges.size() &&
           try_insert(pair_key(merges[next].left, merges[next].right), next)) {
      ++next;
    }
    if (next == merges.size()) {
      return;
    }
  }
}

bool MergeTable::try_insert(uint64_t key, uint32_t rank) {
  uint64_t entry = key | rank;
  for (const int choice : {0, 1}) {
    uint64_t& slot = slots_[home(key, choice)];
    if ((slot ^ key) < kNoRank) {
      slot = entry;
      return true;
    }
  }
  size_t index = home(entry, 0);
  for (int evictions = 0; evictions < kMostEvictions; ++evictions) {
    std::swap(entry, slots_[index]);
    if (entry == kEmptySlot) {
      return true;
    }
    index = home(entry, index == home(entry, 0) ? 1 : 0);
  }
  return false;
}

}  // namespace spoke::core
