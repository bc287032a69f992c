// Packets of rays against a stage's parts: sphere tracing (Hart, 1996) through each field's signed
// distances, for what the eye sees and for what the sun does. For kernel files only.
#pragma once

#include "marcher/stage.h"
#include "shared/trace.h"

STATECAST_KERNELS_BEGIN

// Voxels added to each step. Nothing in a field is thinner than a voxel, so nothing is skipped, and
// a ray crosses a surface instead of creeping up to it.
inline constexpr float kOverstep = 0.6f;
inline constexpr int kMostSteps = 400;
inline constexpr float kPenumbra = 0.03f;  // Metres

STATECAST_INLINE F3 turn(const Matrix& m, F3 v) {
  const auto row = [&](const float* r) {
    return mul_add(v.x, r[0], mul_add(v.y, r[1], v.z * r[2]));
  };
  return {row(m.rows[0]), row(m.rows[1]), row(m.rows[2])};
}

STATECAST_INLINE F3 carry(const Matrix& m, F3 point) {
  return turn(m, point) + splat(Float3{m.rows[0][3], m.rows[1][3], m.rows[2][3]});
}

STATECAST_INLINE Rays carry(const Matrix& m, const Rays& rays) {
  return {carry(m, rays.origin), turn(m, rays.direction)};
}

STATECAST_INLINE F lerp(F a, F b, F fraction) { return mul_add(b - a, fraction, a); }

STATECAST_INLINE F byte_at(I words, int byte) { return to_float((I)((U)words >> 8 * byte & 255u)); }

// Rays through a field's grid, with the voxel for their unit of length.
class GridRays {
 public:
  STATECAST_INLINE GridRays(const Part& part, const Rays& local)
      : voxels_per_t(sqrt(dot(local.direction, local.direction))),
        rays_{local.origin + splat(part.half), local.direction * (1.0f / voxels_per_t)},
        cells_(part.field->distances.data()),
        y_step_(2 * part.field->shape[2]),
        x_step_(y_step_ * part.field->shape[1]) {
    const auto last = [&](int k) { return float(part.field->shape[k] - 1) * (1 - 0x1p-22f); };
    last_ = {last(0), last(1), last(2)};
  }

  // In voxels. The bytes are interpolated before they are decoded (`encode_distance` in model.py);
  // their scale is concave, so that can only shorten a step.
  STATECAST_INLINE F distance_at(F along) const {
    const F3 p = point_at(rays_, along);
    const F x = clamp(p.x, 0, last_.x), y = clamp(p.y, 0, last_.y), z = clamp(p.z, 0, last_.z);
    const I ix = to_int(x), iy = to_int(y), iz = to_int(z);
    const I offset = ix * x_step_ + iy * y_step_ + (iz + iz);
    const I low = gather(cells_, offset), high = gather(cells_ + x_step_, offset);
    const F fx = x - to_float(ix), fy = y - to_float(iy), fz = z - to_float(iz);
    const auto edge = [&](int byte) { return lerp(byte_at(low, byte), byte_at(high, byte), fx); };
    const F code = lerp(lerp(edge(0), edge(1), fy), lerp(edge(2), edge(3), fy), fz);
    return max(mul_add(code, 1.0f / 32, -4.0f), mul_add(code, 0.5f, -94.0f));
  }

  const F voxels_per_t;

 private:
  const Rays rays_;
  const uint8_t* cells_;
  const int y_step_, x_step_;
  Float3 last_;
};

// Where the active rays first pass from outside to inside, or infinity. A ray that starts inside
// sees out, as it does through the back faces of a mesh.
STATECAST_INLINE F march(const Part& part, const Rays& local, Interval within, Mask active) {
  const GridRays rays(part, local);
  const F end = within.far * rays.voxels_per_t;
  F before = within.near * rays.voxels_per_t, distance_before = rays.distance_at(before);
  F after = before, distance_after = distance_before;
  Mask found{};
  for (int step = 0; step < kMostSteps; ++step) {
    const F next = min(before + abs(distance_before) + kOverstep, end);
    const F distance = rays.distance_at(next);
    const Mask crossed = active & (distance <= 0.0f) & (distance_before > 0.0f);
    after = select(crossed, next, after),
    distance_after = select(crossed, distance, distance_after);
    found |= crossed;
    active &= ~crossed & (next < end);
    if (!any(active)) break;
    before = select(active, next, before);
    distance_before = select(active, distance, distance_before);
  }
  if (!any(found)) return splat(kInfinity);
  const auto secant = [&] {
    return lerp(before, after, distance_before / max(distance_before - distance_after, 1e-9f));
  };
  const F middle = secant(), distance = rays.distance_at(middle);
  const Mask outside = distance > 0.0f;
  before = select(outside, middle, before), after = select(outside, after, middle);
  distance_before = select(outside, distance, distance_before);
  distance_after = select(outside, distance_after, distance);
  return select(found, secant() / rays.voxels_per_t, splat(kInfinity));
}

struct Hits {
  I part;  // -1 is sky.
  F depth;
  F3 point;  // In the part's local space.
  F3 face;   // The normal there of a box or a triangle, facing the ray; zero for a marched field.
};

