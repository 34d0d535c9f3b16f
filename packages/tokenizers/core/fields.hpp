// The one layout of all that the core is given or stores: a row of fields. Each is its size in
// eight bytes, then its content, padded to a multiple of eight. Numbers are little-endian.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>

#include "buffer.hpp"

namespace spoke::core {

static_assert(std::endian::native == std::endian::little);

inline void require(bool condition, const char* otherwise) {
  if (!condition) [[unlikely]] {
    throw std::invalid_argument(otherwise);
  }
}

template <typename T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
std::string_view bytes_of(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

// What it returns points into the row.
class FieldReader {
 public:
  explicit FieldReader(std::string_view row) : rest_(row) {
    require(reinterpret_cast<uintptr_t>(row.data()) % 8 == 0 && row.size() % 8 == 0,
            "a table is not aligned to 8 bytes");
  }

  bool at_end() const { return rest_.empty(); }

  std::string_view bytes() {
    require(!at_end(), "a table is missing");
    const uint64_t size = load<uint64_t>(rest_.data());
    require(size <= rest_.size() - 8, "a table is cut short");
    const std::string_view content = rest_.substr(8, size);
    rest_.remove_prefix(8 + (size + 7) / 8 * 8);
    return content;
  }

  template <typename T>
  std::span<const T> array() {
    const std::string_view content = bytes();
    require(content.size() % sizeof(T) == 0, "a table ends in the middle of an item");
    return {reinterpret_cast<const T*>(content.data()), content.size() / sizeof(T)};
  }

  uint64_t number() { return single<uint64_t>(); }
  uint32_t id() { return static_cast<uint32_t>(number()); }
  bool flag() { return number() != 0; }
  double real() { return single<double>(); }

 private:
  template <typename T>
  T single() {
    const std::span<const T> items = array<T>();
    require(items.size() == 1, "a number has the wrong size");
    return items[0];
  }

  std::string_view rest_;
};

inline void append_field(Buffer<char>& row, std::string_view content) {
  const uint64_t size = content.size();
  row.append(bytes_of<uint64_t>({&size, 1}));
  row.append(content);
  row.push_copies((8 - size % 8) % 8, 0);
}

}  // namespace spoke::core
