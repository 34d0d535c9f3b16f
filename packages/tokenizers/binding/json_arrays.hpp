// Reads the merges or the scored tokens of a tokenizer.json where they stand. As Python objects,
// they would take longer to make and to free than all the rest of loading does.
#pragma once

#include <charconv>
#include <optional>
#include <string>

#include "unicode/characters.hpp"
#include "values.hpp"

namespace spoke::binding {

using MergeParts = std::optional<std::pair<std::string_view, std::string_view>>;

inline MergeParts split_merge(std::string_view both) {
  const size_t space = both.find(' ');
  if (space == both.npos || space != both.rfind(' ')) {
    return std::nullopt;
  }
  return std::pair(both.substr(0, space), both.substr(space + 1));
}

// `tokenizers` rounds the digits, then divides them by a power of ten. That can be off by one in
// the last bit, which decides between Unigram paths of equal score.
inline std::optional<double> read_score(std::string_view number) {
  constexpr size_t kExactDigits = 19;
  static constexpr auto kPowers = [] {
    std::array<double, kExactDigits + 2> powers = {1};
    for (size_t index = 1; index < powers.size(); ++index) {
      powers[index] = 10 * powers[index - 1];
    }
    return powers;
  }();
  const bool is_negative = number.starts_with('-');
  uint64_t whole = 0;
  size_t count = 0;
  size_t point = 0;
  for (const char each : number.substr(is_negative)) {
    if (each == '.' && point == 0 && count > 0) {
      point = count;
    } else if (each >= '0' && each <= '9') {
      whole = 10 * whole + (each - '0');
      ++count;
    } else {
      point = count = 0;
      break;
    }
  }
  const bool is_divided = point > 0 && number.size() <= 21;
  const double divisor = is_divided ? kPowers[count - point] : 1;
  if (is_divided && count <= kExactDigits) {
    return (is_negative ? -1.0 : 1.0) * static_cast<double>(whole) / divisor;
  }
  std::string digits(number);
  digits.erase(is_divided ? is_negative + point : 0, is_divided);
  const double value = PyOS_string_to_double(digits.c_str(), nullptr, nullptr);
  if (PyErr_Occurred()) {
    PyErr_Clear();
    return std::nullopt;
  }
  return value / divisor;
}

class JsonArray {
 public:
  explicit JsonArray(std::string_view json) : json_(json) {}

  // Calls `add` for each merge, and returns the size of the array. It returns 0 at anything out of
  // the ordinary, which is then for Python's json module to read or to refuse.
  template <typename Add>
  size_t read_merges(Add add) {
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

  // The same for entries that are a token and its score.
  template <typename Add>
  size_t read_scored(Add add) {
    if (!take('[')) {
      return 0;
    }
    do {
      if (!(take('[') && read_string(left_) && core::is_valid_utf8(left_) && take(','))) {
        return 0;
      }
      const std::optional<double> score = read_score(take_number());
      if (!score || !take(']')) {
        return 0;
      }
      add(left_, *score);
    } while (take(','));
    return take(']') ? position_ : 0;
  }

 private:
  char next() const { return position_ < json_.size() ? json_[position_] : '\0'; }

  void skip_blanks() {
    while (next() == ' ' || next() == '\n' || next() == '\r' || next() == '\t') {
      ++position_;
    }
  }

  bool take(char wanted) {
    skip_blanks();
    return next() == wanted && ++position_;
  }

  std::string_view take_number() {
    skip_blanks();
    const size_t begin = position_;
    while ((next() >= '0' && next() <= '9') || next() == '-' || next() == '.' || next() == '+' ||
           (next() | 0x20) == 'e') {
      ++position_;
    }
    return json_.substr(begin, position_ - begin);
  }

  bool read_string(std::string& out) {
    out.clear();
    if (!take('"')) {
      return false;
    }
    for (;; ++position_) {
      const size_t begin = position_;
      while (static_cast<uint8_t>(next()) >= ' ' && next() != '"' && next() != '\\') {
        ++position_;
      }
      out += json_.substr(begin, position_ - begin);
      if (next() == '"') {
        break;
      }
      if (next() != '\\' || !read_escape(out)) {
        return false;
      }
    }
    return ++position_;
  }

  // Stops on the escape's last byte.
  bool read_escape(std::string& out) {
    ++position_;
    if (const size_t at = std::string_view("\"\\/bfnrt").find(next()); at != json_.npos) {
      out += "\"\\/\b\f\n\r\t"[at];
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
