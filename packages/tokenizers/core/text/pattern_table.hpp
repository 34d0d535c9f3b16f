// Runs a regular expression that Python has made a table of, in time linear in the text.
#pragma once

#include <vector>

#include "text/matcher.hpp"

namespace spoke::core {

class PatternTable {
 public:
  // patterns/table.py writes the row, which outlives this.
  explicit PatternTable(std::string_view row);

  // Appends the matches. None is empty just where another has ended.
  void find(std::string_view text, Buffer<Span>& matches) const;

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
  struct Symbol {
    uint32_t kind;
    uint32_t size;
  };
  struct Search;

  void read_classes();
  void fold_restarts(std::span<const uint32_t> targets, std::span<const uint8_t> matches);
  void find_first_bytes(std::span<const uint32_t> targets, std::span<const uint8_t> matches);

  Symbol symbol_at(std::string_view text, size_t position) const;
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
  // A state is the index of its first cell. Its last is for an end of the text.
  uint32_t width_;
  std::vector<uint32_t> starts_;
  bool looks_behind_;
  std::vector<uint32_t> targets_;
  std::vector<uint8_t> flags_;
};

}  // namespace spoke::core
