// Reads the look's light that depends on place (look/places.py). For kernel files only.
#pragma once

#include "marcher/stage.h"
#include "shared/lanes.h"

STATECAST_KERNELS_BEGIN

// The grid is so coarse that a packet nearly always lies in one cell, so it goes cell by cell.
STATECAST_INLINE void read_places(const Stage& stage, F3 points, Mask active,
                                  F (&values)[kChannels]) {
  const Places& places = stage.look->places;
  const F3 at = (points - splat(stage.places_origin)) * splat(1 / places.step);
  const auto split = [](F position, int side, F& fraction) {
    position = clamp(position, 0, float(side - 1));
    const I below = min(to_int(position), splat(side - 2));
    fraction = position - to_float(below);
    return below;
  };
  F x, y, z;
  const auto [nx, ny, nz] = places.shape;
  const I first = (split(at.x, nx, x) * ny + split(at.y, ny, y)) * nz + split(at.z, nz, z);
  F weights[8];
  for (int i = 0; i < 8; ++i)
    weights[i] = (i & 4 ? x : 1.0f - x) * (i & 2 ? y : 1.0f - y) * (i & 1 ? z : 1.0f - z);
  while (any(active)) {
    const int32_t cell = first[first_lane(active)];
    const Mask here = active & (first == cell);
    active &= ~here;
    F sums[kChannels] = {};
    STATECAST_UNROLL(8)
    for (int i = 0; i < 8; ++i) {
      const size_t vertex = cell + ((i >> 2) * ny + (i >> 1 & 1)) * nz + (i & 1);
      STATECAST_UNROLL(8)
      for (int c = 0; c < kChannels; ++c)
        sums[c] = mul_add(weights[i], places.values[kChannels * vertex + c], sums[c]);
    }
    for (int c = 0; c < kChannels; ++c) values[c] = select(here, sums[c], values[c]);
  }
}

STATECAST_KERNELS_END
