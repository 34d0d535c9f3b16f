// Reads weights.bin: named numbers, vectors and matrices, each checked against its size and
// checksum.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/kernels.hpp"
#include "thread_pool.hpp"

namespace spoke::core {

struct Tiles {
  Precision precision = Precision::kFloat;
  size_t rows = 0;
  size_t columns = 0;
  bool wide_scales = false;
  const uint8_t* data = nullptr;

  explicit operator bool() const { return data != nullptr; }
  bool is_quantized() const { return precision >= Precision::kInt8; }
  int bits() const { return precision == Precision::kInt4 ? 4 : 8; }
  size_t count() const { return round_up(rows, kTileRows) / kTileRows; }
  size_t blocks() const { return round_up(columns, kBlockColumns) / kBlockColumns; }
  size_t tile_bytes() const {
    return is_quantized() ? blocks() * block_bytes(bits(), wide_scales)
                          : columns * kTileRows * (precision == Precision::kHalf ? 2 : 4);
  }
};

class WeightsFile {
 public:
  // Stands for any length or number of rows.
  static constexpr size_t kAny = 0;

  WeightsFile(const void* data, size_t size, ThreadPool& pool);

  bool has(const std::string& name) const { return entries_.contains(name); }
  std::vector<std::string> names() const;
  // Without a fallback, the entry must be there.
  float number(const std::string& name, std::optional<float> fallback = {});
  size_t whole(const std::string& name, size_t least, size_t most,
               std::optional<size_t> fallback = {});
  // These are empty if there is no such entry.
  std::span<const float> vector(const std::string& name, size_t length);
  std::span<const uint32_t> indices(const std::string& name, size_t length, size_t most);
  Tiles tiles(const std::string& name, size_t rows, size_t columns);

  // An entry that nothing asked for may be meant to change the result.
  void check_all_read() const;

 private:
  struct Entry;
  struct Slot {
    const Entry* entry;
    bool is_read = false;
  };

  const Entry* find(const std::string& name);
  const void* list(const std::string& name, uint32_t kind, size_t& length);

  const uint8_t* data_;
  std::map<std::string, Slot> entries_;
};

}  // namespace spoke::core
