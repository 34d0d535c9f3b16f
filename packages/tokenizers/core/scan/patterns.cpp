#include "scan/patterns.hpp"

#include "unicode/characters.hpp"

namespace spoke::core {
namespace {

// Zero if the apostrophe starts no contraction.
size_t contraction_size(std::string_view text, size_t apostrophe, bool any_case) {
  const auto letter = [&](size_t index) {
    return apostrophe + index < text.size() ? text[apostrophe + index] | (any_case ? 0x20 : 0) : 0;
  };
  switch (letter(1)) {
    case 's':
    case 't':
    case 'm':
    case 'd':
      return 2;
    case 'r':
    case 'v':
      return letter(2) == 'e' ? 3 : 0;
    case 'l':
      return letter(2) == 'l' ? 3 : 0;
    default:
      // The long s, U+017F, folds to s.
      return any_case && text.substr(apostrophe + 1).starts_with("\xC5\xBF") ? 3 : 0;
  }
}

void split_off_contractions(const Classes& classes, bool any_case) {
  classes.for_each_block([&](Block& block, const Block&, const Block&, size_t offset) {
    for_each_bit(block.apostrophe & block.starts, offset, [&](size_t position) {
      if (const size_t size = contraction_size(classes.text, position, any_case)) {
        classes.set(&Block::starts, position + 1, false);
        classes.set(&Block::starts, position + size);
      }
    });
  });
}

// The last character of whitespace that has text after it starts a word.
void start_at_last_blanks(const Classes& classes, Block& block, const Block& later, size_t offset,
                          uint64_t blanks) {
  const uint64_t last_bytes = blanks & (block.visible() >> 1 | later.visible() << 63);
  block.starts |= last_bytes & ~block.continuation;
  for_each_bit(last_bytes & block.continuation, offset,
               [&](size_t position) { classes.set(&Block::starts, classes.char_start(position)); });
}

// Moves marks through runs of `through`, from block to block.
class Runner {
 public:
  // Marks each position from a mark to just past the end of its run.
  uint64_t operator()(uint64_t marks, uint64_t through) {
    const uint64_t partial = (marks & through) + through;
    const uint64_t sum = partial + carry_;
    carry_ = (partial < through) | (sum < partial);
    return (sum ^ through) | marks;
  }

 private:
  uint64_t carry_ = 0;
};

// `follow` for a mask that no block keeps.
class Follower {
 public:
  uint64_t operator()(uint64_t mask) { return follow(mask, std::exchange(earlier_, mask)); }

