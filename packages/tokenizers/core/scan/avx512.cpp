#if defined(__x86_64__)

#include <immintrin.h>

#include "scan/kernels.hpp"

namespace spoke::core {
namespace {

__attribute__((target("avx512f,avx512bw"))) void find_at_once(const char* bytes,
                                                              RangeMasks& masks) {
  const __m512i all = _mm512_loadu_si512(bytes);
#pragma GCC unroll 16
  for (size_t index = 0; index < masks.size(); ++index) {
    const ByteRange range = kByteRanges[index];
    const __m512i first = _mm512_set1_epi8(static_cast<char>(range.first));
    const __m512i width = _mm512_set1_epi8(static_cast<char>(range.last - range.first));
    masks[index] = range.first == range.last
                       ? _mm512_cmpeq_epi8_mask(all, first)
                       : _mm512_cmple_epu8_mask(_mm512_sub_epi8(all, first), width);
  }
}

}  // namespace

void find_ranges_avx512(const char* bytes, RangeMasks& masks) { find_at_once(bytes, masks); }

}  // namespace spoke::core

#endif
