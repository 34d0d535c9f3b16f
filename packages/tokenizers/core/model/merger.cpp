#include "model/merger.hpp"

#include <map>
#include <queue>

namespace spoke::core {
namespace {

constexpr uint32_t kNoRank = PairRanks::kNoRank;
constexpr int kPositionBits = 6;
constexpr size_t kUsualWord = 16;
constexpr size_t kLongestScanned = size_t{1} << kPositionBits;
constexpr size_t kLongestOnOneHeap = 1 << 12;

// The tokens of a word, as a linked list. Each stays at the position of its first symbol.
class PairChain {
 public:
  using Table = MergeTable;

  struct Link {
    uint32_t previous;
    uint32_t next;
  };

  // `links` has one more than the word has symbols.
  PairChain(const MergeTable& table, std::span<uint32_t> ids, Link* links)
      : table_(table), ids_(ids.data()), links_(links), size_(static_cast<uint32_t>(ids.size())) {}

  // These call `set_rank(position, rank)` for each token whose pair with the next has changed.
  template <typename SetRank>
  void start(const char* bytes, SetRank set_rank) {
    for (uint32_t position = 0; position + 1 < size_; ++position) {
      links_[position] = {position - 1, position + 1};
      set_rank(position, bytes ? table_.byte_pair_ranks[load<uint16_t>(bytes + position)]
                               : table_.ranks.rank(ids_[position], ids_[position + 1]));
    }
    links_[size_ - 1] = {size_ - 2, size_};
  }

  template <typename SetRank>
  void merge(uint32_t position, uint32_t rank, SetRank set_rank) {
    const uint32_t previous = links_[position].previous;
    const uint32_t absorbed = links_[position].next;
    const uint32_t next = links_[absorbed].next;
    const uint32_t id = table_.result(rank, ids_[position], ids_[absorbed]);
    ids_[position] = id;
    links_[position].next = next;
    links_[next].previous = position;
    set_rank(absorbed, kNoRank);
    set_rank(position, next < size_ ? table_.ranks.rank(id, ids_[next]) : kNoRank);
    if (position > 0) {
      set_rank(previous, table_.ranks.rank(ids_[previous], id));
    }
  }

 private:
  const MergeTable& table_;
  uint32_t* ids_;
  Link* links_;
  uint32_t size_;
};

// The same for merges of any number of parts. A position has the rank of the best merge that
// starts there.
class TupleChain {
 public:
  using Table = TupleTable;

  struct Link {
    uint32_t previous;
    uint32_t next;
    uint32_t rank;
    // Where the last part of the best merge stands.
    uint32_t last;
    // No search that started further left has looked at this token, but for its neighbour's.
    uint32_t watcher;
  };

  TupleChain(const TupleTable& table, std::span<uint32_t> ids, Link* links)
      : table_(table), ids_(ids.data()), links_(links), size_(static_cast<uint32_t>(ids.size())) {}

  template <typename SetRank>
  void start(const char* bytes, SetRank set_rank) {
    // From the right, since a search follows the links.
    links_[size_ - 1] = {size_ - 2, size_, kNoRank, size_, size_};
    for (uint32_t position = size_ - 1; position-- > 0;) {
      links_[position] = {position - 1, position + 1, kNoRank, size_, size_};
      const uint32_t found =
          bytes ? table_.byte_pair_ranks[load<uint16_t>(bytes + position)] : look_up(position);
      set_rank(position, search(position, found));
    }
  }

