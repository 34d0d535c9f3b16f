// The kernels for NEON, with and without the dot-product extension.
#if defined(__aarch64__)

#include <arm_neon.h>

#include <initializer_list>

#include "vector_tiling.hpp"

#define SPOKE_TARGET

namespace spoke::core {
namespace neon {

using Floats = float32x4_t;
constexpr size_t kLanes = 4;
constexpr size_t kRealVectors = 4, kRealTokens = 5;
constexpr size_t kIntegerVectors = 4, kIntegerTokens = 3;

inline Floats all(float value) { return vdupq_n_f32(value); }
inline Floats load(const float* from) { return vld1q_f32(from); }
inline Floats load(const uint16_t* from) {
  return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}
inline void store(float* to, Floats values) { vst1q_f32(to, values); }
inline void store(uint16_t* to, Floats values) {
  vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(values)));
}
inline void store(int8_t* to, Floats whole) {
  const int16x4_t narrow = vmovn_s32(vcvtq_s32_f32(whole));
  const int8x8_t bytes = vmovn_s16(vcombine_s16(narrow, narrow));
  __builtin_memcpy(to, &bytes, kLanes);
}
inline Floats multiply_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
inline Floats larger(Floats a, Floats b) { return vmaxq_f32(a, b); }
inline Floats smaller(Floats a, Floats b) { return vminq_f32(a, b); }
inline Floats nearest(Floats values) { return vrndnq_f32(values); }
inline Floats power_of_two(Floats whole) {
  return vreinterpretq_f32_s32(vshlq_n_s32(vcvtq_s32_f32(whole + all(127)), 23));
}
inline float largest_lane(Floats values) { return vmaxvq_f32(values); }
inline float sum_of_lanes(Floats values) { return vaddvq_f32(values); }

template <size_t kDistance>
inline Floats swap(Floats values) {
  return kDistance == 1 ? vrev64q_f32(values) : vextq_f32(values, values, 2);
}

#include "vector_floats.hpp"

// Both kinds of product take signed weights, and so need no bias.
template <int kBits>
struct Signed {
  using Weights = int8x16_t;
  using Sum = int32x4_t;

  static Sum start(const Block&) { return vdupq_n_s32(0); }
  static Weights unpack(const uint8_t* group, bool is_odd) {
    uint8x16_t bytes = vld1q_u8(group);
    if constexpr (kBits == 4) {
      bytes = is_odd ? vshrq_n_u8(bytes, 4) : vandq_u8(bytes, vdupq_n_u8(15));
    }
    return vreinterpretq_s8_u8(vsubq_u8(bytes, vdupq_n_u8(1 << (kBits - 1))));
  }
  static Floats finish(Sum sum, const Block&) { return vcvtq_f32_s32(sum); }
};

namespace plain {

template <int kBits>
struct Dot : Signed<kBits> {
  static int32x4_t add(int32x4_t sum, int8x16_t weights, int32_t four) {
    const int8x16_t inputs = vreinterpretq_s8_s32(vdupq_n_s32(four));
    const int16x8_t low = vmull_s8(vget_low_s8(weights), vget_low_s8(inputs));
    return vpadalq_s16(sum, vpaddq_s16(low, vmull_high_s8(weights, inputs)));
  }
};

#include "vector_integers.hpp"

}  // namespace plain

namespace dotprod {

#undef SPOKE_TARGET
#if defined(__clang__)
#define SPOKE_TARGET __attribute__((target("dotprod")))
#else
#define SPOKE_TARGET __attribute__((target("arch=armv8.2-a+dotprod")))
#endif

template <int kBits>
struct Dot : Signed<kBits> {
  SPOKE_TARGET static int32x4_t add(int32x4_t sum, int8x16_t weights, int32_t four) {
    return vdotq_s32(sum, weights, vreinterpretq_s8_s32(vdupq_n_s32(four)));
  }
};

#include "vector_integers.hpp"

}  // namespace dotprod
}  // namespace neon

const FloatKernels kNeonFloats = neon::kFloats;
const IntegerKernels kNeonIntegers = neon::plain::kIntegers;
const IntegerKernels kNeonDotIntegers = neon::dotprod::kIntegers;

}  // namespace spoke::core

#endif
