// What shading needs to know of where a surface lies: its view, lamps, decal and place. For kernel
// files only.
#pragma once

#include <numbers>

#include "marcher/places.h"
#include "marcher/surface.h"

STATECAST_KERNELS_BEGIN

// It is made for one packet at a time, so that a bundle's surfaces stay small enough for the cache.
struct Lit : Surface, Vantage {
  F haze;
  F place[kChannels];
  F3 lamps, glints;  // The lamps' diffuse light, and their highlights.
  F3 to_lamps;       // Their directions, summed by how much light each gives.
  I decal;
  F3 decal_point;
  F decal_facing;
};

// x to the power y, for x > 0, to about one part in ten thousand.
STATECAST_INLINE F power(F x, float y) {
  const I bits = to_bits(x);
  const F mantissa = from_bits((bits & 0x7fffff) | 0x3f800000);
  const F q = (mantissa - 1.0f) / (mantissa + 1.0f), qq = q * q;
  const F series =
      q * mul_add(qq, mul_add(qq, mul_add(qq, 1.0f / 7, 0.2f), splat(1.0f / 3)), splat(1.0f));
  const F log = mul_add(series, 2 / std::numbers::ln2_v<float>, to_float((bits >> 23) - 127));
  const F exponent = clamp(log * y, -60, 60), whole = floor(exponent + 0.5f);
  const F r = (exponent - whole) * std::numbers::ln2_v<float>;
  const F exp = 1.0f + r * (1.0f + r * (0.5f + r * mul_add(r, 1.0f / 24, 1.0f / 6)));
  return exp * from_bits((to_int(whole) + 127) << 23);
}

// Lamps fade out smoothly at their range and at the rim of their cone. They cast no shadows.
STATECAST_INLINE void add_lamplight(const Stage& stage, Mask active, Lit& s) {
  for (const Lamp& lamp : stage.lamps) {
    const F3 to_lamp = splat(lamp.position) - s.position;
    const F squared = max(dot(to_lamp, to_lamp), 1e-8f);
    const F reach = squared * (1 / (lamp.range * lamp.range));
    if (!any(active & (reach < 1.0f))) continue;
    const F3 direction = to_lamp * (1.0f / sqrt(squared));
    const F window = max(1.0f - reach * reach, 0.0f);
    F amount = window * window * power(squared, -0.5f * lamp.decay);
    if (lamp.cone_degrees > 0) {
      const float rim = std::cos(lamp.cone_degrees * std::numbers::pi_v<float> / 180);
      amount *= clamp((-dot(direction, splat(lamp.direction)) - rim) / (1 - rim), 0, 1);
    }
    amount *= max(dot(s.normal, direction), 0.0f);
    s.lamps = mul_add(splat(lamp.color), amount, s.lamps);
    s.to_lamps =
        mul_add(direction, amount * (lamp.color.x + lamp.color.y + lamp.color.z), s.to_lamps);
    F lobe = max(dot(s.normal, normalized(direction + s.view)), 0.01f);
    for (int i = 0; i < 4; ++i) lobe *= lobe;
    s.glints = mul_add(splat(lamp.color), amount * lobe, s.glints);
  }
}

// Where decals overlap, the last one shows.
STATECAST_INLINE void find_decals(const Stage& stage, F3 points, Mask active, Lit& s) {
  s.decal = splat(-1);
  for (const Decal& decal : stage.decals) {
    const F3 p = carry(decal.box_from_stage, points);
    const Mask inside = active & (max(max(abs(p.x), abs(p.y)), abs(p.z)) < 1.0f);
    if (!any(inside)) continue;
    s.decal = select(inside, splat(decal.picture), s.decal);
    s.decal_point = select(inside, p, s.decal_point);
    s.decal_facing = select(inside, dot(s.normal, splat(decal.up)), s.decal_facing);
  }
}

STATECAST_INLINE Lit surround(const Stage& stage, const Sight& sight, const Surface& surface) {
  Lit s{surface, Vantage(stage, sight), {}, {}, {}, {}, {}, {}, {}, {}};
  const Mask hit = sight.part >= 0;
  s.haze = s.distance * stage.daylight.fog_density;
  if (stage.places) read_places(stage, s.position, hit, s.place);
  add_lamplight(stage, hit, s);
  find_decals(stage, s.position, hit, s);
  return s;
}

STATECAST_KERNELS_END
