#include "weights_file.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "failure.hpp"

namespace spoke::core {
namespace {

constexpr char kMagic[8] = {'S', 'P', 'O', 'K', 'E', 'L', 'L', 'M'};
constexpr uint32_t kVersion = 1;
constexpr size_t kLongestSide = 1 << 24;

// The first four kinds are the precisions.
enum Kind : uint32_t { kVector = 4, kIndices, kNumber };
constexpr uint32_t kWideScales = 2;

struct Header {
  char magic[8];
  uint32_t version;
  uint32_t entry_count;
  uint64_t file_size;
  uint64_t table_offset;
  uint64_t table_checksum;
};

// The sum of each 4 KB's 64-bit words, times 1, 3, 5 and so on. It runs as fast as memory is read.
uint64_t checksum(const uint8_t* data, size_t size) {
  constexpr size_t kRun = 512;
  const std::span words(reinterpret_cast<const uint64_t*>(data), size / 8);
  uint64_t total = 0;
  for (size_t first = 0; first < words.size(); first += kRun) {
    uint64_t sum = 0;
    for (const uint64_t word : words.subspan(first, std::min(kRun, words.size() - first))) {
      sum += word;
    }
    total += sum * (first / kRun * 2 + 1);
  }
  return total;
}

template <typename... Parts>
[[noreturn]] void damaged(const Parts&... parts) {
  fail(SPOKE_RUNTIME_FILE, "the file is damaged: ", parts...);
}

}  // namespace

struct WeightsFile::Entry {
  char name[80];
  uint32_t kind;
  uint32_t flags;
  uint32_t rows;
  uint32_t columns;
  uint64_t offset;
  uint64_t size;
  uint64_t checksum;
  double number;
};

WeightsFile::WeightsFile(const void* data, size_t size, ThreadPool& pool)
    : data_(static_cast<const uint8_t*>(data)) {
  if (size < sizeof(Header)) {
    fail(SPOKE_RUNTIME_FILE, "the file is truncated: it has only ", size, " bytes");
  }
  if (reinterpret_cast<uintptr_t>(data) % 8 != 0) {
    fail(SPOKE_RUNTIME_ARGUMENT, "the data is not aligned to 8 bytes");
  }
  const Header& header = *static_cast<const Header*>(data);
  if (std::memcmp(header.magic, kMagic, sizeof kMagic) != 0) {
    fail(SPOKE_RUNTIME_FILE, "this is not a weights file of spoke-runtime");
  }
  if (header.version != kVersion) {
    fail(SPOKE_RUNTIME_FILE, "its format has version ", header.version,
         ", and this spoke-runtime reads version ", kVersion);
  }
  if (header.file_size != size) {
    fail(SPOKE_RUNTIME_FILE, "the file is ", size < header.file_size ? "truncated" : "damaged",
         ": it has ", size, " bytes, not ", header.file_size);
  }
  const auto is_inside = [size](uint64_t offset, uint64_t length) {
    return (offset | length) % 8 == 0 && offset <= size && length <= size - offset;
  };
  const uint64_t table_bytes = uint64_t{header.entry_count} * sizeof(Entry);
  if (!is_inside(header.table_offset, table_bytes) ||
      checksum(data_ + header.table_offset, table_bytes) != header.table_checksum) {
    damaged("its table of contents does not match its checksum");
  }
  const Entry* table = reinterpret_cast<const Entry*>(data_ + header.table_offset);
  std::vector<char> is_sound(header.entry_count);
  pool.for_each(header.entry_count, [&](size_t index) {
    const Entry& entry = table[index];
    is_sound[index] = is_inside(entry.offset, entry.size) &&
                      checksum(data_ + entry.offset, entry.size) == entry.checksum;
  });
  for (size_t index = 0; index < header.entry_count; ++index) {
    const Entry& entry = table[index];
    const std::string name(entry.name, std::find(entry.name, std::end(entry.name), '\0'));
    if (!is_sound[index]) {
      damaged(name, " does not match its checksum");
    }
    if (entry.rows > kLongestSide || entry.columns > kLongestSide) {
      damaged(name, " is too large");
    }
    entries_[name] = {&entry};
  }
}

std::vector<std::string> WeightsFile::names() const {
  std::vector<std::string> names;
  for (const auto& [name, slot] : entries_) {
    names.push_back(name);
  }
  return names;
}

const WeightsFile::Entry* WeightsFile::find(const std::string& name) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    return nullptr;
  }
  found->second.is_read = true;
  return found->second.entry;
}

float WeightsFile::number(const std::string& name, std::optional<float> fallback) {
  const Entry* entry = find(name);
  if (entry == nullptr && fallback) {
    return *fallback;
  }
  if (entry == nullptr || entry->kind != kNumber || !(std::abs(entry->number) < 1e38)) {
    damaged("it lacks the number ", name);
  }
  return static_cast<float>(entry->number);
}

size_t WeightsFile::whole(const std::string& name, size_t least, size_t most,
                          std::optional<size_t> fallback) {
  if (!has(name) && fallback) {
    return *fallback;
  }
  const float value = number(name);
  if (value < least || value > most || value != std::floor(value)) {
    damaged(name, " is not a whole number from ", least, " to ", most);
  }
  return static_cast<size_t>(value);
}

const void* WeightsFile::list(const std::string& name, uint32_t kind, size_t& length) {
  const Entry* entry = find(name);
  if (entry == nullptr) {
    length = 0;
    return nullptr;
  }
  length = length == kAny ? entry->columns : length;
  if (entry->kind != kind || entry->columns != length || entry->size < length * 4) {
    damaged(name, " is not a list of ", length, " values");
  }
  return data_ + entry->offset;
}

std::span<const float> WeightsFile::vector(const std::string& name, size_t length) {
  const void* first = list(name, kVector, length);
  return {static_cast<const float*>(first), length};
}

std::span<const uint32_t> WeightsFile::indices(const std::string& name, size_t length,
                                               size_t most) {
  const void* first = list(name, kIndices, length);
  const std::span values(static_cast<const uint32_t*>(first), length);
  if (std::ranges::any_of(values, [most](uint32_t value) { return value > most; })) {
    damaged(name, " has an index out of range");
  }
  return values;
}

Tiles WeightsFile::tiles(const std::string& name, size_t rows, size_t columns) {
  const Entry* entry = find(name);
  if (entry == nullptr) {
    return {};
  }
  const Tiles tiles = {static_cast<Precision>(entry->kind), rows == kAny ? entry->rows : rows,
                       columns,

                       (entry->flags & kWideScales) != 0, data_ + entry->offset};
  if (entry->rows != tiles.rows || entry->columns != columns || entry->rows == 0) {
    fail(SPOKE_RUNTIME_FILE, name, " is ", entry->rows, " by ", entry->columns,
         ", and the model needs ", tiles.rows, " by ", columns);
  }
  const uint32_t known_flags = tiles.is_quantized() ? kWideScales : 0;
  if (entry->kind >= kVector || (entry->flags & ~known_flags) != 0 ||
      entry->size < tiles.count() * tiles.tile_bytes()) {
    damaged(name, " is not a matrix");
  }
  return tiles;
}

void WeightsFile::check_all_read() const {
  for (const auto& [name, slot] : entries_) {
    if (!slot.is_read) {
      fail(SPOKE_RUNTIME_FILE, "it holds ", name, ", which has no place in this model");
    }
  }
}

}  // namespace spoke::core
