// The kernels for AVX2 with FMA and F16C.
#if defined(__x86_64__)

#include <immintrin.h>

#include <initializer_list>

#include "vector_tiling.hpp"

#define SPOKE_TARGET __attribute__((target("avx2,fma,f16c")))

namespace spoke::core {
namespace avx2 {

using Floats = __m256;
constexpr size_t kLanes = 8;
constexpr size_t kRealVectors = 2, kRealTokens = 6;
constexpr size_t kIntegerVectors = 2, kIntegerTokens = 4;
constexpr int kNearest = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;

SPOKE_TARGET inline Floats all(float value) { return _mm256_set1_ps(value); }
SPOKE_TARGET inline Floats load(const float* from) { return _mm256_loadu_ps(from); }
SPOKE_TARGET inline Floats load(const uint16_t* from) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}
SPOKE_TARGET inline void store(float* to, Floats values) { _mm256_storeu_ps(to, values); }
SPOKE_TARGET inline void store(uint16_t* to, Floats values) {
  const __m128i halves = _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT);
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), halves);
}
SPOKE_TARGET inline void store(int8_t* to, Floats whole) {
  const __m256i wide = _mm256_cvtps_epi32(whole);
  const __m128i narrow =
      _mm_packs_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
  _mm_storel_epi64(reinterpret_cast<__m128i*>(to), _mm_packs_epi16(narrow, narrow));
}
SPOKE_TARGET inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm256_fmadd_ps(a, b, c);
}
SPOKE_TARGET inline Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }
SPOKE_TARGET inline Floats smaller(Floats a, Floats b) { return _mm256_min_ps(a, b); }
SPOKE_TARGET inline Floats nearest(Floats values) { return _mm256_round_ps(values, kNearest); }
SPOKE_TARGET inline Floats power_of_two(Floats whole) {
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtps_epi32(whole + all(127)), 23));
}

template <size_t kDistance>
SPOKE_TARGET inline Floats swap(Floats values) {
  if constexpr (kDistance < 4) {
    return _mm256_permute_ps(values, kDistance == 1 ? 0xB1 : 0x4E);
  } else {
    return _mm256_permute2f128_ps(values, values, 1);
  }
}

SPOKE_TARGET inline float largest_lane(Floats values) {
  values = larger(values, swap<4>(values));
  values = larger(values, swap<2>(values));
  return larger(values, swap<1>(values))[0];
}
SPOKE_TARGET inline float sum_of_lanes(Floats values) {
  values = values + swap<4>(values);
  values = values + swap<2>(values);
  return (values + swap<1>(values))[0];
}

#include "vector_floats.hpp"

SPOKE_TARGET inline __m256i load_bytes(const uint8_t* from) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
}
SPOKE_TARGET inline __m256i add_pairs(__m256i narrow) {
  return _mm256_madd_epi16(narrow, _mm256_set1_epi16(1));
}
// Without this, compilers reorder a block's additions and run out of registers.
SPOKE_TARGET inline __m256i settled(__m256i sum) {
  __asm__("" : "+x"(sum));
  return sum;
}

template <int kBits>
struct Dot;

// A whole block's products fit in 16 bits: 16 * 15 * 127 < 2^15.
template <>
struct Dot<4> {
  using Weights = __m256i;
  using Sum = __m256i;

  SPOKE_TARGET static Sum start(const Block&) { return _mm256_setzero_si256(); }
  SPOKE_TARGET static Weights unpack(const uint8_t* group, bool is_odd) {
    const __m256i bytes = load_bytes(group);
    return _mm256_and_si256(is_odd ? _mm256_srli_epi32(bytes, 4) : bytes, _mm256_set1_epi8(15));
  }
  SPOKE_TARGET static Sum add(Sum sum, Weights weights, int32_t four) {
    return settled(_mm256_add_epi16(sum, _mm256_maddubs_epi16(weights, _mm256_set1_epi32(four))));
  }
  SPOKE_TARGET static Floats finish(Sum sum, const Block& block) {
    return _mm256_cvtepi32_ps(_mm256_add_epi32(add_pairs(sum), _mm256_set1_epi32(block.bias)));
  }
};

// Two products of offset weights would saturate, so the inputs take the weights' signs.
template <>
struct Dot<8> {
  struct Weights {
    __m256i values;
    __m256i magnitudes;
  };
  using Sum = __m256i;

  SPOKE_TARGET static Sum start(const Block&) { return _mm256_setzero_si256(); }
  SPOKE_TARGET static Weights unpack(const uint8_t* group, bool) {
    const __m256i values = _mm256_xor_si256(load_bytes(group), _mm256_set1_epi8(-128));
    return {values, _mm256_abs_epi8(values)};
  }
  SPOKE_TARGET static Sum add(Sum sum, const Weights& weights, int32_t four) {
    const __m256i inputs = _mm256_sign_epi8(_mm256_set1_epi32(four), weights.values);
    const __m256i products = _mm256_maddubs_epi16(weights.magnitudes, inputs);
    return settled(_mm256_add_epi32(sum, add_pairs(products)));
  }
  SPOKE_TARGET static Floats finish(Sum sum, const Block&) { return _mm256_cvtepi32_ps(sum); }
};

#include "vector_integers.hpp"

}  // namespace avx2

const FloatKernels kAvx2Floats = avx2::kFloats;
const IntegerKernels kAvx2Integers = avx2::kIntegers;

}  // namespace spoke::core

#endif
