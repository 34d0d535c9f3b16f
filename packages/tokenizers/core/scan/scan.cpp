// The step that cuts pieces into words, 64 bytes at a time.
#include "scan/patterns.hpp"
#include "text/steps.hpp"
#include "text/whole_pieces.hpp"

namespace spoke::core {
namespace {

// Every byte is in a word.
void cut_at_starts(const Classes& classes, Span piece, Buffer<Span>& words) {
  classes.set(&Block::starts, 0, false);
  classes.set(&Block::starts, piece.size());
  uint32_t begin = piece.begin;
  classes.for_each_block([&](Block& block, const Block&, const Block&, size_t offset) {
    Span* word = words.room_for(kBlockSize);
    for_each_bit(block.starts, piece.begin + offset, [&](size_t end) {
      *word = span_of(begin, end);
      begin = word++->end;
    });
    words.set_end(word);
  });
}

// Whitespace is in no word. With `punctuation` all ones, each such character is a word.
void cut_at_whitespace(const Classes& classes, uint64_t punctuation, Span piece,
                       Buffer<Span>& words) {
  const auto singles = [=](const Block& of) { return of.punctuation & punctuation; };
  const auto runs = [=](const Block& of) { return of.visible() & ~singles(of); };
  size_t ended = words.size();
  classes.for_each_block([&](Block& block, const Block& earlier, const Block&, size_t offset) {
    const uint64_t after_run = follow(runs(block), runs(earlier));
    const uint64_t after_single = follow(singles(block), singles(earlier));
    const uint64_t starts = (runs(block) & ~after_run) | (singles(block) & ~block.continuation);
    const uint64_t ends = (~runs(block) & after_run) | (after_single & ~block.continuation);
    Span* word = words.room_for(kBlockSize);
    for_each_bit(starts, piece.begin + offset, [&](size_t at) { *word++ = span_of(at, at); });
    words.set_end(word);
    word = words.data() + ended;
    for_each_bit(ends, piece.begin + offset,
                 [&](size_t at) { word++->end = static_cast<uint32_t>(at); });
    ended = word - words.data();
  });
}

template <typename Cut>
Step scanning(Cut cut) {
  return [cut, kernel = choose_kernel(), whole = WholePieces()](Text& text) {
    text.new_pieces.clear();
    for (const Span piece : text.pieces) {
      whole.cut_unless_known(text, piece, [&] {
        cut(Classes(text.of(piece), kernel, text.blocks), piece, text.new_pieces);
      });
    }
    std::swap(text.pieces, text.new_pieces);
  };
}

}  // namespace

Step scan_step(FieldReader& fields) {
  const std::string_view name = fields.bytes();
  if (name == "whitespace" || name == "bert") {
    const uint64_t punctuation = name == "bert" ? ~uint64_t{0} : 0;
    return scanning([punctuation](const Classes& classes, Span piece, Buffer<Span>& words) {
      cut_at_whitespace(classes, punctuation, piece, words);
    });
  }
  if (name == "gpt2") {
    return scanning([](const Classes& classes, Span piece, Buffer<Span>& words) {
      find_gpt2_starts(classes);
      cut_at_starts(classes, piece, words);
    });
  }
  require(name == "cl100k", "a scanner is unknown");
  const PatternOptions options = {fields.number(), fields.flag(), fields.flag(), fields.flag()};
  return scanning([options](const Classes& classes, Span piece, Buffer<Span>& words) {
    find_cl100k_starts(classes, options);
    cut_at_starts(classes, piece, words);
  });
}

}  // namespace spoke::core
