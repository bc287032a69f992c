// Lanes of floats and integers, on the vector extensions of GCC and Clang. Arithmetic, comparisons,
// shifts and lane[i] are the language's own, and a scalar operand is broadcast. For kernel files
// only: see isa.h. On a device there is one lane: see one_lane.h.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "shared/geometry.h"
#include "shared/isa.h"

#if defined(STATECAST_TARGET_DEVICE)
#include "shared/one_lane.h"
#elif defined(STATECAST_TARGET_AVX512)
// GCC 12 warns of the undefined values that its own intrinsics start from.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#define STATECAST_X86(name) _mm512_##name
#elif defined(STATECAST_TARGET_AVX2)
#include <immintrin.h>
#define STATECAST_X86(name) _mm256_##name
#elif defined(__SSE2__)
#include <emmintrin.h>
#define STATECAST_X86(name) _mm_##name
#endif

STATECAST_KERNELS_BEGIN

#if defined(STATECAST_TARGET_DEVICE)
inline constexpr int kLanes = 1;
#elif defined(STATECAST_TARGET_AVX512)
inline constexpr int kLanes = 16;
#elif defined(STATECAST_TARGET_AVX2)
inline constexpr int kLanes = 8;
#else
inline constexpr int kLanes = 4;
#endif

#if defined(STATECAST_TARGET_DEVICE)
using F = Lane<float>;
using I = Lane<int32_t>;
using U = Lane<uint32_t>;
#else
using F = float __attribute__((vector_size(4 * kLanes)));
using I = int32_t __attribute__((vector_size(4 * kLanes)));
using U = uint32_t __attribute__((vector_size(4 * kLanes)));
#endif
using Mask = I;  // All ones or all zeros in each lane, as a comparison gives.

STATECAST_INLINE F splat(float value) { return value - F{}; }
STATECAST_INLINE I splat(int32_t value) { return value - I{}; }
STATECAST_INLINE U splat(uint32_t value) { return value - U{}; }