 private:
  uint64_t earlier_ = 0;
};

// Whether this byte belongs to the run of punctuation in a word, and not to its line ends.
bool is_in_punctuation(const Classes& classes, size_t position) {
  if (!classes.has(&Block::other, position)) {
    return false;
  }
  for (; position > 0; --position) {
    const bool is_newline = classes.has(&Block::newline, position);
    if (is_newline && classes.has(&Block::other, position - 1)) {
      return false;
    }
    if (!is_newline && !classes.has(&Block::slash, position)) {
      break;
    }
  }
  return true;
}

// A mark goes on with punctuation, unless that is one character that can lead a word of letters.
bool is_mark_a_letter(const Classes& classes, size_t position) {
  if (position == 0 || !is_in_punctuation(classes, position - 1)) {
    return true;
  }
  const size_t before = classes.char_start(position - 1);
  return before == 0 ||
         !(classes.has(&Block::space, before - 1) || is_in_punctuation(classes, before - 1));
}

// Decides, in order, which marks are letters and which contractions end a word. The bytes of such
// a contraction lose their classes, so they start nothing, and whatever follows them does.
void settle_word_endings(const Classes& classes, bool contractions) {
  classes.for_each_block([&](Block& block, const Block&, const Block&, size_t offset) {
    const uint64_t apostrophes = contractions ? block.apostrophe : 0;
    for_each_bit(apostrophes | (block.mark & ~block.continuation), offset, [&](size_t position) {
      const bool is_mark = classes.text[position] != '\'';
      size_t size = 0;
      if (is_mark && is_mark_a_letter(classes, position)) {
        size = char_at(classes.text, position).size;
      } else if (!is_mark && position > 0 && classes.has(&Block::letter, position - 1)) {
        size = contraction_size(classes.text, position, true);
      }
      for (size_t byte = position; byte < position + size; ++byte) {
        classes.set(&Block::letter, byte, is_mark);
        for (const Classes::Mask mask : {&Block::other, &Block::upper, &Block::lower}) {
          classes.set(mask, byte, false);
        }
      }
    });
  });
}

void start_at_capitals(const Classes& classes) {
  const auto caseless = [](const Block& of) { return of.letter & ~of.upper & ~of.lower; };
  Runner after_lower;
  classes.for_each_block([&](Block& block, const Block& earlier, const Block&, size_t offset) {
    const uint64_t seeds = follow(block.lower, earlier.lower);
    block.starts |= after_lower(seeds, block.letter & ~block.upper) & block.upper;
    // Capitals after a caseless letter are a word of their own, if no other letter follows.
    for_each_bit(block.upper & follow(caseless(block), caseless(earlier)), offset, [&](size_t at) {
      if (!classes.has(&Block::letter,
                       classes.skip(at, [](const Block& of) { return of.upper; }))) {
        classes.set(&Block::starts, at);
      }
    });
  });
}

}  // namespace

void find_gpt2_starts(const Classes& classes) {
  classes.for_each_block(
      [&](Block& block, const Block& earlier, const Block& later, size_t offset) {
        const uint64_t changes = (block.letter ^ follow(block.letter, earlier.letter)) |
                                 (block.number ^ follow(block.number, earlier.number)) |
                                 (block.whitespace ^ follow(block.whitespace, earlier.whitespace));
        block.starts = (changes & ~follow(block.space, earlier.space)) | (offset == 0);
        start_at_last_blanks(classes, block, later, offset, block.whitespace);
      });
  split_off_contractions(classes, false);
}

void find_cl100k_starts(const Classes& classes, const PatternOptions& options) {
  if (options.by_case) {
    settle_word_endings(classes, options.contractions);
    start_at_capitals(classes);
  }
  const auto inline_blanks = [](const Block& of) { return of.whitespace & ~of.newline; };
  Runner through_line_ends, through_character;
  Follower after_other, after_other_start, after_blank;
  size_t digits = 0;
  classes.for_each_block([&](Block& block, const Block& earlier, const Block& later,
                             size_t offset) {
    const uint64_t tails = block.newline | (options.by_case ? block.slash : 0);
    const uint64_t first_tails = follow(block.other, earlier.other) & block.newline;
    const uint64_t taken = through_line_ends(first_tails, tails) & tails;
    const uint64_t other = block.other & ~taken;
    const uint64_t blank = block.whitespace & ~taken;

    const uint64_t other_starts = other & ~after_other(other) & ~follow(block.space, earlier.space);
    const uint64_t led = through_character(after_other_start(other_starts), block.continuation) |
                         follow(inline_blanks(block), inline_blanks(earlier));
    const uint64_t letter_starts = block.letter & ~follow(block.letter, earlier.letter) & ~led;
    block.starts |= other_starts | letter_starts | (blank & ~after_blank(blank));
    start_at_last_blanks(classes, block, later, offset, inline_blanks(block));

    // Whitespace is cut after its last line end.
    const uint64_t indents = inline_blanks(block) & follow(block.newline, earlier.newline);
    for_each_bit(indents & ~block.starts, offset, [&](size_t position) {
      const size_t end = classes.skip(position, inline_blanks);
      const bool is_kept = options.whole_ending && end == classes.text.size();
      classes.set(&Block::starts, position, !is_kept && !classes.has(&Block::newline, end));
    });

    const uint64_t after_number = follow(block.number, earlier.number);
    for_each_bit(block.number & ~block.continuation, 0, [&](size_t bit) {
      digits = (after_number >> bit & 1) && digits < options.digits ? digits + 1 : 1;
      block.starts |= uint64_t{digits == 1} << bit;
    });
  });
  if (options.contractions && !options.by_case) {
    split_off_contractions(classes, true);
  }
}

}  // namespace spoke::core
