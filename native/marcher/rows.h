// Weighted sums over a table whose rows are eight bytes: materials and texels. For kernel files
// only.
//
// Both are read in pairs of neighbouring rows. On x86 a pair fills 128 bits, where one instruction
// weighs and adds its halves. That is several times quicker than gathering each channel.
#pragma once

#include "marcher/look.h"
#include "shared/lanes.h"

STATECAST_KERNELS_BEGIN

#if defined(STATECAST_TARGET_AVX512) || defined(STATECAST_TARGET_AVX2)

#if defined(STATECAST_TARGET_AVX512)
#define STATECAST_WIDE(name) _mm512_##name
using Integers = __m512i;
#else
#define STATECAST_WIDE(name) _mm256_##name
using Integers = __m256i;
#endif

class RowSum {
 public:
  // Adds rows `row` and `row + 1`. Weights lie from 0 to 1.
  STATECAST_INLINE void add(const uint8_t* table, I row, F first, F second) {
    const auto fixed = [](F weight) { return to_int(mul_add(weight, kOne, 0.5f)); };
    const I weights = (I)((U)fixed(first) | (U)fixed(second) << 16);
    uint32_t rows[kLanes];
    store(rows, (U)row);
    asm("" : "+m"(rows));  // Or they are picked out of the register, which is slower.
    add_group<0>(table, rows, weights), add_group<1>(table, rows, weights);
    add_group<2>(table, rows, weights), add_group<3>(table, rows, weights);
  }

  // From 0 to 1, if the weights add up to one.
  STATECAST_INLINE void read(F (&channels)[kChannels]) const {
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      const auto& [a, b, c, d] = sums_[half];
      const F low_ab = STATECAST_WIDE(unpacklo_ps)((F)a, (F)b);
      const F low_cd = STATECAST_WIDE(unpacklo_ps)((F)c, (F)d);
      const F high_ab = STATECAST_WIDE(unpackhi_ps)((F)a, (F)b);
      const F high_cd = STATECAST_WIDE(unpackhi_ps)((F)c, (F)d);
      const auto unit = [](F bits) { return to_float((I)bits) * (1 / (255 * kOne)); };
      channels[4 * half] = unit(STATECAST_WIDE(shuffle_ps)(low_ab, low_cd, 0x44));
      channels[4 * half + 1] = unit(STATECAST_WIDE(shuffle_ps)(low_ab, low_cd, 0xee));
      channels[4 * half + 2] = unit(STATECAST_WIDE(shuffle_ps)(high_ab, high_cd, 0x44));
      channels[4 * half + 3] = unit(STATECAST_WIDE(shuffle_ps)(high_ab, high_cd, 0xee));
    }
  }

 private:
  static constexpr float kOne = 32767;

  // A group is every fourth lane, one to each 128 bits.
  template <int kGroup>
  STATECAST_INLINE void add_group(const uint8_t* table, const uint32_t* rows, I weights) {
    const auto pair = [&](int slot) {
      return load_as<__m128i>(table + size_t(kChannels) * rows[4 * slot + kGroup]);
    };
#if defined(STATECAST_TARGET_AVX512)
    Integers bytes = _mm512_inserti32x4(_mm512_castsi128_si512(pair(0)), pair(1), 1);
    bytes = _mm512_inserti32x4(_mm512_inserti32x4(bytes, pair(2), 2), pair(3), 3);
#else
    const Integers bytes = _mm256_set_m128i(pair(1), pair(0));
#endif
    const Integers both = (Integers)STATECAST_WIDE(permute_ps)((F)weights, 0x55 * kGroup);
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      // Each channel's byte from either row, widened to 16 bits.
      const U order = ((U)lane_index() % 4 + 4 * half) * 0x10001u + 0x80088000u;
      const Integers words = STATECAST_WIDE(shuffle_epi8)(bytes, (Integers)order);
      sums_[half][kGroup] += (I)STATECAST_WIDE(madd_epi16)(words, both);
    }
  }

  I sums_[2][4] = {};
};

#undef STATECAST_WIDE

#else

class RowSum {
 public:
  STATECAST_INLINE void add(const uint8_t* table, I row, F first, F second) {
    for (int lane = 0; lane < kLanes; ++lane) {
      const uint8_t* bytes = table + size_t(kChannels) * uint32_t(row[lane]);
      for (int c = 0; c < kChannels; ++c) {
        sums_[lane][c] += bytes[c] * first[lane] + bytes[kChannels + c] * second[lane];
      }
    }
  }

  STATECAST_INLINE void read(F (&channels)[kChannels]) const {
    for (int c = 0; c < kChannels; ++c) {
      float lanes[kLanes];
      for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = sums_[lane][c] * (1.0f / 255);
      channels[c] = load(lanes);
    }
  }

 private:
  float sums_[kLanes][kChannels] = {};
};

#endif

// Asks for the cache line of each of these rows.
STATECAST_INLINE void prefetch([[maybe_unused]] const void* table, [[maybe_unused]] const I& rows) {
#if !defined(STATECAST_TARGET_DEVICE)
  STATECAST_UNROLL(16)
  for (int lane = 0; lane < kLanes; ++lane) {
    const uint32_t row = load_as<uint32_t>(reinterpret_cast<const char*>(&rows) + 4 * lane);
    __builtin_prefetch(static_cast<const uint64_t*>(table) + row);
  }
#endif
}

// A sum that is planned first and taken later, when its rows have reached the cache.
template <int kMost>
struct RowReads {
  int count = 0;
  I rows[kMost];
  F first[kMost], second[kMost];

  STATECAST_INLINE void add(I row, F its_weight, F next_weight) {
    rows[count] = row, first[count] = its_weight, second[count++] = next_weight;
  }

  STATECAST_INLINE void send_for(const uint8_t* table) const {
    for (int i = 0; i < count; ++i) prefetch(table, rows[i]);
  }

  STATECAST_INLINE void sum(const uint8_t* table, F (&channels)[kChannels]) const {
    RowSum total;
    for (int i = 0; i < count; ++i) total.add(table, rows[i], first[i], second[i]);
    total.read(channels);
  }
};

STATECAST_KERNELS_END