// 0, 1, 2, ...
STATECAST_INLINE I lane_index() {
#if defined(STATECAST_TARGET_DEVICE)
  return 0;
#elif defined(STATECAST_TARGET_AVX512)
  return I{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#elif defined(STATECAST_TARGET_AVX2)
  return I{0, 1, 2, 3, 4, 5, 6, 7};
#else
  return I{0, 1, 2, 3};
#endif
}

// Addresses need no alignment.
template <class Lanes>
STATECAST_INLINE Lanes load_as(const void* from) {
  Lanes lanes;
#if defined(__CUDA_ARCH__)
  // Not knowing the alignment, a GPU would always read a byte at a time.
  if (reinterpret_cast<uintptr_t>(from) % alignof(Lanes) == 0)
    return *static_cast<const Lanes*>(from);
#endif
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}
#if defined(STATECAST_TARGET_DEVICE)
template <class Number>
STATECAST_INLINE Lane<Number> load(const Number* from) {
  return *from;
}
template <class Number>
STATECAST_INLINE void store(Number* to, Lane<Number> lane) {
  *to = lane[0];
}
#else
STATECAST_INLINE F load(const float* from) { return load_as<F>(from); }
STATECAST_INLINE I load(const int32_t* from) { return load_as<I>(from); }
STATECAST_INLINE U load(const uint32_t* from) { return load_as<U>(from); }
STATECAST_INLINE void store(float* to, F lanes) { std::memcpy(to, &lanes, sizeof lanes); }
STATECAST_INLINE void store(int32_t* to, I lanes) { std::memcpy(to, &lanes, sizeof lanes); }
STATECAST_INLINE void store(uint32_t* to, U lanes) { std::memcpy(to, &lanes, sizeof lanes); }
#endif

// Stores past the cache, to an address aligned to the lanes' size. That saves reading a line that
// will be overwritten whole. Call `finish_streaming` before another thread reads the result.
STATECAST_INLINE void stream(void* to, U lanes) {
#if defined(STATECAST_X86)
  STATECAST_X86(stream_ps)(static_cast<float*>(to), (F)lanes);
#else
  std::memcpy(to, &lanes, sizeof lanes);
#endif
}
STATECAST_INLINE void finish_streaming() {
#if defined(STATECAST_X86)
  _mm_sfence();
#endif
}

#if defined(STATECAST_TARGET_DEVICE)
STATECAST_INLINE F to_float(I a) { return float(a[0]); }
// Kernels convert NaNs in lanes that they then mask off, which a plain cast does not allow.
STATECAST_INLINE I to_int(F a) { return std::abs(a[0]) < 0x1p31f ? int32_t(a[0]) : INT32_MIN; }
#else
STATECAST_INLINE F to_float(I a) { return __builtin_convertvector(a, F); }
STATECAST_INLINE I to_int(F a) { return __builtin_convertvector(a, I); }  // Towards zero.
#endif
STATECAST_INLINE I to_bits(F a) { return (I)a; }
STATECAST_INLINE F from_bits(I a) { return (F)a; }

STATECAST_INLINE F select(Mask mask, F yes, F no) {
#if defined(STATECAST_TARGET_DEVICE)
  return mask[0] ? yes[0] : no[0];
#elif defined(STATECAST_TARGET_AVX512)
  return mask ? yes : no;
#elif defined(STATECAST_TARGET_AVX2)
  return _mm256_blendv_ps(no, yes, (F)mask);
#else
  return (F)((mask & (I)yes) | (~mask & (I)no));
#endif
}
STATECAST_INLINE I select(Mask mask, I yes, I no) { return (I)select(mask, (F)yes, (F)no); }
STATECAST_INLINE U select(Mask mask, U yes, U no) { return (U)select(mask, (F)yes, (F)no); }

// Set where the sign bit is, so for -0 too.
STATECAST_INLINE Mask is_negative(F a) { return (I)a >> 31; }

// select(is_negative(sign), yes, no)
STATECAST_INLINE F select_negative(F sign, F yes, F no) {
#if defined(STATECAST_TARGET_AVX2)
  return _mm256_blendv_ps(no, yes, sign);
#else
  return select(is_negative(sign), yes, no);
#endif
}

// Bit i is lane i.
STATECAST_INLINE unsigned bitmask(Mask mask) {
#if defined(STATECAST_TARGET_DEVICE)
  return mask[0] != 0;
#elif defined(STATECAST_TARGET_AVX512)
  return _mm512_movepi32_mask((__m512i)mask);
#elif defined(STATECAST_X86)
  return unsigned(STATECAST_X86(movemask_ps)((F)mask));
#else
  const I bits = mask & (splat(1) << lane_index());
  return unsigned(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}
STATECAST_INLINE bool any(Mask mask) { return bitmask(mask) != 0; }
STATECAST_INLINE bool all(Mask mask) { return bitmask(mask) == (1u << kLanes) - 1; }
// Some bit must be set.
STATECAST_INLINE int lowest_bit(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(int(bits)) - 1;
#else
  return std::countr_zero(bits);
#endif
}
STATECAST_INLINE int first_lane(Mask mask) { return kLanes == 1 ? 0 : lowest_bit(bitmask(mask)); }

// If either is NaN, `min` and `max` give `b`.
#if defined(STATECAST_X86)
STATECAST_INLINE F min(F a, F b) { return STATECAST_X86(min_ps)(a, b); }
STATECAST_INLINE F max(F a, F b) { return STATECAST_X86(max_ps)(a, b); }
STATECAST_INLINE F sqrt(F a) { return STATECAST_X86(sqrt_ps)(a); }
#else
STATECAST_INLINE F min(F a, F b) { return select(a < b, a, b); }
STATECAST_INLINE F max(F a, F b) { return select(a > b, a, b); }
STATECAST_INLINE F sqrt(F a) {
  for (int i = 0; i < kLanes; ++i) a[i] = std::sqrt(a[i]);
  return a;
}
#endif
STATECAST_INLINE F min(F a, float b) { return min(a, splat(b)); }
STATECAST_INLINE F max(F a, float b) { return max(a, splat(b)); }
#if defined(STATECAST_TARGET_DEVICE)
STATECAST_INLINE I min(I a, I b) { return std::min(a[0], b[0]); }
STATECAST_INLINE I max(I a, I b) { return std::max(a[0], b[0]); }
#else
STATECAST_INLINE I min(I a, I b) { return a < b ? a : b; }
STATECAST_INLINE I max(I a, I b) { return a > b ? a : b; }
#endif
// A NaN gives `low`.
STATECAST_INLINE F clamp(F a, float low, float high) { return min(max(a, low), high); }
STATECAST_INLINE I clamp(I a, int low, int high) { return min(max(a, splat(low)), splat(high)); }
STATECAST_INLINE F abs(F a) { return (F)((I)a & INT32_MAX); }
STATECAST_INLINE F copysign(F size, F sign) { return (F)((I)abs(size) | ((I)sign & INT32_MIN)); }

STATECAST_INLINE F floor(F a) {
#if defined(STATECAST_TARGET_DEVICE)
  return std::floor(a[0]);
#elif defined(STATECAST_TARGET_AVX512)
  return _mm512_roundscale_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#elif defined(STATECAST_TARGET_AVX2)
  return _mm256_floor_ps(a);
#else
  const Mask has_fraction = abs(a) < 0x1p23f;
  const F whole = to_float(to_int(select(has_fraction, a, F{})));
  return select(has_fraction, whole + to_float(whole > a), a);
#endif
}

// a * b + c, fused where the instruction set can.
STATECAST_INLINE F mul_add(F a, F b, F c) {
#if defined(STATECAST_TARGET_DEVICE)
  return std::fma(a[0], b[0], c[0]);
#elif defined(STATECAST_TARGET_AVX512) || defined(STATECAST_TARGET_AVX2)
  return STATECAST_X86(fmadd_ps)(a, b, c);
#else
  return a * b + c;
#endif
}
STATECAST_INLINE F mul_add(F a, float b, F c) { return mul_add(a, splat(b), c); }
STATECAST_INLINE F mul_add(F a, float b, float c) { return mul_add(a, splat(b), splat(c)); }

STATECAST_INLINE float largest_lane(F a) {
#if defined(STATECAST_TARGET_AVX512)
  return _mm512_reduce_max_ps(a);
#else
  float largest = a[0];
  for (int i = 1; i < kLanes; ++i) largest = a[i] > largest ? a[i] : largest;
  return largest;
#endif
}
STATECAST_INLINE float smallest_lane(F a) { return -largest_lane(-a); }

// The 32 bits at each byte offset from `base`. Every lane is read, so every offset must be valid.
STATECAST_INLINE I gather(const void* base, I byte_offsets) {
#if defined(STATECAST_TARGET_DEVICE)
  return load_as<I>(static_cast<const char*>(base) + byte_offsets[0]);
#elif defined(STATECAST_TARGET_AVX512)
  return (I)_mm512_i32gather_epi32((__m512i)byte_offsets, base, 1);
#elif defined(STATECAST_TARGET_AVX2)
  return (I)_mm256_i32gather_epi32(static_cast<const int*>(base), (__m256i)byte_offsets, 1);
#else
  int32_t words[kLanes];
  for (int i = 0; i < kLanes; ++i) {
    std::memcpy(words + i, static_cast<const char*>(base) + byte_offsets[i], 4);
  }
  return load(words);
#endif
}
// Lanes outside `mask` read offset zero instead, and give zero.
STATECAST_INLINE I gather(const void* base, I byte_offsets, Mask mask) {
  return gather(base, byte_offsets & mask) & mask;
}
STATECAST_INLINE F gather_float(const void* base, I byte_offsets) {
  return from_bits(gather(base, byte_offsets));
}

// The two words at each byte offset. Plain loads beat two of the processor's own gathers.
struct WordPair {
  I first, second;
};

STATECAST_INLINE WordPair gather_pair(const void* base, I byte_offsets) {
#if defined(STATECAST_TARGET_AVX512) || defined(STATECAST_TARGET_AVX2)
  using Wide = int64_t __attribute__((vector_size(4 * kLanes)));
  int32_t offsets[kLanes];
  store(offsets, byte_offsets);
  const auto at = [&](int i) {
    return load_as<int64_t>(static_cast<const char*>(base) + offsets[i]);
  };
#if defined(STATECAST_TARGET_AVX512)
  const F a = (F)Wide{at(0), at(1), at(4), at(5), at(8), at(9), at(12), at(13)};
  const F b = (F)Wide{at(2), at(3), at(6), at(7), at(10), at(11), at(14), at(15)};
#else
  const F a = (F)Wide{at(0), at(1), at(4), at(5)}, b = (F)Wide{at(2), at(3), at(6), at(7)};
#endif
  return {(I)STATECAST_X86(shuffle_ps)(a, b, 0x88), (I)STATECAST_X86(shuffle_ps)(a, b, 0xdd)};
#else
  return {gather(base, byte_offsets), gather(base, byte_offsets + 4)};
#endif
}

// A vector in each lane.
struct F3 {
  F x, y, z;
};

STATECAST_INLINE F3 splat(Float3 a) { return {splat(a.x), splat(a.y), splat(a.z)}; }
STATECAST_INLINE F3 operator+(F3 a, F3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
STATECAST_INLINE F3 operator-(F3 a, F3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
STATECAST_INLINE F3 operator*(F3 a, F3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
STATECAST_INLINE F3 operator*(F3 a, F s) { return {a.x * s, a.y * s, a.z * s}; }
STATECAST_INLINE F3 mul_add(F3 a, F s, F3 b) {
  return {mul_add(a.x, s, b.x), mul_add(a.y, s, b.y), mul_add(a.z, s, b.z)};
}
STATECAST_INLINE F dot(F3 a, F3 b) { return mul_add(a.x, b.x, mul_add(a.y, b.y, a.z * b.z)); }
// A zero vector stays zero.
STATECAST_INLINE F3 normalized(F3 a) { return a * (1.0f / sqrt(max(dot(a, a), 1e-37f))); }
STATECAST_INLINE F3 select(Mask mask, F3 yes, F3 no) {
  return {select(mask, yes.x, no.x), select(mask, yes.y, no.y), select(mask, yes.z, no.z)};
}

STATECAST_KERNELS_END

#undef STATECAST_X86