  template <typename SetRank>
  void merge(uint32_t position, uint32_t rank, SetRank set_rank) {
    Link& link = links_[position];
    const uint32_t next = links_[link.last].next;
    do {
      set_rank(link.next, kNoRank);
      link.next = links_[link.next].next;
    } while (link.next != next);
    links_[next].previous = position;
    ids_[position] = table_.result(rank);
    set_rank(position, next < size_ ? search(position, look_up(position)) : kNoRank);
    if (position == 0) {
      return;
    }
    uint32_t start = link.previous;
    set_rank(start, search(start, look_up(start)));
    for (const uint32_t watcher = std::exchange(link.watcher, size_); start > watcher;) {
      start = links_[start].previous;
      // Under dropout, a candidate that is offered twice would get a second chance.
      if (const uint32_t old = links_[start].rank; search(start, look_up(start)) != old) {
        set_rank(start, links_[start].rank);
      }
    }
  }

 private:
  [[gnu::always_inline]] uint32_t look_up(uint32_t position) const {
    return table_.ranks.rank(ids_[position], ids_[links_[position].next]);
  }

  // `found` is what the first two tokens lead to.
  [[gnu::always_inline]] uint32_t search(uint32_t start, uint32_t found) {
    Link& link = links_[start];
    link.last = link.next;
    if (!table_.is_node(found)) [[likely]] {
      return link.rank = found;
    }
    uint32_t best = table_.rank_at(found);
    for (uint32_t part = links_[link.next].next; part < size_; part = links_[part].next) {
      links_[part].watcher = std::min(links_[part].watcher, start);
      found = table_.ranks.rank(found, ids_[part]);
      const bool goes_on = table_.is_node(found);
      const uint32_t rank = goes_on ? table_.rank_at(found) : found;
      link.last = rank < best ? part : link.last;
      best = std::min(best, rank);
      if (!goes_on) {
        break;
      }
    }
    return link.rank = best;
  }

  const TupleTable& table_;
  uint32_t* ids_;
  Link* links_;
  uint32_t size_;
};

// Returns the number of tokens.
template <typename Link>
size_t compact(std::span<uint32_t> ids, const Link* links, Span* spans) {
  size_t count = 0;
  for (uint32_t position = 0; position < ids.size(); position = links[position].next, ++count) {
    ids[count] = ids[position];
    if (spans != nullptr) {
      spans[count] = {spans[position].begin, spans[links[position].next - 1].end};
    }
  }
  return count;
}

// A vector load of values that were just stored one by one would wait for the stores to retire.
template <size_t kCount>
[[gnu::always_inline]] inline int32_t lowest_of(const int32_t* values) {
  if constexpr (kCount == 1) {
    int32_t value = *values;
    __asm__("" : "+r"(value));
    return value;
  } else {
    return std::min(lowest_of<kCount / 2>(values), lowest_of<kCount / 2>(values + kCount / 2));
  }
}

// Quadratic, but the search for the next pair has a fixed length and no branch to mispredict.
template <typename Chain, size_t kCapacity>
size_t merge_by_scanning(const typename Chain::Table& table, std::span<uint32_t> ids,
                         const char* bytes, Span* spans) {
  constexpr int32_t kNoCandidate = kNoRank << kPositionBits;
  typename Chain::Link links[kCapacity + 1];
  // Signed, because SSE2 has no unsigned comparison.
  std::array<int32_t, kCapacity> candidates;
  candidates.fill(kNoCandidate);
  const auto set_rank = [&candidates](uint32_t position, uint32_t rank) {
    candidates[position] = rank << kPositionBits | position;
  };
  Chain chain(table, ids, links);
  chain.start(bytes, set_rank);
  while (true) {
    int32_t best = kNoCandidate;
    if constexpr (kCapacity <= kUsualWord) {
      best = lowest_of<kCapacity>(candidates.data());
    } else {
      best = std::ranges::min(candidates);
    }
    if (best == kNoCandidate) {
      return compact(ids, links, spans);
    }
    chain.merge(best % kLongestScanned, best >> kPositionBits, set_rank);
  }
}

// Candidates, each a rank above a position, the lowest first. A heap of millions would miss the
// CPU's cache at every level, so in a long word later ranks wait in lists until their turn.
class Agenda {
 public:
  explicit Agenda(size_t symbols) : current_(symbols > kLongestOnOneHeap ? -1 : kNoRank) {}

