// The half-size guide that the light network reads. For kernel files only.
#pragma once

#include <numbers>

#include "marcher/canvas.h"
#include "marcher/walk.h"

STATECAST_KERNELS_BEGIN

inline constexpr int kTaps = 6;
inline constexpr float kWidestTap = 80;  // Pixels

// Offsets within the unit disc, along a spiral. The four pixels of each 2 x 2 block of the guide
// take different ones, which the network's first layer pools.
struct Taps {
  float x[4 * kTaps], y[4 * kTaps];

  Taps() {
    for (int index = 0; index < 4 * kTaps; ++index) {
      const float angle = index * std::numbers::pi_v<float> * (3 - std::sqrt(5.0f));
      const float radius = 0.1f + 0.8f * index / (4 * kTaps);
      x[index] = radius * std::cos(angle), y[index] = radius * std::sin(angle);
    }
  }
};

// How much of what lies within each reach of a pixel's point rises above its surface.
STATECAST_INLINE void find_occlusion(const Stage& stage, const Canvas& canvas, const Taps& taps,
                                     Mask odd_column, int odd_row, F x, F y, F depth, F3 normal,
                                     F* occlusion) {
  const auto point = [&](F column, F row, F at) {
    return point_at(rays_at(stage.rays, column, row), at);
  };
  x += 0.5f, y += 0.5f;
  const F3 centre = point(x, y, depth), beside = point(x, y + 1.0f, depth) - centre;
  const F pixels_a_metre = 1.0f / sqrt(dot(beside, beside));
  for (int wide = 0; wide < 2; ++wide) {
    const float reach = wide ? 0.7f : 0.25f;  // Metres
    const F radius = min(reach * pixels_a_metre, kWidestTap);
    F sum{};
    for (int tap = 0; tap < kTaps; ++tap) {
      const auto offset = [&](const float* all) {
        return select(odd_column, splat(all[4 * tap + 2 * odd_row + 1]),
                      splat(all[4 * tap + 2 * odd_row]));
      };
      const I column =
          to_int(clamp(mul_add(offset(taps.x), radius, x), 0, float(canvas.width - 1)));
      const I row = to_int(clamp(mul_add(offset(taps.y), radius, y), 0, float(canvas.height - 1)));
      const F there =
          gather_float(canvas.floats.at(Canvas::kDepth), (row * canvas.floats.stride + column) * 4);
      const F3 to_tap =
          point(to_float(column) + 0.5f, to_float(row) + 0.5f, min(there, 1e6f)) - centre;
      const F apart = dot(to_tap, to_tap) + 1e-8f;
      const F rise = max(dot(to_tap, normal) / sqrt(apart) - 0.15f, 0.0f);
      sum = mul_add(rise, max(mul_add(apart, -1 / (reach * reach), 1.0f), 0.0f), sum);
    }
    *occlusion++ = sum * (4.0f / kTaps);
  }
}

// Every other value of a row, from column 2 * x + odd on. Past the frame its last column repeats.
template <class Value>
STATECAST_INLINE auto every_other(const Canvas& canvas, const Value* row, int x, int odd = 0) {
  Value values[kLanes];
  if (2 * (x + kLanes) <= canvas.width) {
    for (int i = 0; i < kLanes; ++i) values[i] = row[2 * (x + i) + odd];
  } else {
    for (int i = 0; i < kLanes; ++i) values[i] = row[std::min(2 * (x + i) + odd, canvas.width - 1)];
  }
  return load(values);
}

// Its pixels from (x, row) on.
STATECAST_INLINE void write_guide(const Stage& stage, const Canvas& canvas, const Taps& taps, int x,
                                  int row) {
  const size_t area = canvas.guide_area();
  float* out = canvas.guide + size_t(row) * canvas.guide_width + x;
  const int top = std::min(2 * row, canvas.height - 1),
            bottom = std::min(top + 1, canvas.height - 1);
  for (int c = 0; c < 3; ++c) {
    const auto pair = [&](int y) {
      const float* colors = canvas.floats.at(canvas.color + c, 0, y);
      return every_other(canvas, colors, x) + every_other(canvas, colors, x, 1);
    };
    store(out + c * area, mul_add(pair(top) + pair(bottom), 0.5f, -1.0f));
  }
  const F depth = every_other(canvas, canvas.floats.at(Canvas::kDepth, 0, top), x);
  const Mask covered = depth < kInfinity;
  F rest[kGuideChannels - 3] = {};
  if (any(covered)) {
    const I packed = every_other(canvas, canvas.integers.at(Canvas::kNormal, 0, top), x);
    const auto axis = [&](int k) { return mul_add(byte_at(packed, k), 2.0f / 255, -1.0f); };
    const F columns = to_float(min(2 * (lane_index() + x), splat(canvas.width - 1)));
    find_occlusion(stage, canvas, taps, ((lane_index() + x) & 1) != 0, row & 1, columns,
                   splat(float(top)), select(covered, depth, splat(1.0f)),
                   {axis(0), axis(1), axis(2)}, rest);
    rest[2] = every_other(canvas, canvas.floats.at(Canvas::kSunlit, 0, top), x);
    rest[3] = axis(1), rest[4] = splat(1.0f);
    // Two kinds of one colour may differ in how they glow.
    const I rows = every_other(canvas, canvas.integers.at(Canvas::kPart, 0, top), x);
    for (Mask left = covered; any(left);) {
      const int part = rows[first_lane(left)];
      for (int k = 0; k < kLatents; ++k)
        rest[5 + k] = select(rows == part, splat(stage.parts[part].latent[k]), rest[5 + k]);
      left &= rows != part;
    }
  }
  for (int k = 0; k < kGuideChannels - 3; ++k)
    store(out + (3 + k) * area, select(covered, rest[k], F{}));
}

// A colour under the network's gain and offset, as a byte.
STATECAST_INLINE I corrected(F color, F gain_less_one, F offset) {
  return to_int(mul_add(clamp(mul_add(color, 1.0f + gain_less_one, offset), 0, 1), 255.0f, 0.5f));
}

STATECAST_KERNELS_END
