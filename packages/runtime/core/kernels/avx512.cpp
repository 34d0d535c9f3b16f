// The kernels for AVX-512. Its quantized products also need VNNI.
#if defined(__x86_64__)

#include <immintrin.h>

#include <initializer_list>

#include "vector_tiling.hpp"

#define SPOKE_TARGET __attribute__((target("avx512f,avx512bw,avx2,fma,f16c")))

namespace spoke::core {
namespace avx512 {

using Floats = __m512;
constexpr size_t kLanes = 16;
constexpr size_t kRealVectors = 4, kRealTokens = 6;
constexpr size_t kIntegerVectors = 2, kIntegerTokens = 6;
constexpr int kNearest = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;

SPOKE_TARGET inline Floats all(float value) { return _mm512_set1_ps(value); }
SPOKE_TARGET inline Floats load(const float* from) { return _mm512_loadu_ps(from); }
SPOKE_TARGET inline Floats load(const uint16_t* from) {
  return _mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
}
SPOKE_TARGET inline void store(float* to, Floats values) { _mm512_storeu_ps(to, values); }
SPOKE_TARGET inline void store(uint16_t* to, Floats values) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), _mm512_cvtps_ph(values, kNearest));
}
SPOKE_TARGET inline void store(int8_t* to, Floats whole) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(whole)));
}
SPOKE_TARGET inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return _mm512_fmadd_ps(a, b, c);
}
SPOKE_TARGET inline Floats larger(Floats a, Floats b) { return _mm512_max_ps(a, b); }
SPOKE_TARGET inline Floats smaller(Floats a, Floats b) { return _mm512_min_ps(a, b); }
SPOKE_TARGET inline Floats nearest(Floats values) { return _mm512_roundscale_ps(values, kNearest); }
SPOKE_TARGET inline Floats power_of_two(Floats whole) {
  return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtps_epi32(whole + all(127)), 23));
}
SPOKE_TARGET inline float largest_lane(Floats values) { return _mm512_reduce_max_ps(values); }
SPOKE_TARGET inline float sum_of_lanes(Floats values) { return _mm512_reduce_add_ps(values); }

template <size_t kDistance>
SPOKE_TARGET inline Floats swap(Floats values) {
  if constexpr (kDistance < 4) {
    return _mm512_permute_ps(values, kDistance == 1 ? 0xB1 : 0x4E);
  } else {
    return _mm512_shuffle_f32x4(values, values, kDistance == 4 ? 0xB1 : 0x4E);
  }
}

#include "vector_floats.hpp"

#undef SPOKE_TARGET
#define SPOKE_TARGET __attribute__((target("avx512f,avx512bw,avx512vnni,avx2,fma,f16c")))

template <int kBits>
struct Dot {
  using Weights = __m512i;
  using Sum = __m512i;

  SPOKE_TARGET static Sum start(const Block& block) { return _mm512_set1_epi32(block.bias); }
  SPOKE_TARGET static Weights unpack(const uint8_t* group, bool is_odd) {
    const __m512i bytes = _mm512_loadu_si512(group);
    if constexpr (kBits == 8) {
      return bytes;
    }
    return _mm512_and_si512(is_odd ? _mm512_srli_epi32(bytes, 4) : bytes, _mm512_set1_epi8(15));
  }
  SPOKE_TARGET static Sum add(Sum sum, Weights weights, int32_t four) {
    return _mm512_dpbusd_epi32(sum, weights, _mm512_set1_epi32(four));
  }
  SPOKE_TARGET static Floats finish(Sum sum, const Block&) { return _mm512_cvtepi32_ps(sum); }
};

#include "vector_integers.hpp"

}  // namespace avx512

const FloatKernels kAvx512Floats = avx512::kFloats;
const IntegerKernels kVnniIntegers = avx512::kIntegers;

}  // namespace spoke::core

#endif
