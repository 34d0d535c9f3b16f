#include "text/pattern_cutter.hpp"

namespace spoke::core {
namespace {

using Cell = CuttingTable::Cell;

constexpr uint8_t kCut = CuttingTable::kCut, kEnding = CuttingTable::kEnding,
                  kAmends = CuttingTable::kAmends;
// After so many bytes, a pass that is between matches looks for the next one by its first byte.
constexpr size_t kStretch = 64;

// `flags` has a byte for each of the text, and a block more.
void push_pieces(const uint8_t* flags, Span run, Buffer<Span>& pieces) {
  uint32_t begin = run.begin;
  for (size_t offset = begin + 1; offset < run.end; offset += kBlockSize) {
    uint64_t cuts = 0;
    for (size_t byte = 0; byte < kBlockSize; byte += 8) {
      const char* eight = reinterpret_cast<const char*>(flags) + offset + byte;
      const uint64_t ones =
          (load<uint64_t>(eight) ^ load<uint64_t>(eight + 1) / kAmends) & 0x0101010101010101;
      cuts |= ones * 0x0102040810204080 >> 56 << byte;
    }
    cuts &= ~uint64_t{0} >> (kBlockSize - std::min(kBlockSize, run.end - offset));
    Span* piece = pieces.room_for(kBlockSize);
    for_each_bit(cuts, offset, [&](size_t end) {
      *piece = span_of(begin, end);
      begin = piece++->end;
    });
    pieces.set_end(piece);
  }
  pieces.push({begin, run.end});
}

// Writes the flags of pieces that follow one another with no gap.
class Pass {
 public:
  Pass(const CuttingTable& table, Text& text, Span run)
      : table_(table),
        source_(table.source()),
        bytes_(text.bytes.data(), run.end),
        piece_starts_(text.piece_starts.data()),
        flags_(text.cut_flags.data()),
        position_(run.begin),
        cell_(table.opening()) {}

  bool run() {
    for (size_t stretch = kStretch;; stretch = kStretch) {
      if (cell_ >> CuttingTable::kFlagBits ==
          CuttingTable::kBetweenMatches >> CuttingTable::kFlagBits) {
        const size_t before = position_;
        position_ = std::min(source_.first_bytes.next(bytes_, position_), bytes_.size());
        stretch = position_ - before > kStretch / 8 ? kStretch / 8 : kStretch;
      }
      const bool is_at_end = position_ == bytes_.size();
      if (is_at_end &&
          table_.column(source_.width() - 1, true)[table_.plain(cell_)] != CuttingTable::kGoBack) {
        return true;
      }
      const size_t limit = std::min(position_ + stretch, bytes_.size());
      Cell last = is_at_end ? CuttingTable::kGoBack : read_bytes(limit);
      if (last == CuttingTable::kWideCharacter) {
        last = read_characters(limit);
      }
      if (last == CuttingTable::kGoBack && !go_back()) {
        return false;
      }
    }
  }

 private:
  // These return the last cell that they have read. They stop before one that holds no state.
  Cell read_bytes(size_t limit) {
    const auto* const bytes = reinterpret_cast<const uint8_t*>(bytes_.data());
    const uint8_t* const piece_starts = piece_starts_;
    uint8_t* const flags = flags_;
    const CuttingTable& table = table_;
    size_t position = position_, cell = cell_, next = cell;
#pragma GCC unroll 8
    for (; position < limit; ++position) {
      next = table.byte_column(bytes[position], piece_starts[position])[cell];
      if (next <= CuttingTable::kWideCharacter) [[unlikely]] {
        break;
      }
      flags[position] = static_cast<uint8_t>(cell = next);
    }
    position_ = position;
    cell_ = static_cast<Cell>(cell);
    return static_cast<Cell>(next);
  }

  Cell read_characters(size_t limit) {
    do {
      const PatternTable::Symbol symbol = source_.symbol_at(bytes_, position_);
      const Cell next = table_.column(symbol.kind, piece_starts_[position_])[cell_];
      if (next == CuttingTable::kGoBack) {
        return next;
      }
      flags_[position_] = static_cast<uint8_t>(next);
      cell_ = table_.plain(next);
      position_ += symbol.size;
    } while (position_ < limit && !is_ascii(bytes_[position_]));
    return cell_;
  }

  // To the last ending, or else to just after the first character of the attempt.
  bool go_back() {
    const size_t furthest = position_;
    do {
      if (furthest - --position_ > PatternTable::kFreeOvershoot) {
        return false;
      }
      if (flags_[position_] & kAmends) {
        flags_[position_] ^= kAmends;
        flags_[position_ - 1] ^= kCut;
      }
    } while (!(flags_[position_] & (kCut | kEnding)));
    if (uint8_t& flags = flags_[position_]; flags & kCut) {
      // Nothing matches here, so any text between matches that stands before it goes on.
      flags = flags & kEnding ? flags : 0;
      position_ += source_.symbol_at(bytes_, position_).size;
      cell_ = CuttingTable::kBetweenMatches;
    } else {
      cell_ = table_.opening();
    }
    return true;
  }

  const CuttingTable& table_;
  const PatternTable& source_;
  const std::string_view bytes_;
  const uint8_t* const piece_starts_;
  uint8_t* const flags_;
  size_t position_;
  Cell cell_;
};

}  // namespace

bool cut_in_one_pass(const CuttingTable& table, Text& text) {
  if (table.source().first_bytes.next(view(text.bytes), 0) >= text.bytes.size()) {
    return true;
  }
  text.piece_starts.clear();
  text.piece_starts.push_copies(text.bytes.size() + kBlockSize, 0);
  // The runs of pieces that have no gap between them.
  Buffer<Span>& runs = text.matches;
  runs.clear();
  uint8_t* const starts = text.piece_starts.data();
  Span run = {};
  for (const Span piece : text.pieces) {
    starts[piece.begin] = kCut;
    if (piece.begin != run.end) [[unlikely]] {
      runs.push_copies(run.size() > 0, run);
      run.begin = piece.begin;
    }
    run.end = piece.end;
  }
  runs.push_copies(run.size() > 0, run);
  text.cut_flags.clear();
  text.cut_flags.append(text.piece_starts);
  text.new_pieces.clear();
  for (const Span each : runs) {
    if (!Pass(table, text, each).run()) {
      return false;
    }
    push_pieces(text.cut_flags.data(), each, text.new_pieces);
  }
  std::swap(text.pieces, text.new_pieces);
  return true;
}

}  // namespace spoke::core
