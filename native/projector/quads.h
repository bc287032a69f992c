// Moving floats between lanes and memory four at a time. For the CPU's kernel files only.
#pragma once

#include "shared/lanes.h"

STATECAST_KERNELS_BEGIN

// Lanes 4 i to 4 i + 3 are the four words at at(i).
template <class At>
STATECAST_INLINE F join_quads(const At& at) {
#if defined(STATECAST_TARGET_AVX512) || defined(STATECAST_TARGET_AVX2)
  const auto quad = [&](int i) { return load_as<__m128>(at(i)); };
#endif
#if defined(STATECAST_TARGET_AVX512)
  const F low = _mm512_insertf32x4(_mm512_castps128_ps512(quad(0)), quad(1), 1);
  return _mm512_insertf32x4(_mm512_insertf32x4(low, quad(2), 2), quad(3), 3);
#elif defined(STATECAST_TARGET_AVX2)
  return _mm256_set_m128(quad(1), quad(0));
#else
  return load_as<F>(at(0));
#endif
}

// Within each four lanes: the even lanes of `a` then those of `b`, or the odd ones.
template <bool kOdd>
STATECAST_INLINE F alternate_lanes(F a, F b) {
#if defined(STATECAST_TARGET_AVX512)
  return _mm512_shuffle_ps(a, b, kOdd ? 0xdd : 0x88);
#elif defined(STATECAST_TARGET_AVX2)
  return _mm256_shuffle_ps(a, b, kOdd ? 0xdd : 0x88);
#else
  return F{a[kOdd], a[kOdd + 2], b[kOdd], b[kOdd + 2]};
#endif
}

// Lane i of entries[k] is number k of the twelve at pose(i).
template <class Pose>
STATECAST_INLINE void load_poses(F* entries, const Pose& pose) {
  STATECAST_UNROLL(3)
  for (int start = 0; start < 12; start += 4) {
    F rows[4];
    STATECAST_UNROLL(4)
    for (int j = 0; j < 4; ++j)
      rows[j] = join_quads([&](int i) { return pose(4 * i + j) + start; });
    const F even[2] = {alternate_lanes<false>(rows[0], rows[1]),
                       alternate_lanes<false>(rows[2], rows[3])};
    const F odd[2] = {alternate_lanes<true>(rows[0], rows[1]),
                      alternate_lanes<true>(rows[2], rows[3])};
    entries[start] = alternate_lanes<false>(even[0], even[1]);
    entries[start + 1] = alternate_lanes<false>(odd[0], odd[1]);
    entries[start + 2] = alternate_lanes<true>(even[0], even[1]);
    entries[start + 3] = alternate_lanes<true>(odd[0], odd[1]);
  }
}

STATECAST_KERNELS_END
