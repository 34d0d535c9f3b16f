// Cuts pieces at the matches of a pattern.
#include "text/matcher.hpp"
#include "text/steps.hpp"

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

}  // namespace

Step split_step(FieldReader& fields, const Hooks* hooks) {
  const auto behavior = static_cast<Behavior>(fields.number());
  const bool inverted = fields.flag();
  return [behavior, inverted, matcher = read_matcher(fields, hooks)](Text& text) {
    text.new_pieces.clear();
    for (const Span piece : text.pieces) {
      text.matches.clear();
      matcher(text.of(piece), text.matches);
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
    std::swap(text.pieces, text.new_pieces);
  };
}

}  // namespace spoke::core
