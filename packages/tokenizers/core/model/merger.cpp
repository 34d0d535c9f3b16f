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
  PairChain(const MergeTable& table, const Symbols& word, Link* links)
      : table_(&table), ids_(word.ids), links_(links), size_(word.count) {}
  PairChain() = default;

  // These call `set_rank(position, rank)` for each token whose pair with the next has changed.
  template <typename SetRank>
  void start(const char* bytes, SetRank set_rank) {
    for (uint32_t position = 0; position + 1 < size_; ++position) {
      links_[position] = {position - 1, position + 1};
      set_rank(position, bytes ? table_->byte_pair_ranks[load<uint16_t>(bytes + position)]
                               : table_->ranks.rank(ids_[position], ids_[position + 1]));
    }
    links_[0].previous = 0;
    links_[size_ - 1] = {size_ - 2, size_};
  }

  // It has no branch, and leaves the lookups to `ask(position, left, right, is_pair)`, which has to
  // set the rank of that pair, if it is one.
  template <typename SetRank, typename Ask>
  [[gnu::always_inline]] void merge(size_t position, uint32_t rank, SetRank set_rank, Ask ask) {
    uint32_t* const ids = ids_;
    Link* const links = links_;
    const auto [previous, absorbed] = links[position];
    const uint32_t next = links[absorbed].next;
    const uint32_t id = table_->result(rank, ids[position], ids[absorbed]);
    const bool has_next = next != size_;
    ids[position] = id;
    links[position].next = next;
    links[next].previous = static_cast<uint32_t>(position);
    set_rank(absorbed, kNoRank);
    set_rank(position, kNoRank);
    ask(position, id, ids[next - !has_next], has_next);
    ask(previous, ids[previous], id, position != 0);
  }

 private:
  const MergeTable* table_;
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

  TupleChain(const TupleTable& table, const Symbols& word, Link* links)
      : table_(&table), ids_(word.ids), links_(links), size_(word.count) {}
  TupleChain() = default;

  template <typename SetRank>
  void start(const char* bytes, SetRank set_rank) {
    // From the right, since a search follows the links.
    links_[size_ - 1] = {size_ - 2, size_, kNoRank, size_, size_};
    for (uint32_t position = size_ - 1; position-- > 0;) {
      links_[position] = {position - 1, position + 1, kNoRank, size_, size_};
      const uint32_t found =
          bytes ? table_->byte_pair_ranks[load<uint16_t>(bytes + position)] : look_up(position);
      set_rank(position, search(position, found));
    }
  }

  // Its merges cannot put their lookups off, so this fetches the first of them ahead.
  void prefetch(uint32_t position, uint32_t rank) const {
    const uint32_t id = table_->result(rank), next = links_[links_[position].last].next;
    table_->ranks.prefetch(id, ids_[next - (next == size_)]);
    table_->ranks.prefetch(ids_[position > 0 ? links_[position].previous : 0], id);
  }

  template <typename SetRank, typename Ask>
  void merge(uint32_t position, uint32_t rank, SetRank set_rank, Ask) {
    Link& link = links_[position];
    const uint32_t next = links_[link.last].next;
    do {
      set_rank(link.next, kNoRank);
      link.next = links_[link.next].next;
    } while (link.next != next);
    links_[next].previous = position;
    ids_[position] = table_->result(rank);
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
    return table_->ranks.rank(ids_[position], ids_[links_[position].next]);
  }

  // `found` is what the first two tokens lead to.
  [[gnu::always_inline]] uint32_t search(uint32_t start, uint32_t found) {
    Link& link = links_[start];
    link.last = link.next;
    if (!table_->is_node(found)) [[likely]] {
      return link.rank = found;
    }
    uint32_t best = table_->rank_at(found);
    for (uint32_t part = links_[link.next].next; part < size_; part = links_[part].next) {
      links_[part].watcher = std::min(links_[part].watcher, start);
      found = table_->ranks.rank(found, ids_[part]);
      const bool goes_on = table_->is_node(found);
      const uint32_t rank = goes_on ? table_->rank_at(found) : found;
      link.last = rank < best ? part : link.last;
      best = std::min(best, rank);
      if (!goes_on) {
        break;
      }
    }
    return link.rank = best;
  }

  const TupleTable* table_;
  uint32_t* ids_;
  Link* links_;
  uint32_t size_;
};

template <typename Link>
void compact(Symbols& word, const Link* links) {
  uint32_t count = 0;
  for (uint32_t position = 0; position < word.count; position = links[position].next, ++count) {
    word.ids[count] = word.ids[position];
    if (word.spans != nullptr) {
      word.spans[count] = {word.spans[position].begin, word.spans[links[position].next - 1].end};
    }
  }
  word.count = count;
}

// The best merge at each position of a short word: a rank above the position. They are compared as
// the floats of the same bits, since SSE2 has no minimum of integers.
template <size_t kCapacity>
class Candidates {
 public:
  static constexpr uint32_t kNone = kNoRank << kPositionBits;

  void clear() {
    for (uint32_t position = 0; position < kCapacity; ++position) {
      bits_[position] = kNormalFloat | kNone | position;
    }
  }

  uint32_t* at(size_t position) { return &bits_[position]; }

  static void set(uint32_t* candidate, uint32_t rank) {
    *candidate = (*candidate & ~kNone) | rank << kPositionBits;
  }

