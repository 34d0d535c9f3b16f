// Shows spaces as a symbol, puts one before a piece, and starts a piece at each.
#include "text/steps.hpp"

namespace spoke::core {
namespace {

// The first space or `lead` from `position` on, or the end. The text is padded.
size_t find_either(std::string_view text, size_t position, uint8_t lead) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto zeros = [](uint64_t bytes) { return (bytes - kOnes) & ~bytes & 0x80 * kOnes; };
  for (uint64_t found = 0; found == 0 && position < text.size();) {
    const uint64_t bytes = load<uint64_t>(text.data() + position);
    found = zeros(bytes ^ ' ' * kOnes) | zeros(bytes ^ lead * kOnes);
    position += std::countr_zero(found) / 8;
  }
  return std::min(position, text.size());
}

bool starts_the_input(const Text& text, const Rewriter& out) {
  const bool is_first = text.starts_input && out.text.data() == text.bytes.data();
  return !text.continues && (text.tracked ? out.origin(0).begin == 0 : is_first);
}

}  // namespace

Step metaspace_step(FieldReader& fields) {
  const std::string_view symbol = fields.bytes();
  const std::string_view scheme = fields.bytes();
  require(!symbol.empty(), "the symbol for a space is empty");
  const bool always = scheme == "always";
  return [symbol, always, first = scheme == "first", splits = fields.flag()](Text& text) {
    rewrite(text, [&](Rewriter& out) {
      const std::string_view in = out.text;
      const auto space_size = [&](size_t at) -> size_t {
        const bool is_symbol = in[at] == symbol[0] && in.substr(at).starts_with(symbol);
        return is_symbol ? symbol.size() : in[at] == ' ';
      };
      if ((always || (first && starts_the_input(text, out))) && space_size(0) == 0) {
        out.put(symbol, out.origin(0));
      }
      size_t copied = 0;
      for (size_t at = 0; (at = find_either(in, at, symbol[0])) < in.size(); ++at) {
        if (const size_t size = space_size(at); size > 0 && at >= copied) {
          out.copy(copied, at);
          if (splits) {
            out.end_piece();
          }
          out.put(symbol, out.origin(at));
          copied = at + size;
        }
      }
      out.copy(copied, in.size());
    });
  };
}

}  // namespace spoke::core
