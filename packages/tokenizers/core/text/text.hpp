// A text on its way through the normalizer and the pre-tokenizer.
#pragma once

#include <functional>

#include "fields.hpp"
#include "scan/block.hpp"
#include "unicode/characters.hpp"

namespace spoke::core {

struct Span {
  uint32_t begin;
  uint32_t end;

  uint32_t size() const { return end - begin; }
};

inline Span span_of(size_t begin, size_t end) {
  return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
}

struct Text {
  // So many bytes after the end may be read, whatever they hold.
  static constexpr size_t kPadding = 2 * kBlockSize;
  static constexpr size_t kLongest = 0xFFFFF000;

  // Makes it one piece. `sources` has a span for each byte, or is null.
  void assign(std::string_view content, const Span* sources);
  // Makes the bytes, the origins and the pieces those that a step has written beside them.
  void take_new_content();

  std::string_view of(Span piece) const { return {bytes.data() + piece.begin, piece.size()}; }

  Buffer<char> bytes;
  // If `tracked`, the characters of the input that each byte comes from.
  Buffer<Span> origins;
  // In order, and none is empty.
  Buffer<Span> pieces;
  bool tracked = false;

  // The stretch of the input that this was made from, and its first character's index.
  std::string_view input;
  uint32_t input_start = 0;
  // Nothing comes before it in the input.
  bool starts_input = false;
  // It was cut from a longer text, and its start is no true start.
  bool continues = false;

  // Working memory of the steps.
  Buffer<char> new_bytes;
  Buffer<Span> new_origins;
  Buffer<Span> new_pieces;
  Buffer<Span> matches;
  Buffer<uint16_t> marked_bytes;
  Buffer<uint8_t> cut_flags;
  Buffer<int32_t> changes;
  Buffer<Block> blocks;
};

using Step = std::function<void(Text&)>;

// Writes the new form of one piece. Positions count from the piece's start.
class Rewriter {
 public:
  Rewriter(Text& whole, Span piece)
      : text(whole.of(piece)), whole_(whole), start_(piece.begin), piece_begin_(written()) {}

  void copy(size_t begin, size_t end) {
    constexpr size_t kShort = 16;
    Buffer<char>& out = whole_.new_bytes;
    char* room = out.room_for(end - begin + kShort);
    if (end - begin <= kShort) {
      std::memcpy(room, text.data() + begin, kShort);
    } else {
      std::memcpy(room, text.data() + begin, end - begin);
    }
    out.set_end(room + (end - begin));
    if (whole_.tracked) [[unlikely]] {
      whole_.new_origins.append({whole_.origins.data() + start_ + begin, end - begin});
    }
  }

  // Copies one character, with a space on each side if `spaced`. It has no branch on that.
  void copy_between_spaces(size_t position, size_t size, bool spaced) {
    char* room = whole_.new_bytes.room_for(8);
    room[0] = ' ';
    std::memcpy(room + spaced, text.data() + position, 4);
    room[spaced + size] = ' ';
    whole_.new_bytes.set_end(room + size + 2 * spaced);
    if (whole_.tracked) [[unlikely]] {
      whole_.new_origins.push_copies(size + 2 * spaced, origin(position));
    }
  }

  void put(std::string_view bytes, Span source) {
    append_few(whole_.new_bytes, bytes);
    if (whole_.tracked) [[unlikely]] {
      whole_.new_origins.push_copies(bytes.size(), source);
    }
  }

  Span origin(size_t position) const {
    return whole_.tracked ? whole_.origins[start_ + position] : Span{};
  }

  // What is inserted comes from the character before it.
  Span origin_before(size_t position) const {
    return position > 0 ? origin(position - 1) : Span{origin(0).begin, origin(0).begin};
  }

  size_t written() const { return whole_.new_bytes.size(); }

  // Makes a piece of what has been written since the last one, unless that is nothing.
  void end_piece() {
    if (written() > piece_begin_) {
      whole_.new_pieces.push(span_of(std::exchange(piece_begin_, written()), written()));
    }
  }

  // Gives the characters written since `mark` the origins that `tokenizers` does. Each has an entry
  // in the text's `changes`: above 0 if it is inserted, or else it uses up 1 - change characters.
  void realign(size_t mark, size_t position);

  const std::string_view text;

 private:
  Text& whole_;
  size_t start_;
  size_t piece_begin_;
};

// Calls `write(Rewriter&)` for each piece, and keeps what it writes as the new piece.
template <typename Write>
void rewrite(Text& text, Write write) {
  text.new_bytes.clear();
  text.new_origins.clear();
  text.new_pieces.clear();
  for (const Span piece : text.pieces) {
    Rewriter out(text, piece);
    write(out);
    out.end_piece();
  }
  text.take_new_content();
}

// The first character from `position` on that has one of the properties, or the end. Printable
// ASCII and U+4000 to U+9FFF are passed over, whatever they have. The text is a piece, and so is
// padded.
size_t find_property(std::string_view text, size_t position, uint16_t properties);

}  // namespace spoke::core
