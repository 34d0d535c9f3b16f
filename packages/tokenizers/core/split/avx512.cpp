#if defined(__x86_64__)

#include <immintrin.h>

#include "split/gpt2_blocks.hpp"

#define SPOKE_AVX512 __attribute__((target("avx512f,avx512bw,bmi,bmi2")))

namespace spoke::core {
namespace {

SPOKE_AVX512 uint64_t equal(__m512i bytes, char byte) {
  return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(byte));
}

SPOKE_AVX512 uint64_t between(__m512i bytes, uint8_t first, uint8_t last) {
  const __m512i distance = _mm512_sub_epi8(bytes, _mm512_set1_epi8(static_cast<char>(first)));
  return _mm512_cmple_epu8_mask(distance, _mm512_set1_epi8(static_cast<char>(last - first)));
}

SPOKE_AVX512 void split(std::string_view text, uint64_t* bounds) {
  Gpt2Blocks blocks(text, bounds);
  for (size_t offset = 0; offset < text.size(); offset += kBlockSize) {
    const __m512i bytes = _mm512_loadu_si512(text.data() + offset);
    blocks.push({
        .ascii_letter = between(_mm512_or_si512(bytes, _mm512_set1_epi8(0x20)), 'a', 'z'),
        .ascii_digit = between(bytes, '0', '9'),
        .control_whitespace = between(bytes, '\t', '\r'),
        .space = equal(bytes, ' '),
        .apostrophe = equal(bytes, '\''),
        .lead = between(bytes, 0xC0, 0xFF),
        .han_lead = between(bytes, kFirstHanLead, kLastHanLead),
    });
  }
}

}  // namespace

void split_gpt2_avx512(std::string_view text, uint64_t* bounds) { split(text, bounds); }

}  // namespace spoke::core

#endif
