// Reads fields' materials for a packet, whose lanes may each lie in another field.
// `Grid::corners` weighs one point in the same way. For kernel files only.
#pragma once

#include "marcher/rows.h"

STATECAST_KERNELS_BEGIN

// A `Grid` in each lane. One that was never set is the look's first, which has no materials.
struct Grids {
  I nx = I{} + 2, ny = nx, nz = nx, first_word{};

  STATECAST_INLINE void set(Mask lanes, const Grid& grid) {
    nx = select(lanes, splat(grid.shape[0]), nx), ny = select(lanes, splat(grid.shape[1]), ny);
    nz = select(lanes, splat(grid.shape[2]), nz);
    first_word = select(lanes, splat(grid.first_word), first_word);
  }
};

STATECAST_INLINE I count_bits(U bits) {
#if defined(STATECAST_TARGET_AVX512)
  return (I)_mm512_popcnt_epi32((__m512i)bits);
#else
  bits -= bits >> 1u & 0x55555555u;
  bits = (bits & 0x33333333u) + (bits >> 2u & 0x33333333u);
  return (I)(((bits + (bits >> 4u)) & 0x0f0f0f0fu) * 0x01010101u >> 24u);
#endif
}

// The cell round each point, as four edges along Z.
struct Cells {
  I words[4];
  U places[4];  // In those words.
  F x, y, z;

  STATECAST_INLINE void find(const Tables& look, const Grids& grids, F3 point) {
    const auto split = [](F position, I side, F& fraction) {
      position = min(max(position, 0.0f), to_float(side - 1));
      const I below = min(to_int(position), side - 2);
      fraction = position - to_float(below);
      return below;
    };
    const auto [nx, ny, nz, first_word] = grids;
    const I first =
        (split(point.x, nx, x) * ny + split(point.y, ny, y)) * nz + split(point.z, nz, z);
    STATECAST_UNROLL(4)
    for (int edge = 0; edge < 4; ++edge) {
      const I key = first + (edge >> 1) * ny * nz + (edge & 1) * nz;
      words[edge] = first_word + (key >> 5), places[edge] = (U)key & 31u;
    }
    // An edge's neighbour along Y is nearly always in the same line.
    prefetch(look.words.data(), words[0]), prefetch(look.words.data(), words[2]);
  }

  // Plans to read this share of their materials. Returns the lanes that have any.
  STATECAST_INLINE Mask plan(const Tables& look, F share, RowReads<8>& reads) const {
    I rows[4];
    F first[4], second[4], total{};
    STATECAST_UNROLL(4)
    for (int edge = 0; edge < 4; ++edge) {
      const auto [bits, before] = gather_pair(look.words.data(), words[edge] * int(sizeof(Word)));
      const U place = places[edge];
      const Mask low = ((U)bits >> place & 1u) != 0u;
      // The top bit of `before` is the next word's first.
      const Mask high = (((U)bits >> 1u | ((U)before & Word::kNext)) >> place & 1u) != 0u;
      rows[edge] = (before & INT32_MAX) + count_bits((U)bits & ((splat(1u) << place) - 1u));
      const F across = (edge >> 1 ? x : 1.0f - x) * (edge & 1 ? y : 1.0f - y) + 1e-6f;
      const F below = across * (1.0f - z), above = select(high, across * z, F{});
      first[edge] = select(low, below, above), second[edge] = select(low, above, F{});
      total += first[edge] + second[edge];
    }
    const F scale = share / max(total, 1e-30f);
    for (int edge = 0; edge < 4; ++edge)
      reads.add(rows[edge], first[edge] * scale, second[edge] * scale);
    return total > 0.0f;
  }
};

STATECAST_KERNELS_END
