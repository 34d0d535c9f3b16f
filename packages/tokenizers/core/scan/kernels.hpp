// One kernel per instruction set. It tells which of 64 bytes lie in each of some ranges.
#pragma once

#include <array>

#include "scan/block.hpp"

namespace spoke::core {

struct ByteRange {
  uint8_t first;
  uint8_t last;
};

// No range crosses from 0x7F to 0x80. UTF-8 that starts with 0xE5 to 0xE9 is all letters.
constexpr ByteRange kByteRanges[] = {
    {'A', 'Z'},   {'a', 'z'}, {'0', '9'}, {'\t', '\r'}, {'\n', '\n'}, {'\r', '\r'}, {' ', ' '},
    {'\'', '\''}, {'/', '/'}, {'!', '~'}, {0x80, 0xBF}, {0xC0, 0xFF}, {0xE5, 0xE9}};

// Bit i of each mask describes byte i.
using RangeMasks = std::array<uint64_t, std::size(kByteRanges)>;
using Kernel = void (*)(const char* bytes, RangeMasks& masks);

void find_ranges_scalar(const char* bytes, RangeMasks& masks);
void find_ranges_avx2(const char* bytes, RangeMasks& masks);
void find_ranges_avx512(const char* bytes, RangeMasks& masks);
void find_ranges_neon(const char* bytes, RangeMasks& masks);

}  // namespace spoke::core
