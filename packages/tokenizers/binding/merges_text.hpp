// Reads the merges of a tokenizer.json where they stand. As Python objects, Llama 3's would take
// longer to make and to free than all the rest of loading does.
#pragma once

#include <charconv>
#include <optional>
#include <string>

#include "unicode/characters.hpp"

namespace spoke::binding {

using MergeParts = std::optional<std::pair<std::string_view, std::string_view>>;

inline MergeParts split_merge(std::string_view both) {
  const size_t space = both.find(' ');
  if (space == both.npos || space != both.rfind(' ')) {
    return std::nullopt;
  }
  return std::pair(both.substr(0, space), both.substr(space + 1));
}

class MergesText {
 public:
  explicit MergesText(std::string_view json) : json_(json) {}

  // Calls `add` for each merge, and returns the size of the array. It returns 0 at anything out of
  // the ordinary, which is then for Python's json module to read or to refuse.
  template <typename Add>
  size_t read(Add add) {
    if (!take('[')) {
      return 0;
    }
    do {
      const bool is_pair = take('[');
      if (!read_string(left_) || (is_pair ? !(take(',') && read_string(right_) && take(']'))
                                          : left_.starts_with("#version"))) {
        return 0;
      }
      add(is_pair ? MergeParts({left_, right_}) : split_merge(left_));
    } while (take(','));
    return take(']') ? position_ : 0;
  }

 private:
  char next() const { return position_ < json_.size() ? json_[position_] : '\0'; }

  bool take(char wanted) {
    while (next() == ' ' || next() == '\n' || next() == '\r' || next() == '\t') {
      ++position_;
    }
    return next() == wanted && ++position_;
  }

  bool read_string(std::string& out) {
    out.clear();
    if (!take('"')) {
      return false;
    }
    for (char byte; (byte = next()) != '"'; ++position_) {
      if (static_cast<uint8_t>(byte) < ' ' || (byte == '\\' && !read_escape(out))) {
        return false;
      }
      if (byte != '\\') {
        out += byte;
      }
    }
    return ++position_;
  }

  // Stops on the escape's last byte.
  bool read_escape(std::string& out) {
    ++position_;
    if (next() == '"' || next() == '\\') {
      out += next();
      return true;
    }
    uint16_t code;
    const char* digits = json_.data() + position_ + 1;
    if (next() != 'u' || json_.size() - position_ < 5 ||
        std::from_chars(digits, digits + 4, code, 16).ptr != digits + 4 || code >> 11 == 0x1B) {
      return false;
    }
    out += core::Utf8(code).view();
    position_ += 4;
    return true;
  }

  std::string_view json_;
  size_t position_ = 0;
  std::string left_;
  std::string right_;
};

}  // namespace spoke::binding
