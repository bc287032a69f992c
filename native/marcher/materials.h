// Reads a field's materials for a packet. `Field::corners` weighs one point in the same way. For
// kernel files only.
#pragma once

#include "marcher/look.h"
#include "shared/lanes.h"

STATECAST_KERNELS_BEGIN

using Material = float __attribute__((vector_size(4 * kChannels)));

// Adds a row's bytes, times `weight`.
STATECAST_INLINE void accumulate(Material& sum, const uint8_t* row, float weight) {
#if defined(STATECAST_TARGET_AVX2)
  const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(row));
  sum = mul_add(_mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes)), weight, sum);
#else
  for (int c = 0; c < kChannels; ++c) sum[c] += float(row[c]) * weight;
#endif
}

STATECAST_INLINE void transpose(const Material (&lanes)[kLanes], F (&channels)[kChannels]) {
#if defined(STATECAST_TARGET_AVX2)
  F pairs[8], fours[8];
  for (int i = 0; i < 8; i += 2) {
    pairs[i] = _mm256_unpacklo_ps(lanes[i], lanes[i + 1]);
    pairs[i + 1] = _mm256_unpackhi_ps(lanes[i], lanes[i + 1]);
  }
  for (int i = 0; i < 4; ++i) {
    const int from = 4 * (i >> 1) + (i & 1);
    fours[2 * i] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0x44);
    fours[2 * i + 1] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0xee);
  }
  for (int c = 0; c < 4; ++c) {
    channels[c] = _mm256_permute2f128_ps(fours[c], fours[c + 4], 0x20);
    channels[c + 4] = _mm256_permute2f128_ps(fours[c], fours[c + 4], 0x31);
  }
#else
  for (int c = 0; c < kChannels; ++c) {
    for (int lane = 0; lane < kLanes; ++lane) channels[c][lane] = lanes[lane][c];
  }
#endif
}

STATECAST_INLINE I count_bits(U bits) {
  bits -= bits >> 1 & 0x55555555u;
  bits = (bits & 0x33333333u) + (bits >> 2 & 0x33333333u);
  return (I)(((bits + (bits >> 4)) & 0x0f0f0f0fu) * 0x01010101u >> 24);
}

// The materials at the active lanes' points. `present` is cleared where there is none.
STATECAST_INLINE void read_materials(const Field& field, F3 point, Mask active,
                                     F (&channels)[kChannels], Mask& present) {
  const auto split = [](F position, int side, F& fraction) {
    position = clamp(position, 0, float(side - 1));
    const I below = min(to_int(position), splat(side - 2));
    fraction = position - to_float(below);
    return below;
  };
  F x, y, z;
  const auto [nx, ny, nz] = field.shape;
  const I first = (split(point.x, nx, x) * ny + split(point.y, ny, y)) * nz + split(point.z, nz, z);
  int32_t rows[8][kLanes];
  float weights[8][kLanes];
  F total{};
#pragma GCC unroll 4
  for (int edge = 0; edge < 4; ++edge) {
    const I key = (first + (edge >> 1) * ny * nz + (edge & 1) * nz) & active;
    const auto word = [&](I keys) {
      return gather_pair(field.words.data(), (keys >> 5) * int(sizeof(Field::Word)));
    };
    const auto [bits, before] = word(key);
    const U place = (U)key & 31u;
    const I low = (I)((U)bits >> place & 1u);
    I high = (I)((U)bits >> place >> 1 & 1u);
    if (const Mask last = (I)place == 31; any(last)) high |= word(key + 1).first & 1 & last;
    const I row = before + count_bits((U)bits & ((splat(1u) << place) - 1u));
    const F across = (edge >> 1 ? x : 1.0f - x) * (edge & 1 ? y : 1.0f - y) + 1e-6f;
    const F below = across * (1.0f - z) * to_float(low), above = across * z * to_float(high);
    store(rows[2 * edge], row), store(rows[2 * edge + 1], row + low);
    store(weights[2 * edge], below), store(weights[2 * edge + 1], above);
    total += below + above;
  }
  // One lane after another: all of a vertex's channels fit one register, which beats gathering
  // each.
  Material lanes[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    Material sum{};
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i)
      accumulate(sum, &field.materials[size_t(kChannels) * rows[i][lane]], weights[i][lane]);
    lanes[lane] = sum;
  }
  transpose(lanes, channels);
  present = active & (total > 0.0f);
  const F scale = 1.0f / (255.0f * max(total, 1e-30f));
  for (int c = 0; c < kChannels; ++c)
    channels[c] = c < 3 ? channels[c] * scale : mul_add(channels[c] * scale, 2.0f, -1.0f);
}

STATECAST_KERNELS_END
