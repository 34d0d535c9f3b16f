// Follows the pattern one character at a time. The vector kernels are tested against this one.
#include <algorithm>

#include "split/kernels.hpp"
#include "unicode.hpp"

namespace spoke::core {
namespace {

size_t run_end(std::string_view text, size_t position, CharClass kind) {
  while (position < text.size()) {
    const Char next = first_char(text.substr(position));
    if (next.kind() != kind) {
      break;
    }
    position += next.size;
  }
  return position;
}

size_t first_word_size(std::string_view text) {
  if (text[0] == '\'') {
    if (const size_t size = contraction_size(text.data())) {
      return size;
    }
  }
  const size_t prefix = text[0] == ' ' && text.size() > 1 ? 1 : 0;
  const CharClass kind = first_char(text.substr(prefix)).kind();
  const size_t end = run_end(text, prefix, kind);
  if (kind != CharClass::kWhitespace || end == text.size()) {
    return end;
  }
  const size_t without_last = end - last_char(text.substr(0, end)).size;
  return without_last > 0 ? without_last : end;
}

}  // namespace

void split_gpt2_scalar(std::string_view text, uint64_t* bounds) {
  std::fill_n(bounds, block_count(text.size()), 0);
  for (size_t start = 0; start < text.size(); start += first_word_size(text.substr(start))) {
    set_bound(bounds, start);
  }
}

}  // namespace spoke::core
