// Reads coverings, filtered to the pixel so that far ground neither shimmers nor costs more rays.
// For kernel files only.
#pragma once

#include "marcher/rows.h"
#include "marcher/walk.h"

STATECAST_KERNELS_BEGIN

// Plans a bilinear read. `u` and `v` are in periods. Any number is safe, a NaN too.
template <class Reads>
STATECAST_INLINE void plan_texels(Reads& reads, I full_side, I first, F u, F v, I level, F weight) {
  const I side = max(full_side >> level, splat(1)), last = side - 1;
  const auto split = [&](F at, F& fraction) {
    at = mul_add(clamp(at - floor(at), 0, 1), to_float(side), splat(-0.5f));
    fraction = at - floor(at);
    return to_int(floor(at));
  };
  F x, y;
  const I column = split(u, x) & last, line = split(v, y);
  // The finer levels' sizes are a geometric series. The odd factor divides exactly by three.
  const I finer =
      (I)((U)(full_side * full_side - side * side) * 0xaaaaaaabu) * 4 + (full_side - side) * 2;
  STATECAST_UNROLL(2)
  for (int k = 0; k < 2; ++k) {
    const F share = (k ? y : 1.0f - y) * weight;
    reads.add(first + finer + ((line + k) & last) * (side + 1) + column, (1.0f - x) * share,
              x * share);
  }
}

// A `Covering` in each lane. One that was never set is the kit's first texel.
struct Coverings {
  Mask present{};
  I side = I{} + 1, first{};
  F last_level{}, scale{};
  F3 mottled{}, origin{};

  STATECAST_INLINE void set(Mask lanes, const Covering& covering, Float3 from) {
    present |= lanes;
    side = select(lanes, splat(covering.side), side);
    first = select(lanes, splat(covering.first), first);
    last_level = select(lanes, splat(float(covering.levels - 1)), last_level);
    scale = select(lanes, splat(1 / covering.period), scale);
    mottled = select(lanes, splat(covering.mottled), mottled);
    origin = select(lanes, splat(from), origin);
  }

  // A float's bits are its logarithm, to within 0.09.
  STATECAST_INLINE F level_for(F texels) const {
    return min(max(mul_add(to_float(to_bits(texels)), 0x1p-23f, -126.95f), 0.0f), last_level);
  }
};

// A covering is thrown along the world's axis that the surface faces most.
struct Patch {
  RowReads<8> fine;
  RowReads<2> slow;
  Mask level_ground;

  // `pixel` is in metres.
  STATECAST_INLINE void plan(const Kit& kit, const Coverings& c, F3 point, F3 normal, F3 view,
                             F pixel) {
    fine.count = slow.count = 0, point = point + c.origin;
    level_ground = abs(normal.y) > 0.5f;
    const Mask faces_x = ~level_ground & (abs(normal.x) > abs(normal.z));
    const auto tap = [&](auto& reads, F3 p, F scale, I level, F weight)
                         __attribute__((always_inline)) {
                           plan_texels(reads, c.side, c.first, select(faces_x, p.z, p.x) * scale,
                                       select(level_ground, p.z, p.y) * scale, level, weight);
                         };
    const F facing = dot(normal, view), length = pixel / max(abs(facing), 0.02f);
    // Two taps along the pixel's long side keep the short side sharp.
    const F3 reach = (view - normal * facing) * (0.25f * length);
    const F texels = max(pixel, 0.42f * length) * (0.85f * c.scale * to_float(c.side));
    // Two levels are blended over the middle third of the way between them, and one does elsewhere.
    const F level = c.level_for(texels);
    const F above = clamp(mul_add(level - floor(level), 3.0f, -1.0f), 0, 1);
    for (int k = 0; k < 2; ++k) {
      const F weight = 0.5f * (k ? above : 1.0f - above);
      if (!any(c.present & (weight > 0.0f))) continue;
      tap(fine, point + reach, c.scale, to_int(level) + k, weight);
      tap(fine, point - reach, c.scale, to_int(level) + k, weight);
    }
    constexpr float kSlow = 1.0f / kMottleScale;
    tap(slow, point, c.scale * kSlow, to_int(c.level_for(texels * (2 * kSlow))), splat(1.0f));
    fine.send_for(kit.texels.data());
  }

  // `tilt` is to add to the normal.
  STATECAST_INLINE void read(const Kit& kit, const Coverings& c, F3& root, F3& tilt) const {
    F t[kChannels], m[kChannels];
    fine.sum(kit.texels.data(), t), slow.sum(kit.texels.data(), m);
    const auto mottle = [&](int k, F by) {
      return t[k] * sqrt(mul_add(m[5], by - 1.0f, splat(1.0f)));
    };
    const auto [r, g, b] = c.mottled;
    root = select(c.present, F3{mottle(0, r), mottle(1, g), mottle(2, b)}, root);
    const auto slope = [&](int k) {
      return select(level_ground & c.present, mul_add(t[k], 2.0f, -1.0f), F{});
    };
    tilt = {slope(3), F{}, slope(4)};
  }
};

STATECAST_KERNELS_END
