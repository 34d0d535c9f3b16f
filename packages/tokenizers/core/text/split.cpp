// Cuts pieces at the matches of a pattern.
#include "text/pattern_cutter.hpp"
#include "text/steps.hpp"
#include "text/whole_pieces.hpp"

namespace spoke::core {
namespace {

enum class Behavior { kRemoved, kIsolated, kWithPrevious, kWithNext, kContiguous };

// Takes the stretches of one piece in turn, each a delimiter or not.
class Cutter {
 public:
  Cutter(Behavior behavior, Buffer<Span>& pieces) : behavior_(behavior), pieces_(pieces) {}

  void add(Span stretch, bool is_delimiter) {
    if (!is_first_ && joins(is_delimiter)) {
      open_.end = stretch.end;
    } else {
      close();
      open_ = is_delimiter && behavior_ == Behavior::kRemoved ? Span{} : stretch;
    }
    is_first_ = false;
    after_delimiter_ = is_delimiter;
  }

  void close() {
    if (open_.size() > 0) {
      pieces_.push(open_);
    }
  }

 private:
  bool joins(bool is_delimiter) const {
    switch (behavior_) {
      case Behavior::kWithPrevious:
        return is_delimiter && !after_delimiter_;
      case Behavior::kWithNext:
        return !is_delimiter && after_delimiter_;
      case Behavior::kContiguous:
        return is_delimiter == after_delimiter_;
      default:
        return false;
    }
  }

  Behavior behavior_;
  Buffer<Span>& pieces_;
  Span open_ = {};
  bool is_first_ = true;
  bool after_delimiter_ = false;
};

void cut_by(Behavior behavior, bool inverted, Span piece, Text& text) {
  Cutter cutter(behavior, text.new_pieces);
  uint32_t position = piece.begin;
  for (const Span match : text.matches) {
    if (position < piece.begin + match.begin) {
      cutter.add({position, piece.begin + match.begin}, inverted);
    }
    position = piece.begin + match.end;
    cutter.add({piece.begin + match.begin, position}, !inverted);
  }
  if (position < piece.end) {
    cutter.add({position, piece.end}, inverted);
  }
  cutter.close();
}

// The most common case: the pieces are the matches and what lies between them.
void isolate(Span piece, std::span<const Span> matches, Buffer<Span>& pieces) {
  Span* out = pieces.room_for(2 * matches.size() + 1);
  uint32_t position = piece.begin;
  const auto cut_at = [&](uint32_t end) {
    *out = {position, end};
    out += std::exchange(position, end) < end;
  };
  for (const Span match : matches) {
    cut_at(piece.begin + match.begin);
    cut_at(piece.begin + match.end);
  }
  cut_at(piece.end);
  pieces.set_end(out);
}

}  // namespace

Step split_step(FieldReader& fields, const Hooks* hooks) {
  const auto behavior = static_cast<Behavior>(fields.number());
  const bool inverted = fields.flag();
  const Matcher matcher = read_matcher(fields, hooks);
  const auto cutting = behavior == Behavior::kIsolated && matcher.table
                           ? CuttingTable::make(matcher.table)
                           : nullptr;
  return [behavior, inverted, matcher, cutting, whole = WholePieces()](Text& text) {
    if (cutting && cut_in_one_pass(*cutting, text)) {
      return;
    }
    text.new_pieces.clear();
    const bool keeps_the_rest = !(inverted && behavior == Behavior::kRemoved);
    const auto next_candidate = [&](size_t position) {
      const FirstBytes& first = matcher.first_bytes;
      return first.matches_end() ? position : first.next(view(text.bytes), position);
    };
    size_t candidate = next_candidate(0);
    for (const Span piece : text.pieces) {
      candidate = candidate < piece.begin ? next_candidate(piece.begin) : candidate;
      if (candidate >= piece.end && keeps_the_rest) {
        text.new_pieces.push(piece);
        continue;
      }
      whole.cut_unless_known(text, piece, [&] {
        text.matches.clear();
        matcher.find(text.of(piece), text.matches);
        if (behavior == Behavior::kIsolated) {
          isolate(piece, text.matches, text.new_pieces);
        } else {
          cut_by(behavior, inverted, piece, text);
        }
      });
    }
    std::swap(text.pieces, text.new_pieces);
  };
}

}  // namespace spoke::core
