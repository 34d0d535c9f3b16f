// The steps that turn tokens back into text.
#pragma once

#include <vector>

#include "text/hooks.hpp"

namespace spoke::core {

struct TokenList {
  size_t size() const { return ends.size(); }

  std::string_view operator[](size_t index) const {
    const size_t begin = index > 0 ? ends[index - 1] : 0;
    return {bytes.data() + begin, ends[index] - begin};
  }

  void write(std::string_view text) { append_few(bytes, text); }

  // Ends the token that has been written.
  void close() { ends.push(bytes.size()); }

  Buffer<char> bytes;
  Buffer<size_t> ends;
};

class Decoder {
 public:
  // The program is a row of fields, as for `read_steps`. It outlives the decoder.
  Decoder(std::string_view program, const Hooks* hooks);

  // With `raw`, byte tokens stay bytes even where they are not UTF-8.
  Buffer<char> run(TokenList tokens, bool raw) const;

 private:
  std::vector<std::function<void(const TokenList&, TokenList&, bool raw)>> steps_;
};

}  // namespace spoke::core
