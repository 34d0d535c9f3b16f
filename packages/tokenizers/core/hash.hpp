// Hash functions. Compiled files hold their results, so a change needs a new format version.
#pragma once

#include "fields.hpp"

namespace spoke::core {

constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

inline uint64_t mix(uint64_t state, uint64_t input) {
  state = (state ^ input) * kGoldenRatio;
  return state ^ state >> 32;
}

inline uint64_t hash_bytes(std::string_view bytes) {
  const char* data = bytes.data();
  const size_t size = bytes.size();
  uint64_t state = size * kGoldenRatio;
  uint64_t last = 0;
  if (size >= 8) {
    for (size_t offset = 0; offset + 8 < size; offset += 8) {
      state = mix(state, load<uint64_t>(data + offset));
    }
    last = load<uint64_t>(data + size - 8);
  } else if (size >= 4) {
    last = uint64_t{load<uint32_t>(data)} << 32 | load<uint32_t>(data + size - 4);
  } else if (size > 0) {
    last = load<uint8_t>(data) << 16 | load<uint8_t>(data + size / 2) << 8 |
           load<uint8_t>(data + size - 1);
  }
  return mix(state, last) * kGoldenRatio;
}

// Four chains side by side keep up with memory.
inline uint64_t checksum(std::string_view bytes) {
  uint64_t chains[] = {1, 2, 3, 4};
  for (; bytes.size() >= sizeof chains; bytes.remove_prefix(sizeof chains)) {
    for (size_t chain = 0; chain < 4; ++chain) {
      chains[chain] = mix(chains[chain], load<uint64_t>(bytes.data() + 8 * chain));
    }
  }
  return mix(hash_bytes(bytes_of<uint64_t>(chains)), hash_bytes(bytes));
}

}  // namespace spoke::core
