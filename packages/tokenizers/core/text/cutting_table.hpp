// A pattern's table, rewritten to say at each character whether a piece starts there.
#pragma once

#include <map>

#include "text/pattern_table.hpp"

namespace spoke::core {

class CuttingTable {
 public:
  // A cell has a state above some flags. It is the index of the next cell in any column.
  using Cell = uint16_t;
  // A byte of the text, with kStartsPiece if it is the first of one of the old pieces.
  using Marked = uint16_t;

  static constexpr Marked kStartsPiece = 0x100;

  // A piece starts at this character.
  static constexpr uint8_t kCut = 1;
  // A match ends before this character, or one of the old pieces does.
  static constexpr uint8_t kEnding = 2;
  // The byte before has the wrong kCut. This spares most attempts from going back.
  static constexpr uint8_t kAmends = 4;
  static constexpr int kFlagBits = 3;

  // Two cells hold no state. At the first, the attempt has read past its end.
  static constexpr Cell kGoBack = 0;
  static constexpr Cell kWideCharacter = 1;
  static constexpr Cell kBetweenMatches = 1 << kFlagBits;

  // Null if the pattern looks behind, has an empty match, or needs a large table.
  static std::shared_ptr<const CuttingTable> make(std::shared_ptr<const PatternTable> source);

  const PatternTable& source() const { return *source_; }
  // Before the first character of a new piece.
  Cell opening() const { return cell_of(source_->state_count(), 0); }

  // A class has two columns. The second is for the first character of one of the old pieces.
  const Cell* column(uint32_t kind, bool starts_piece) const {
    return &cells_[(2 * kind + starts_piece) * height_];
  }
  const Cell* byte_column(Marked byte) const { return byte_columns_[byte]; }

  // Whether a piece starts at `right` whatever stands around the two, and each side alone has the
  // pieces that it has in the whole.
  bool is_seam(Marked left, Marked right) const;

  // The same state, from which no cell amends: that is right only after a character of one byte.
  Cell plain(Cell cell) const { return cell_of(states_[(cell >> kFlagBits) - 1].attempt, 0); }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct State {
    // One of the source's states, whose dead one stands for the text between matches; or opening.
    uint32_t attempt;
    // Where it stands instead if it has to go back to the last character, and how that is amended.
    uint32_t fallback = kNone;
    uint8_t amends = 0;

    auto operator<=>(const State&) const = default;
  };

  struct Move {
    uint32_t attempt;
    uint8_t flags;
  };

  static Cell cell_of(size_t state, uint8_t flags) {
    return static_cast<Cell>((state + 1) << kFlagBits | flags);
  }

  std::optional<Move> move(uint32_t attempt, uint32_t kind, bool starts_piece) const;
  Cell work_out(State state, uint32_t kind, bool starts_piece, std::map<State, size_t>& numbers);
  bool fill();
  void find_seams();

  std::shared_ptr<const PatternTable> source_;
  std::vector<State> states_;
  std::vector<bool> may_go_back_;
  size_t height_;
  std::vector<Cell> cells_;
  std::array<const Cell*, 2 * kStartsPiece> byte_columns_;
  // By the classes of the left and the right character.
  std::vector<bool> seams_;
};

}  // namespace spoke::core
