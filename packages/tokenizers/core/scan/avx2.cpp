#if defined(__x86_64__)

#include <immintrin.h>

#include "scan/kernels.hpp"

#define SPOKE_AVX2 __attribute__((target("avx2")))

namespace spoke::core {
namespace {

// AVX2 compares only signed bytes, so the range is first moved to end at 127.
SPOKE_AVX2 uint64_t half_in_range(__m256i bytes, ByteRange range) {
  const __m256i shift = _mm256_set1_epi8(static_cast<char>(127 - range.last));
  const __m256i below = _mm256_set1_epi8(static_cast<char>(126 - (range.last - range.first)));
  const __m256i inside = _mm256_cmpgt_epi8(_mm256_add_epi8(bytes, shift), below);
  return static_cast<uint32_t>(_mm256_movemask_epi8(inside));
}

SPOKE_AVX2 void find_in_halves(const char* bytes, RangeMasks& masks) {
  const auto* halves = reinterpret_cast<const __m256i*>(bytes);
  const __m256i low = _mm256_loadu_si256(halves);
  const __m256i high = _mm256_loadu_si256(halves + 1);
#pragma GCC unroll 16
  for (size_t index = 0; index < masks.size(); ++index) {
    const ByteRange range = kByteRanges[index];
    masks[index] = half_in_range(low, range) | half_in_range(high, range) << 32;
  }
}

}  // namespace

// In C++, a target attribute that the declaration lacks would make a second version of a function.
void find_ranges_avx2(const char* bytes, RangeMasks& masks) { find_in_halves(bytes, masks); }

}  // namespace spoke::core

#endif
