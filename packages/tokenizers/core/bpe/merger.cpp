#include "bpe/merger.hpp"

#include <functional>
#include <limits>
#include <queue>
#include <stdexcept>

namespace spoke::core {
namespace {

constexpr uint32_t kNoRank = MergeTable::kNoRank;
constexpr int kPositionBits = 6;
constexpr size_t kUsualWord = 16;
constexpr size_t kLongestScanned = size_t{1} << kPositionBits;

struct Link {
  uint32_t previous;
  uint32_t next;
};

// The tokens of a word, as a linked list. Each stays at the position of its first byte.
class Chain {
 public:
  Chain(const MergeTable& table, std::string_view word, uint32_t* ids, Link* links)
      : table_(table), ids_(ids), links_(links), size_(static_cast<uint32_t>(word.size())) {
    for (uint32_t position = 0; position < size_; ++position) {
      ids[position] = table.byte_id(word[position]);
      links[position] = {position - 1, position + 1};
    }
  }

  // Calls `set_rank(position, rank)` for each token whose pair with the next one has changed.
  template <typename SetRank>
  void merge(uint32_t position, uint32_t rank, SetRank set_rank) {
    const uint32_t id = table_.result(rank);
    const uint32_t previous = links_[position].previous;
    const uint32_t absorbed = links_[position].next;
    const uint32_t next = links_[absorbed].next;
    ids_[position] = id;
    links_[position].next = next;
    links_[next].previous = position;
    set_rank(absorbed, kNoRank);
    set_rank(position, next < size_ ? table_.rank(id, ids_[next]) : kNoRank);
    if (position > 0) {
      set_rank(previous, table_.rank(ids_[previous], id));
    }
  }

  uint32_t* compact() {
    uint32_t* end = ids_;
    for (uint32_t position = 0; position < size_; position = links_[position].next) {
      *end++ = ids_[position];
    }
    return end;
  }

 private:
  const MergeTable& table_;
  uint32_t* ids_;
  // One more than the word has bytes.
  Link* links_;
  uint32_t size_;
};

// Quadratic, but the search for the next pair has a fixed length and no branch to mispredict.
template <size_t kCapacity>
uint32_t* merge_by_scanning(const MergeTable& table, std::string_view word, uint32_t* ids) {
  constexpr int32_t kNoCandidate = kNoRank << kPositionBits;
  Link links[kCapacity + 1];
  // Signed, because SSE2 has no unsigned comparison.
  std::array<int32_t, kCapacity> candidates;
  candidates.fill(kNoCandidate);
  Chain chain(table, word, ids, links);
  const auto set_rank = [&candidates](uint32_t position, uint32_t rank) {
    candidates[position] = rank << kPositionBits | position;
  };

  const uint32_t pairs = static_cast<uint32_t>(word.size() - 1);
  for (uint32_t position = 0; position < pairs; ++position) {
    set_rank(position, table.byte_pair_rank(&word[position]));
  }
  while (true) {
    int32_t best = kNoCandidate;
    for (const int32_t candidate : candidates) {
      best = std::min(best, candidate);
    }
    if (best == kNoCandidate) {
      return chain.compact();
    }
    chain.merge(best % kLongestScanned, best >> kPositionBits, set_rank);
  }
}

uint32_t* merge_by_heap(const MergeTable& table, std::string_view word, uint32_t* ids) {
  if (word.size() >= std::numeric_limits<uint32_t>::max()) {
    throw std::invalid_argument("a single word must be shorter than 4 GiB");
  }
  std::vector<Link> links(word.size() + 1);
  std::vector<uint32_t> ranks(word.size(), kNoRank);
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> candidates;
  Chain chain(table, word, ids, links.data());
  const auto set_rank = [&](uint32_t position, uint32_t rank) {
    ranks[position] = rank;
    if (rank != kNoRank) {
      candidates.push(uint64_t{rank} << 32 | position);
    }
  };

  for (uint32_t position = 0; position + 1 < word.size(); ++position) {
    set_rank(position, table.byte_pair_rank(&word[position]));
  }
  while (!candidates.empty()) {
    const auto rank = static_cast<uint32_t>(candidates.top() >> 32);
    const auto position = static_cast<uint32_t>(candidates.top());
    candidates.pop();
    if (ranks[position] == rank) {
      chain.merge(position, rank, set_rank);
    }
  }
  return chain.compact();
}

}  // namespace

uint32_t* merge_word(const MergeTable& table, std::string_view word, uint32_t* ids) {
  if (word.size() <= kUsualWord) {
    return merge_by_scanning<kUsualWord>(table, word, ids);
  }
  if (word.size() <= kLongestScanned) {
    return merge_by_scanning<kLongestScanned>(table, word, ids);
  }
  return merge_by_heap(table, word, ids);
}

}  // namespace spoke::core