  uint32_t lowest() const {
    const auto lower = [](Floats left, Floats right) { return left < right ? left : right; };
    const auto four_at = [&](size_t index) {
      return load<Floats>(reinterpret_cast<const char*>(&bits_[index]));
    };
    Floats best = four_at(0);
    for (size_t index = 4; index < kCapacity; index += 4) {
      best = lower(best, four_at(index));
    }
    best = lower(best, Floats{best[2], best[3], best[0], best[1]});
    best = lower(best, Floats{best[1], best[0], best[3], best[2]});
    return std::bit_cast<uint32_t>(static_cast<float>(best[0])) - kNormalFloat;
  }

 private:
  using Floats = float __attribute__((vector_size(16)));

  // A process can have the CPU read subnormal floats as 0.
  static constexpr uint32_t kNormalFloat = 1 << 30;

  alignas(Floats) std::array<uint32_t, kCapacity> bits_;
};

// Each merge of a word waits for the lookups of the one before, which miss the CPU's cache. So
// several short words take their steps in turn, with no branch that depends on a lookup.
template <typename Chain, size_t kCapacity>
class SideBySide {
 public:
  explicit SideBySide(const typename Chain::Table& table) : table_(table) {}

  void add(Symbols& word) {
    Lane& lane = lanes_[count_];
    lane.word = &word;
    lane.chain = Chain(table_, word, lane.links);
    lane.candidates.clear();
    lane.chain.start(word.bytes, lane.setter());
    if (++count_ == kLanes) {
      finish();
    }
  }

  void finish() {
    const std::span<Lane> lanes(lanes_, std::exchange(count_, 0));
    Lane* active[kLanes];
    size_t count = 0;
    for (Lane& lane : lanes) {
      active[count++] = &lane;
    }
    while (count > 0) {
      for (Lane* lane : std::span(active, std::exchange(count, 0))) {
        lane->best = lane->candidates.lowest();
        active[count] = lane;
        count += lane->best < Candidates<kCapacity>::kNone;
      }
      merge_best(std::span(active, count));
    }
    for (Lane& lane : lanes) {
      compact(*lane.word, lane.links);
    }
  }

 private:
  static constexpr size_t kLanes = 512 / kCapacity;

  struct Lane {
    auto setter() {
      return [this](uint32_t position, uint32_t rank) {
        candidates.set(candidates.at(position), rank);
      };
    }

    Candidates<kCapacity> candidates;
    Chain chain;
    Symbols* word;
    uint32_t best;
    typename Chain::Link links[kCapacity + 1];
  };

  // The lookups have a short loop of their own, so that the CPU has many of them under way.
  void merge_best(std::span<Lane*> lanes) const {
    struct Question {
      uint32_t* candidate;
      uint32_t left;
      uint32_t right;
    };
    Question questions[2 * kLanes + 1];
    Question* end = questions;
    const PairRanks ranks = table_.ranks;
    if constexpr (std::is_same_v<Chain, TupleChain>) {
      for (const Lane* lane : lanes) {
        lane->chain.prefetch(lane->best % kLongestScanned, lane->best >> kPositionBits);
      }
    }
    for (Lane* lane : lanes) {
      const auto ask = [&](size_t position, uint32_t left, uint32_t right, bool is_pair) {
        *end = {lane->candidates.at(position), left, right};
        end += is_pair;
        ranks.prefetch(left, right);
      };
      lane->chain.merge(lane->best % kLongestScanned, lane->best >> kPositionBits, lane->setter(),
                        ask);
    }
    for (const Question& question : std::span(questions, end)) {
      Candidates<kCapacity>::set(question.candidate, ranks.rank(question.left, question.right));
    }
  }

  const typename Chain::Table& table_;
  Lane lanes_[kLanes];
  size_t count_ = 0;
};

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
void merge_by_agenda(const typename Chain::Table& table, Symbols& word, double dropout,
                     Output& out) {
  Buffer<typename Chain::Link> links(size_t{word.count} + 1, {});
  Buffer<uint32_t> ranks(word.count, kNoRank);
  Agenda agenda(word.count);
  const auto set_rank = [&](uint32_t position, uint32_t rank) {
    ranks[position] = rank;
    if (rank != kNoRank) {
      agenda.push(uint64_t{rank} << 32 | position);
    }
  };
  const auto ask = [&](uint32_t position, uint32_t left, uint32_t right, bool is_pair) {
    if (is_pair) {
      set_rank(position, table.ranks.rank(left, right));
    }
  };
  Chain chain(table, word, links.data());
  chain.start(word.bytes, set_rank);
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
      chain.merge(position, rank, set_rank, ask);
    }
  }
  compact(word, links.data());
}

template <typename Chain>
void merge_each(const typename Chain::Table& table, std::span<Symbols> words, double dropout,
                Output& out) {
  SideBySide<Chain, kUsualWord> usual(table);
  SideBySide<Chain, kLongestScanned> longer(table);
  for (Symbols& word : words) {
    if (word.count < 2) {
      continue;
    }
    if (dropout > 0 || word.count > kLongestScanned) {
      merge_by_agenda<Chain>(table, word, dropout, out);
    } else if (word.count > kUsualWord) {
      longer.add(word);
    } else {
      usual.add(word);
    }
  }
  usual.finish();
  longer.finish();
}

}  // namespace

void merge_words(const MergeTable& table, std::span<Symbols> words, double dropout, Output& out) {
  merge_each<PairChain>(table, words, dropout, out);
}

void merge_words(const TupleTable& table, std::span<Symbols> words, double dropout, Output& out) {
  merge_each<TupleChain>(table, words, dropout, out);
}

}  // namespace spoke::core
