#include "text/text.hpp"

namespace spoke::core {
namespace {

void pad(Buffer<char>& bytes) {
  require(bytes.size() <= Text::kLongest, "a text that cannot be cut must be shorter than 4 GiB");
  bytes.room_for(Text::kPadding);
}

}  // namespace

void Text::assign(std::string_view content, const Span* sources) {
  bytes.clear();
  origins.clear();
  pieces.clear();
  bytes.room_for(content.size() + kPadding);
  bytes.append(content);
  pad(bytes);
  tracked = sources != nullptr;
  if (tracked) {
    origins.append({sources, content.size()});
  }
  if (!content.empty()) {
    pieces.push(span_of(0, content.size()));
  }
}

void Text::take_new_content() {
  pad(new_bytes);
  std::swap(bytes, new_bytes);
  std::swap(origins, new_origins);
  std::swap(pieces, new_pieces);
}

void Rewriter::realign(size_t mark, size_t position) {
  const std::string_view result = view(whole_.new_bytes);
  for (const int32_t change : whole_.changes) {
    if (mark == result.size()) {
      break;
    }
    const Span source =
        change > 0 ? origin_before(position) : origin(std::min(position, text.size() - 1));
    for (int32_t left = 1 - change; left > 0 && position < text.size(); --left) {
      position += char_at(text, position).size;
    }
    const size_t size = char_at(result, mark).size;
    std::fill_n(&whole_.new_origins[mark], size, source);
    mark += size;
  }
}

size_t find_property(std::string_view text, size_t position, uint16_t properties) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  while (position < text.size()) {
    const uint64_t bytes = load<uint64_t>(text.data() + position);
    const auto from = [low = bytes & 0x7F * kOnes](uint8_t first) {
      return low + (0x80 - (first & 0x7F)) * kOnes;
    };
    const uint64_t controls = ~bytes & (~from(' ') | from(0x7F));
    const uint64_t leads = bytes & from(0xC0) & (~from(0xE4) | from(0xEA));
    const uint64_t stops = (controls | leads) & 0x80 * kOnes;
    position += std::countr_zero(stops) / 8;
    if (stops == 0 || position >= text.size()) {
      continue;
    }
    const Char next = char_at(text, position);
    if (next.is(properties)) {
      return position;
    }
    position += next.size;
  }
  return text.size();
}

}  // namespace spoke::core
