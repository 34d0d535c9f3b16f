#include "training/pair_index.hpp"

namespace spoke::core {

// A merge takes one link away and changes at most two, and most changes make no new pair. What
// stays unwritten is never paged in.
PairIndex::PairIndex(size_t letters) {
  links_.room_for(letters + 1);
  links_.push({kEdge, 0});
  places_.room_for(3 * letters);
  pairs_.room_for(letters / 2);
}

uint32_t PairIndex::new_pair(uint32_t left, uint32_t right) {
  risen_.push(static_cast<uint32_t>(pairs_.size()));
  pairs_.push({left, right});
  return risen_.back();
}

void PairIndex::add_word(std::span<const uint32_t> tokens, uint64_t count) {
  const auto word = static_cast<uint32_t>(word_counts_.size());
  word_counts_.push(count);
  for (size_t index = 1; index < tokens.size(); ++index) {
    const uint32_t left = tokens[index - 1];
    const uint32_t right = tokens[index];
    uint64_t& known = std::max(left, right) < kLowIds
                          ? low_pairs_[left * kLowIds + right]
                          : first_pairs_[bytes_of(tokens.subspan(index - 1, 2))];
    if (known == 0) {
      known = new_pair(left, right) + 1;
    }
    const auto pair = static_cast<uint32_t>(known - 1);
    pairs_[pair].count += count;
    ++pairs_[pair].places;
    links_.push({pair, word});
  }
  links_.push({kEdge, 0});
}

// Each pair that has risen gets a stretch as long as its `places`, and starts to fill it.
void PairIndex::make_room_for_places() {
  for (const uint32_t index : risen_) {
    Pair& pair = pairs_[index];
    require(places_.size() + pair.places < kNone, "the distinct words have too many pairs");
    pair.first_place = static_cast<uint32_t>(places_.size());
    places_.set_end(places_.room_for(pair.places) + pair.places);
    pair.places = 0;
  }
}

std::span<const uint32_t> PairIndex::finish_words() {
  first_pairs_ = {};
  make_room_for_places();
  for (uint32_t place = 0; place < links_.size(); ++place) {
    if (links_[place].pair != kEdge) {
      Pair& pair = pairs_[links_[place].pair];
      places_[pair.first_place + pair.places++] = place;
    }
  }
  return risen_;
}

inline uint32_t& PairIndex::known_pair(uint32_t left, uint32_t right, uint32_t merged) {
  const uint32_t other = right == merged ? left : right;
  if (other >= neighbours_.size()) {
    neighbours_.resize(other + 1);
  }
  return right == merged ? neighbours_[other].on_left : neighbours_[other].on_right;
}

inline void PairIndex::relink(uint32_t place, uint32_t left, uint32_t right, uint32_t merged) {
  uint32_t& pair = known_pair(left, right, merged);
  if (pair == kNone) {
    pair = new_pair(left, right);
  }
  Link& link = links_[place];
  pairs_[link.pair].count -= word_counts_[link.word];
  pairs_[pair].count += word_counts_[link.word];
  ++pairs_[pair].places;
  link.pair = pair;
  arrivals_.push({pair, place});
}

void PairIndex::close(uint32_t place, uint32_t merged) {
  const Link link = links_[place];
  const uint32_t before = previous(place), after = next(place);
  pairs_[link.pair].count -= word_counts_[link.word];
  merged_count_ += word_counts_[link.word];
  links_[place] = links_[before + 1] = links_[after - 1] = {kClosed, after - before - 1};
  if (const uint32_t pair = links_[before].pair; pair != kEdge) {
    relink(before, pairs_[pair].left, merged, merged);
  }
  if (const uint32_t pair = links_[after].pair; pair != kEdge) {
    relink(after, merged, pairs_[pair].right, merged);
  }
}

// The places lie far apart, and so do their neighbours' pairs.
[[gnu::always_inline]] inline void PairIndex::prefetch(std::span<const uint32_t> places,
                                                       uint32_t pair) const {
  for (const uint32_t place : places) {
    __builtin_prefetch(&links_[place - std::min(place, 4u)]);
    __builtin_prefetch(&links_[std::min<size_t>(place + 4, links_.size() - 1)]);
  }
  for (const uint32_t place : places) {
    if (const Link& link = links_[place]; link.pair == pair) {
      __builtin_prefetch(&word_counts_[link.word]);
      for (const uint32_t neighbour : {links_[previous(place)].pair, links_[next(place)].pair}) {
        __builtin_prefetch(&pairs_[neighbour == kEdge ? pair : neighbour]);
      }
    }
  }
}

// Only text that spells out a prefix or a suffix leads here, so a search of all pairs will do.
void PairIndex::reopen_pairs_of(uint32_t merged) {
  for (uint32_t index = 0; index < pairs_.size(); ++index) {
    const Pair& pair = pairs_[index];
    if (pair.left == merged || pair.right == merged) {
      known_pair(pair.left, pair.right, merged) = index;
      risen_.push(index);
      for (uint32_t offset = 0; offset < pair.places; ++offset) {
        arrivals_.push({index, places_[pair.first_place + offset]});
      }
    }
  }
}

std::span<const uint32_t> PairIndex::merge(uint32_t pair, uint32_t merged, bool is_in_use,
                                           Workers& workers) {
  constexpr size_t kAtOnce = 64;
  risen_.clear();
  arrivals_.clear();
  const std::span<const uint32_t> places(&places_[pairs_[pair].first_place], pairs_[pair].places);
  if (is_in_use) {
    reopen_pairs_of(merged);
  }
  for (size_t first = 0; first < places.size(); first += kAtOnce) {
    const auto some = places.subspan(first, std::min(kAtOnce, places.size() - first));
    prefetch(some, pair);
    for (const uint32_t place : some) {
      if (links_[place].pair == pair) {
        close(place, merged);
      }
    }
    workers.check_now_and_then();
  }
  make_room_for_places();
  for (const Arrival arrival : arrivals_) {
    Pair& grown = pairs_[arrival.pair];
    places_[grown.first_place + grown.places++] = arrival.place;
  }
  for (const uint32_t index : risen_) {
    const Pair& grown = pairs_[index];
    known_pair(grown.left, grown.right, merged) = kNone;
    if (is_in_use) {
      std::sort(&places_[grown.first_place], &places_[grown.first_place] + grown.places);
    }
  }
  return risen_;
}

}  // namespace spoke::core
