// Runs a regular expression that Python has made a table of, in time linear in the text.
#pragma once

#include <optional>
#include <vector>

#include "text/matcher.hpp"

namespace spoke::core {

class PatternTable {
 public:
  static constexpr uint32_t kDead = 0;
  // A search may read so many bytes past its match, for the next one to read again.
  static constexpr size_t kFreeOvershoot = 64;

  struct Symbol {
    uint32_t kind;
    uint32_t size;
  };

  // patterns/table.py writes the row, which outlives this.
  explicit PatternTable(std::string_view row);

  // Appends the matches. None is empty just where another has ended.
  void find(std::string_view text, Buffer<Span>& found) const;

  // The table as it is listed. The last class stands for an end of the text.
  uint32_t width() const { return width_; }
  uint32_t state_count() const { return static_cast<uint32_t>(listed_targets_.size() / width_); }
  bool looks_behind() const { return looks_behind_; }
  // At the beginning of a text.
  uint32_t start() const { return starts_.back() / width_; }
  uint32_t target(uint32_t state, uint32_t kind) const {
    return listed_targets_[state * width_ + kind];
  }
  // Whether a match ends before a character of this class.
  bool matches(uint32_t state, uint32_t kind) const {
    return listed_matches_[state * width_ + kind];
  }

  Symbol symbol_at(std::string_view text, size_t position) const;
  // Nothing, if the byte is only a part of a character.
  std::optional<uint32_t> class_of_byte(uint32_t byte) const {
    return byte < first_lead_ ? std::optional<uint32_t>(classes_[byte]) : std::nullopt;
  }

  FirstBytes first_bytes;

 private:
  enum Flag : uint8_t {
    // A match ends before this character.
    kMatch = 1,
    // That match is final, and the cell leads to where the next is after this character.
    kRestart = 2,
    // No match goes on.
    kStop = 4,
  };
  struct Search;

  static constexpr uint32_t kBasicPlane = 0x10000;

  void read_classes();
  void fold_restarts();
  void find_first_bytes();

  uint32_t start_at(std::string_view text, size_t position) const;
  void run(Search& search) const;
  void run_remembering(Search& search) const;
  void conclude(Search& search, size_t end) const;

  std::span<const uint32_t> run_starts_;
  std::span<const uint8_t> run_classes_;
  // The class of each byte that is a character, or of each code point of the basic plane.
  std::vector<uint8_t> classes_;
  // The bytes below this are characters.
  uint32_t first_lead_;
  uint32_t width_;
  std::span<const uint32_t> listed_targets_;
  std::span<const uint8_t> listed_matches_;
  // From here on, a state is the index of its first cell.
  std::vector<uint32_t> starts_;
  bool looks_behind_;
  std::vector<uint32_t> targets_;
  std::vector<uint8_t> flags_;
};

inline PatternTable::Symbol PatternTable::symbol_at(std::string_view text, size_t position) const {
  if (position == text.size()) {
    return {width_ - 1, 1};
  }
  if (const uint8_t byte = text[position]; byte < first_lead_) {
    return {classes_[byte], 1};
  }
  const Char next = char_at(text, position);
  if (next.code < kBasicPlane) [[likely]] {
    return {classes_[next.code], next.size};
  }
  const size_t run = std::ranges::upper_bound(run_starts_, next.code) - run_starts_.begin() - 1;
  return {run_classes_[run], next.size};
}

}  // namespace spoke::core
