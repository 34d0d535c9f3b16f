#include "text/pattern_cutter.hpp"

namespace spoke::core {
namespace {

using Cell = CuttingTable::Cell;
using Marked = CuttingTable::Marked;

constexpr uint8_t kCut = CuttingTable::kCut, kEnding = CuttingTable::kEnding,
                  kAmends = CuttingTable::kAmends;
// After so many bytes, a pass that is between matches looks for the next one by its first byte.
constexpr size_t kStretch = 64;
// Each byte waits for the state of the one before. So several passes take strides in turn.
constexpr size_t kLanes = 4, kStride = 8;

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
        marked_(text.marked_bytes.data()),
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
      if (!(is_at_end ? go_back() : read(std::min(position_ + stretch, bytes_.size())))) {
        return false;
      }
    }
  }

  bool has_stride() const { return position_ + kStride <= bytes_.size(); }

  // It looks only at the last cell, since one that holds no state leads to no state.
  [[gnu::always_inline]] bool stride() {
    const Marked* const marked = marked_ + position_;
    uint8_t* const flags = flags_ + position_;
    const CuttingTable& table = table_;
    size_t cell = cell_;
#pragma GCC unroll 8
    for (size_t byte = 0; byte < kStride; ++byte) {
      cell = table.byte_column(marked[byte])[cell];
      flags[byte] = static_cast<uint8_t>(cell);
    }
    if (cell <= CuttingTable::kWideCharacter) [[unlikely]] {
      return repeat_stride();
    }
    position_ += kStride;
    cell_ = static_cast<Cell>(cell);
    return true;
  }

 private:
  [[gnu::noinline]] bool repeat_stride() {
    for (size_t position = position_; position < position_ + kStride; ++position) {
      flags_[position] = starts_piece(position) ? kCut : 0;
    }
    return read(position_ + kStride);
  }

  bool starts_piece(size_t position) const {
    return marked_[position] >= CuttingTable::kStartsPiece;
  }

  // Reads bytes up to `limit`, or up to wider characters and then those. False if it gives up.
  bool read(size_t limit) {
    Cell last = read_bytes(limit);
    if (last == CuttingTable::kWideCharacter) {
      last = read_characters(std::min(position_ + kStretch, bytes_.size()));
    }
    return last != CuttingTable::kGoBack || go_back();
  }

  // These return the last cell that they have read. They stop before one that holds no state.
  Cell read_bytes(size_t limit) {
    const Marked* const marked = marked_;
    uint8_t* const flags = flags_;
    const CuttingTable& table = table_;
    size_t position = position_, cell = cell_, next = cell;
#pragma GCC unroll 8
    for (; position < limit; ++position) {
      next = table.byte_column(marked[position])[cell];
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
      const Cell next = table_.column(symbol.kind, starts_piece(position_))[cell_];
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
  const Marked* const marked_;
  uint8_t* const flags_;
  size_t position_;
  Cell cell_;
};

// The first seam that is near, or 0.
size_t seam_from(const CuttingTable& table, const Marked* marked, size_t from) {
  for (size_t position = from; position < from + kStretch; ++position) {
    if (table.is_seam(marked[position - 1], marked[position])) {
      return position;
    }
  }
  return 0;
}

bool write_flags(const CuttingTable& table, Text& text, Span run) {
  std::array<size_t, kLanes + 1> seams = {run.begin};
  seams[kLanes] = run.end;
  const size_t share = run.size() / kLanes;
  for (size_t lane = 1; lane < kLanes; ++lane) {
    const size_t from = run.begin + lane * share;
    seams[lane] = share > kStretch ? seam_from(table, text.marked_bytes.data(), from) : 0;
    if (seams[lane] == 0) {
      return Pass(table, text, run).run();
    }
  }
  const auto pass = [&](size_t lane) {
    return Pass(table, text, span_of(seams[lane], seams[lane + 1]));
  };
  std::array<Pass, kLanes> passes = {pass(0), pass(1), pass(2), pass(3)};
  while (std::ranges::all_of(passes, &Pass::has_stride)) {
#pragma GCC unroll 4
    for (Pass& each : passes) {
      if (!each.stride()) {
        return false;
      }
    }
  }
  return std::ranges::all_of(passes, &Pass::run);
}

}  // namespace

bool cut_in_one_pass(const CuttingTable& table, Text& text) {
  if (table.source().first_bytes.next(view(text.bytes), 0) >= text.bytes.size()) {
    return true;
  }
  const size_t size = text.bytes.size();
  Marked* const marked = text.marked_bytes.room_for(size);
  std::copy_n(reinterpret_cast<const uint8_t*>(text.bytes.data()), size, marked);
  text.cut_flags.clear();
  text.cut_flags.push_copies(size + kBlockSize, 0);
  // The runs of pieces that have no gap between them.
  Buffer<Span>& runs = text.matches;
  runs.clear();
  uint8_t* const flags = text.cut_flags.data();
  Span run = {};
  for (const Span piece : text.pieces) {
    marked[piece.begin] |= CuttingTable::kStartsPiece;
    flags[piece.begin] = kCut;
    if (piece.begin != run.end) [[unlikely]] {
      runs.push_copies(run.size() > 0, run);
      run.begin = piece.begin;
    }
    run.end = piece.end;
  }
  runs.push_copies(run.size() > 0, run);
  text.new_pieces.clear();
  for (const Span each : runs) {
    if (!write_flags(table, text, each)) {
      return false;
    }
    push_pieces(flags, each, text.new_pieces);
  }
  std::swap(text.pieces, text.new_pieces);
  return true;
}

}  // namespace spoke::core
