// The rays of a view (view.h), in lanes. For kernel files only.
#pragma once

#include "shared/lanes.h"
#include "shared/view.h"

STATECAST_KERNELS_BEGIN

// The points origin + t * direction. For a view's rays, t is depth along the camera's -Z.
struct Rays {
  F3 origin, direction;
};

// It is empty in the lanes where near <= far does not hold.
struct Interval {
  F near, far;
};

STATECAST_INLINE F3 evaluate(const PixelAffine<Float3>& field, F x, F y) {
  return mul_add(splat(field.per_x), x, mul_add(splat(field.per_y), y, splat(field.base)));
}

// The centre of the top left pixel is (0.5, 0.5).
STATECAST_INLINE Rays rays_at(const RayGrid& grid, F x, F y) {
  x -= grid.middle_x, y -= grid.middle_y;
  return {evaluate(grid.origin, x, y), evaluate(grid.direction, x, y)};
}

STATECAST_INLINE F3 point_at(const Rays& rays, F t) {
  return mul_add(rays.direction, t, rays.origin);
}

// How far along `normal` a field of vectors lies.
STATECAST_INLINE F evaluate_along(const PixelAffine<Double3>& field, Double3 normal, F x, F y) {
  const F start = mul_add(y, float(dot(normal, field.per_y)), float(dot(normal, field.base)));
  return mul_add(x, float(dot(normal, field.per_x)), start);
}

// The depths that lie between the clip planes at these pixel positions.
STATECAST_INLINE Interval visible_depths(const View& view, F x, F y) {
  Interval depths{splat(float(view.near)), splat(float(view.far))};
  if (!view.oblique) return depths;
  x -= 0.5f * view.width, y -= 0.5f * view.height;
  for (const Plane& plane : view.clip_planes) {
    const F height = evaluate_along(view.origin, plane.normal, x, y) + float(plane.offset);
    const F slope = evaluate_along(view.direction, plane.normal, x, y);
    const F crossing = -height / slope;
    const Mask leaves = is_negative(slope);
    depths = {select(leaves, depths.near, max(crossing, depths.near)),
              select(leaves, min(crossing, depths.far), depths.far)};
  }
  return depths;
}

// Narrows `within` to where t * slope lies in [low, high]. A ray that runs along a boundary makes a
// NaN there, which `min` and `max` drop, so boxes that touch show no crack between them.
STATECAST_INLINE Interval clip_to_slab(Interval within, F low, F high, F slope) {
  const F step = 1.0f / slope;
  return {max(select_negative(slope, high, low) * step, within.near),
          min(select_negative(slope, low, high) * step, within.far)};
}

// Narrows `within` to where rays in a box's coordinates are inside [-half, half].
STATECAST_INLINE Interval clip_to_box(Interval within, const Rays& rays, Float3 half = {1, 1, 1}) {
  const auto& [o, d] = rays;
  within = clip_to_slab(within, -half.x - o.x, half.x - o.x, d.x);
  within = clip_to_slab(within, -half.y - o.y, half.y - o.y, d.y);
  return clip_to_slab(within, -half.z - o.z, half.z - o.z, d.z);
}

STATECAST_KERNELS_END
