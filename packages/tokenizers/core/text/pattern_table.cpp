#include "text/pattern_table.hpp"

namespace spoke::core {

struct PatternTable::Search {
  std::string_view text;
  Buffer<Span>& matches;
  size_t first_match;
  // Where the next attempt starts, and how far any has read.
  size_t begin = 0;
  size_t furthest = 0;

  bool is_over() const { return begin > text.size(); }
};

PatternTable::PatternTable(std::string_view row) {
  FieldReader fields(row);
  run_starts_ = fields.array<uint32_t>();
  const auto starts = fields.array<uint32_t>();
  const auto targets = listed_targets_ = fields.array<uint32_t>();
  run_classes_ = fields.array<uint8_t>();
  listed_matches_ = fields.array<uint8_t>();
  first_lead_ = fields.flag() ? 0x100 : 0x80;
  width_ = static_cast<uint32_t>(starts.size());
  require(width_ > 1 && !targets.empty() && targets.size() % width_ == 0 &&
              listed_matches_.size() == targets.size() && !run_starts_.empty() &&
              run_starts_[0] == 0 && run_classes_.size() == run_starts_.size() &&
              std::ranges::is_sorted(run_starts_),
          "the table of a pattern has the wrong shape");
  require(std::max(std::ranges::max(starts), std::ranges::max(targets)) < targets.size() / width_ &&
              std::ranges::max(run_classes_) < width_ - 1,
          "the table of a pattern points outside itself");
  for (const uint32_t state : starts) {
    starts_.push_back(state * width_);
  }
  looks_behind_ = std::ranges::min(starts) != std::ranges::max(starts);
  read_classes();
  fold_restarts();
  find_first_bytes();
}

void PatternTable::read_classes() {
  for (size_t run = 0; run < run_starts_.size(); ++run) {
    const uint32_t end = run + 1 < run_starts_.size() ? run_starts_[run + 1] : kBasicPlane;
    classes_.resize(std::min(end, kBasicPlane), run_classes_[run]);
  }
}

// Where one match follows another, which is where most words end, the loop then has no branch.
void PatternTable::fold_restarts() {
  for (uint32_t state = 0; state < state_count(); ++state) {
    for (uint32_t kind = 0; kind < width_; ++kind) {
      const bool stops = target(state, kind) == kDead || kind == width_ - 1;
      const bool restarts = stops && matches(state, kind) && kind < width_ - 1 && !looks_behind_ &&
                            target(start(), kind) != kDead && !matches(start(), kind);
      targets_.push_back(target(restarts ? start() : state, kind) * width_);
      flags_.push_back((matches(state, kind) ? kMatch : 0) | (restarts ? kRestart
                                                              : stops  ? kStop
                                                                       : 0));
    }
  }
}

void PatternTable::find_first_bytes() {
  std::vector<bool> may_start(width_);
  for (uint32_t kind = 0; kind < width_; ++kind) {
    may_start[kind] = std::ranges::any_of(starts_, [&](uint32_t cell) {
      return listed_targets_[cell + kind] != kDead || listed_matches_[cell + kind];
    });
  }
  const auto lead_of = [this](uint32_t code) -> uint32_t {
    return first_lead_ > 0xFF ? std::min(code, 0xFFu)
                              : static_cast<uint8_t>(Utf8(std::min(code, 0x10FFFFu)).view()[0]);
  };
  FirstBytes::Set bytes = {};
  for (size_t run = 0; run < run_starts_.size(); ++run) {
    if (may_start[run_classes_[run]]) {
      const uint32_t last = run + 1 < run_starts_.size() ? run_starts_[run + 1] - 1 : UINT32_MAX;
      for (uint32_t byte = lead_of(run_starts_[run]); byte <= lead_of(last); ++byte) {
        bytes[byte] = byte < first_lead_ || byte >= 0xC0;
      }
    }
  }
  const auto matches_end = [&](uint32_t cell) { return listed_matches_[cell + width_ - 1]; };
  first_bytes = FirstBytes(bytes, std::ranges::any_of(starts_, matches_end));
}

inline uint32_t PatternTable::start_at(std::string_view text, size_t position) const {
  if (!looks_behind_ || position == 0) {
    return starts_.back();
  }
  const size_t size = first_lead_ > 0xFF ? 1 : char_before(text, position).size;
  return starts_[symbol_at(text, position - size).kind];
}

// Ends an attempt, whose longest match ends at `end`. That is its beginning if it found none.
inline void PatternTable::conclude(Search& search, size_t end) const {
  const size_t begin = search.begin;
  if (end > begin) {
    search.matches.push(span_of(begin, end));
    search.begin = end;
    return;
  }
  const Symbol first = symbol_at(search.text, begin);
  const bool follows_match =
      search.matches.size() > search.first_match && search.matches.back().end == begin;
  if (flags_[start_at(search.text, begin) + first.kind] & kMatch && !follows_match) {
    search.matches.push(span_of(begin, begin));
  }
  search.begin = first_bytes.next(search.text, begin + first.size);
}

// Makes attempts until one stops. It writes a match at every character, and keeps only the final.
inline void PatternTable::run(Search& search) const {
  constexpr size_t kStretch = 256;
  const std::string_view text = search.text;
  const uint32_t* const targets = targets_.data();
  const uint8_t* const flags = flags_.data();
  const uint8_t* const classes = classes_.data();
  const uint32_t first_lead = first_lead_;
  size_t begin = search.begin, end = begin, position = begin;
  uint32_t state = start_at(text, begin);
  uint8_t flag = 0;
  while (position < text.size() && !(flag & kStop)) {
    Span* out = search.matches.room_for(kStretch + 1);
    for (const size_t limit = std::min(position + kStretch, text.size()); position < limit;) {
      const uint8_t byte = text[position];
      const Symbol next = byte < first_lead ? Symbol{classes[byte], 1} : symbol_at(text, position);
      flag = flags[state + next.kind];
      state = targets[state + next.kind];
      const size_t restarts = (flag & kRestart) / kRestart;
      end += (position - end) & -size_t{flag & 1u};
      *out = span_of(begin, position);
      out += restarts;
      begin += (position - begin) & -restarts;
      if (flag & kStop) [[unlikely]] {
        break;
      }
      position += next.size;
    }
    search.matches.set_end(out);
  }
  if (!(flag & kStop) && flags[state + width_ - 1] & kMatch) {
    end = position;
  }
  search.begin = begin;
  search.furthest = position;
  conclude(search, end);
}

// Attempts that each read far past their match would take quadratic time. An attempt that reaches
// a place in a state in which an earlier one did finds nothing more, so it stops there.
void PatternTable::run_remembering(Search& search) const {
  const size_t states = state_count();
  // With so few places, the memory is a bit for each byte.
  const int shift = std::bit_width(std::max(states, kFreeOvershoot / 4));
  const size_t first_place = search.begin >> shift;
  std::vector<bool> seen;
  while (search.begin < search.furthest) {
    size_t position = search.begin, end = position;
    for (uint32_t state = start_at(search.text, position);;) {
      const Symbol next = symbol_at(search.text, position);
      const uint8_t flag = flags_[state + next.kind];
      end = flag & kMatch ? position : end;
      if (flag & (kStop | kRestart)) {
        break;
      }
      state = targets_[state + next.kind];
      position += next.size;
      if (position >> shift != (position - next.size) >> shift) {
        const size_t bit = ((position >> shift) - first_place) * states + state / width_;
        seen.resize(std::max(seen.size(), bit + 1));
        if (seen[bit]) {
          break;
        }
        seen[bit] = true;
      }
    }
    search.furthest = std::max(search.furthest, position);
    conclude(search, end);
  }
}

void PatternTable::find(std::string_view text, Buffer<Span>& found) const {
  Search search = {text, found, found.size(), first_bytes.next(text, 0)};
  while (!search.is_over()) {
    run(search);
    if (search.furthest > search.begin + kFreeOvershoot) [[unlikely]] {
      run_remembering(search);
    }
  }
}

}  // namespace spoke::core