// The face of the cube [-1, 1] that a point lies on.
STATECAST_INLINE F3 cube_face(F3 p) {
  const F x = abs(p.x), y = abs(p.y), z = abs(p.z), one = splat(1.0f), zero{};
  const Mask on_x = (x >= y) & (x >= z), on_y = ~on_x & (y >= z);
  return {select(on_x, copysign(one, p.x), zero), select(on_y, copysign(one, p.y), zero),
          select(on_x | on_y, zero, copysign(one, p.z))};
}

// What `rays` see. They pass through `pixels`, which lie in one tile.
STATECAST_INLINE Hits first_hits(const Stage& stage, size_t tile, PixelRect pixels,
                                 const Rays& rays, Interval visible) {
  Hits hits{splat(-1), visible.far, F3{}, F3{}};
  for (const uint32_t entry : stage.bins.entries(tile)) {
    const Footprint& box = stage.bins[entry];
    if (!any(hits.depth > box.nearest)) break;
    if (intersect(box.pixels(), pixels).empty()) continue;
    const Part& part = stage.parts[box.row];
    const Rays local = carry(part.local_from_stage, rays);
    Interval within{visible.near, hits.depth};
    F depth;
    F3 face{};
    if (part.mesh.nodes) {
      const MeshHit hit = closest_hit(part.mesh, local, within, splat(-1));
      depth = select(hit.found, hit.t, splat(kInfinity)), face = hit.normal;
    } else {
      within = clip_to_box(within, local, part.half);
      const Mask inside = within.near <= within.far;
      if (!any(inside)) continue;
      if (part.field) {
        depth = march(part, local, within, inside);
      } else {
        depth = select(inside & (within.near > visible.near), within.near, splat(kInfinity));
        // A flat box is thinner than rounding, so the point alone does not tell its face.
        face = cube_face(point_at(local, within.near));
        face = face * copysign(splat(1.0f), -dot(face, local.direction));
      }
    }
    const Mask nearer = depth < hits.depth;
    hits.part = select(nearer, splat(int32_t(box.row)), hits.part);
    hits.depth = select(nearer, depth, hits.depth);
    hits.point = select(nearer, point_at(local, depth), hits.point);
    hits.face = select(nearer, face, hits.face);
  }
  return hits;
}

// How narrowly rays to the sun clear a field, from 0 (blocked) to 1 (by a whole penumbra). The
// penumbra starts at half of `lift`, the height from which the rays set out, so that a surface does
// not shade itself.
STATECAST_INLINE F clearance(const Part& part, const Rays& local, Interval within, Mask active,
                             F lift) {
  const GridRays rays(part, local);
  const float widest = std::min(kPenumbra / part.voxel, 2.0f);  // A grid's margin is no wider.
  const F end = within.far * rays.voxels_per_t, narrowest = lift * (0.5f / part.voxel);
  F along = within.near * rays.voxels_per_t, least = splat(1.0f);
  for (int step = 0; step < kMostSteps && any(active); ++step) {
    const F distance = rays.distance_at(along);
    least =
        select(active, min(distance / min(mul_add(along, 0.2f, narrowest), widest), least), least);
    along += abs(distance) + kOverstep;
    active &= (along < end) & (least > 0.0f);
  }
  return max(least, 0.0f);
}

// How much of the sun the active points see, from 0 to 1.
STATECAST_INLINE F sun_visibility(const Stage& stage, F3 points, F lift, Mask active) {
  F visibility = splat(1.0f);
  const F3 seen = carry(stage.sun_from_stage, points);
  const float side = float(stage.sun_side);
  active &= (min(seen.x, seen.y) >= 0.0f) & (max(seen.x, seen.y) < side);
  const I x = to_int(clamp(seen.x, 0, side)), y = to_int(clamp(seen.y, 0, side));
  const Rays rays{points, splat(stage.daylight.to_sun)};
  while (any(active)) {
    const int leader = std::countr_zero(bitmask(active));
    const size_t tile = stage.sun_bins.tile_at(x[leader], y[leader]);
    const auto covers = [&](PixelRect r) {
      return (x >= r.x0) & (x < r.x1) & (y >= r.y0) & (y < r.y1);
    };
    Mask open = active & covers(stage.sun_bins.pixels(tile));
    active &= ~open;
    for (const uint32_t entry : stage.sun_bins.entries(tile)) {
      const Footprint& box = stage.sun_bins[entry];
      open &= (seen.z > box.nearest) & (visibility > 0.0f);
      if (!any(open)) break;
      Mask under = open & covers(box.pixels());
      if (!any(under)) continue;
      const Part& part = stage.parts[box.row];
      const Rays local = carry(part.local_from_stage, rays);
      const Interval ahead{F{}, splat(kInfinity)};
      if (part.mesh.nodes) {
        visibility = select(any_hit(part.mesh, local, ahead, under), F{}, visibility);
        continue;
      }
      const Interval within = clip_to_box(ahead, local, part.half);
      under &= within.near <= within.far;
      if (!any(under)) continue;
      // A clay box round the point is not drawn from within, so it casts no shadow there either.
      visibility = part.field ? min(clearance(part, local, within, under, lift), visibility)
                              : select(under & (within.near > 0.0f), F{}, visibility);
    }
  }
  return visibility;
}

STATECAST_KERNELS_END
