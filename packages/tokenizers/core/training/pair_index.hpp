// Words as chains of tokens, with the count and the places of each pair of neighbours.
// A merge takes time for the places of its pair only, however long the words are.
#pragma once

#include "training/tally.hpp"
#include "training/workers.hpp"

namespace spoke::core {

class PairIndex {
 public:
  struct Pair {
    uint32_t left;
    uint32_t right;
    uint64_t count = 0;
    // A stretch of `places_`, in ascending order. Some of them may have lost the pair since.
    uint32_t first_place = 0;
    uint32_t places = 0;
  };

  explicit PairIndex(size_t letters);

  void add_word(std::span<const uint32_t> tokens, uint64_t count);
  // These return the pairs whose counts have risen, which stay valid until the next call.
  std::span<const uint32_t> finish_words();
  // `is_in_use` says that words may have the token `merged` already.
  std::span<const uint32_t> merge(uint32_t pair, uint32_t merged, bool is_in_use, Workers& workers);

  const Pair& operator[](uint32_t pair) const { return pairs_[pair]; }

  // By how many tokens the merges have shortened the text.
  uint64_t merged_count() const { return merged_count_; }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  static constexpr uint32_t kLowIds = 320;

  // In the place of a link's pair: it has been merged, or it stands between two words.
  static constexpr uint32_t kClosed = kNone, kEdge = kNone - 1;

  // The gap between two letters of a word.
  struct Link {
    uint32_t pair;
    // At each end of a run of closed links, it holds the length of that run instead.
    uint32_t word;

    uint32_t closed_run() const { return pair == kClosed ? word : 0; }
  };

  // The pairs that the token of the current merge is in, by the other token.
  struct Neighbour {
    uint32_t on_left = kNone;
    uint32_t on_right = kNone;
  };

  struct Arrival {
    uint32_t pair;
    uint32_t place;
  };

  uint32_t new_pair(uint32_t left, uint32_t right);
  uint32_t& known_pair(uint32_t left, uint32_t right, uint32_t merged);
  void relink(uint32_t place, uint32_t left, uint32_t right, uint32_t merged);
  void prefetch(std::span<const uint32_t> places, uint32_t pair) const;
  uint32_t previous(uint32_t place) const { return place - 1 - links_[place - 1].closed_run(); }
  uint32_t next(uint32_t place) const { return place + 1 + links_[place + 1].closed_run(); }
  void close(uint32_t place, uint32_t merged);
  void reopen_pairs_of(uint32_t merged);
  void make_room_for_places();

  uint64_t merged_count_ = 0;
  Buffer<Link> links_;
  Buffer<uint64_t> word_counts_;
  Buffer<Pair> pairs_;
  Buffer<uint32_t> places_;
  // One more than the index of each pair of the unmerged words: those of low ids, and the others.
  std::vector<uint64_t> low_pairs_ = std::vector<uint64_t>(kLowIds * kLowIds);
  Tally first_pairs_;
  std::vector<Neighbour> neighbours_;
  Buffer<uint32_t> risen_;
  Buffer<Arrival> arrivals_;
};

}  // namespace spoke::core