  void push(uint64_t candidate) {
    if (const int64_t rank = candidate >> 32; rank > current_) {
      later_[rank].push_back(candidate);
    } else {
      heap_.push(candidate);
    }
  }

  std::optional<uint64_t> pop() {
    if (turn_.empty() && heap_.empty()) {
      if (later_.empty()) {
        return std::nullopt;
      }
      auto next = later_.extract(later_.begin());
      current_ = next.key();
      turn_ = std::move(next.mapped());
      if (!std::ranges::is_sorted(turn_)) {
        std::ranges::sort(turn_);
      }
      std::ranges::reverse(turn_);
    }
    const bool from_heap = turn_.empty() || (!heap_.empty() && heap_.top() < turn_.back());
    const uint64_t candidate = from_heap ? heap_.top() : turn_.back();
    from_heap ? heap_.pop() : turn_.pop_back();
    return candidate;
  }

 private:
  int64_t current_;
  std::vector<uint64_t> turn_;
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> heap_;
  std::map<int64_t, std::vector<uint64_t>> later_;
};

template <typename Chain>
size_t merge_by_agenda(const typename Chain::Table& table, std::span<uint32_t> ids,
                       const char* bytes, Span* spans, double dropout, Output& out) {
  Buffer<typename Chain::Link> links(ids.size() + 1, {});
  Buffer<uint32_t> ranks(ids.size(), kNoRank);
  Agenda agenda(ids.size());
  const auto set_rank = [&](uint32_t position, uint32_t rank) {
    ranks[position] = rank;
    if (rank != kNoRank) {
      agenda.push(uint64_t{rank} << 32 | position);
    }
  };
  Chain chain(table, ids, links.data());
  chain.start(bytes, set_rank);
  std::vector<uint64_t> passed_over;
  while (const std::optional<uint64_t> candidate = agenda.pop()) {
    if (dropout > 0 && out.random() < dropout) {
      passed_over.push_back(*candidate);
      continue;
    }
    for (; !passed_over.empty(); passed_over.pop_back()) {
      agenda.push(passed_over.back());
    }
    const auto rank = static_cast<uint32_t>(*candidate >> 32);
    if (const auto position = static_cast<uint32_t>(*candidate); ranks[position] == rank) {
      chain.merge(position, rank, set_rank);
    }
  }
  return compact(ids, links.data(), spans);
}

template <typename Chain>
void merge_word(const typename Chain::Table& table, Output& out, size_t first, const char* bytes,
                double dropout) {
  const std::span<uint32_t> ids(out.ids->data() + first, out.ids->end());
  if (ids.size() < 2) {
    return;
  }
  Span* spans = out.spans ? out.spans->end() - ids.size() : nullptr;
  size_t count;
  if (dropout > 0 || ids.size() > kLongestScanned) {
    count = merge_by_agenda<Chain>(table, ids, bytes, spans, dropout, out);
  } else if (ids.size() > kUsualWord) {
    count = merge_by_scanning<Chain, kLongestScanned>(table, ids, bytes, spans);
  } else if (ids.size() > kUsualWord / 2) {
    count = merge_by_scanning<Chain, kUsualWord>(table, ids, bytes, spans);
  } else {
    count = merge_by_scanning<Chain, kUsualWord / 2>(table, ids, bytes, spans);
  }
  out.ids->set_end(ids.data() + count);
  if (spans != nullptr) {
    out.spans->set_end(spans + count);
  }
}

}  // namespace

void merge_symbols(const MergeTable& table, Output& out, size_t first, const char* bytes,
                   double dropout) {
  merge_word<PairChain>(table, out, first, bytes, dropout);
}

void merge_symbols(const TupleTable& table, Output& out, size_t first, const char* bytes,
                   double dropout) {
  merge_word<TupleChain>(table, out, first, bytes, dropout);
}

}  // namespace spoke::core
