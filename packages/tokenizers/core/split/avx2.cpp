#if defined(__x86_64__)

#include <immintrin.h>

#include "split/gpt2_blocks.hpp"

#define SPOKE_AVX2 __attribute__((target("avx2,bmi,bmi2")))

namespace spoke::core {
namespace {

SPOKE_AVX2 uint64_t to_mask(__m256i low, __m256i high) {
  const uint64_t low_bits = static_cast<uint32_t>(_mm256_movemask_epi8(low));
  const uint64_t high_bits = static_cast<uint32_t>(_mm256_movemask_epi8(high));
  return low_bits | high_bits << 32;
}

SPOKE_AVX2 uint64_t equal(__m256i low, __m256i high, char byte) {
  const __m256i wanted = _mm256_set1_epi8(byte);
  return to_mask(_mm256_cmpeq_epi8(low, wanted), _mm256_cmpeq_epi8(high, wanted));
}

// AVX2 compares only signed bytes, so the range is first moved to end at 127.
SPOKE_AVX2 uint64_t between(__m256i low, __m256i high, uint8_t first, uint8_t last) {
  const __m256i shift = _mm256_set1_epi8(static_cast<char>(127 - last));
  const __m256i below = _mm256_set1_epi8(static_cast<char>(126 - (last - first)));
  return to_mask(_mm256_cmpgt_epi8(_mm256_add_epi8(low, shift), below),
                 _mm256_cmpgt_epi8(_mm256_add_epi8(high, shift), below));
}

SPOKE_AVX2 void split(std::string_view text, uint64_t* bounds) {
  const __m256i case_bit = _mm256_set1_epi8(0x20);
  Gpt2Blocks blocks(text, bounds);
  for (size_t offset = 0; offset < text.size(); offset += kBlockSize) {
    const auto* halves = reinterpret_cast<const __m256i*>(text.data() + offset);
    const __m256i low = _mm256_loadu_si256(halves);
    const __m256i high = _mm256_loadu_si256(halves + 1);
    blocks.push({
        .ascii_letter =
            between(_mm256_or_si256(low, case_bit), _mm256_or_si256(high, case_bit), 'a', 'z'),
        .ascii_digit = between(low, high, '0', '9'),
        .control_whitespace = between(low, high, '\t', '\r'),
        .space = equal(low, high, ' '),
        .apostrophe = equal(low, high, '\''),
        .lead = between(low, high, 0xC0, 0xFF),
        .han_lead = between(low, high, kFirstHanLead, kLastHanLead),
    });
  }
}

}  // namespace

// In C++, a target attribute that the declaration lacks would make a second version of a function.
void split_gpt2_avx2(std::string_view text, uint64_t* bounds) { split(text, bounds); }

}  // namespace spoke::core

#endif
