// Rays against one part: the source that the CPU and the devices share. For kernel files only.
//
// A pixel keeps the hit with the least (depth, id, row). A hit's depth depends only on its box and
// its pixel, and a box is passed over only where it would lose, so order cannot change a map.
#pragma once

#include "projector/project.h"
#include "projector/slabs.h"
#include "shared/tile_lists.h"
#include "shared/trace.h"

STATECAST_KERNELS_BEGIN

inline constexpr int kDirectionBits = 3;     // A label is semantic << kDirectionBits | direction.
inline constexpr double kStillSpeed = 0.05;  // Metres a second.

// What a box writes where it wins.
struct Stamp {
  uint32_t id, label, part;
  float nearest;
};

// What each lane's pixel holds.
struct Kept {
  F depth;
  U id, label;
  U part;  // The row plus one.
};

// Like all of a stamp, it is free of branches, so that a loop over boxes vectorises.
STATECAST_INLINE uint32_t label_of(const Job& job, uint32_t category, Float3 velocity) {
  // Velocities come in single precision. Rounding back to it lets a tie survive the rotation.
  const Float3 v = narrow(job.camera_axes.transposed(widen(velocity)));
  const float x = std::abs(v.x), y = std::abs(v.y), z = std::abs(v.z);
  const uint32_t across = v.x > 0 ? kRight : kLeft, upright = v.y > 0 ? kUp : kDown;
  const uint32_t along = v.z > 0 ? kBackward : kForward, other = y >= z ? upright : along;
  const uint32_t moving = (x >= y) & (x >= z) ? across : other;
  const bool still = dot(widen(velocity), widen(velocity)) < kStillSpeed * kStillSpeed;
  return (category + 1) << kDirectionBits | (still ? uint32_t(kStill) : moving);
}

STATECAST_INLINE float nearest_of(const View& view, const Affine& camera_from_box) {
  const float nearest = float(depths_of(camera_from_box).nearest), near = float(view.near);
  return nearest > near ? nearest : near;
}

// Records the hits that beat what is kept, and returns which those are.
STATECAST_INLINE Mask keep_nearest(Kept& kept, const Stamp& stamp, Mask hit, F t) {
  t = max(t, stamp.nearest);  // Rounding must not break the promise that boxes are skipped on.
  Mask wins = hit & (t < kept.depth);
  if (const Mask tied = hit & (t == kept.depth); any(tied)) [[unlikely]] {
    wins |= tied & ((stamp.id < kept.id) | ((stamp.id == kept.id) & (stamp.part < kept.part)));
  }
  kept.depth = select(wins, t, kept.depth);
  kept.id = select(wins, splat(stamp.id), kept.id);
  kept.label = select(wins, splat(stamp.label), kept.label);
  kept.part = select(wins, splat(stamp.part), kept.part);
  return wins;
}

STATECAST_INLINE F at(const Ramp& ramp, F x, F y) {
  return mul_add(x, ramp.per_x, mul_add(y, ramp.per_y, ramp.base));
}

// `x` and `y` are measured from the middle of the frame. `normal` may be null. `kPlain` is the
// usual case: three slabs, and a pinhole camera with upright clip planes.
template <bool kPlain>
STATECAST_INLINE void draw_slabs(Kept& kept, F3* normal, const Slab* slabs, int count,
                                 const Stamp& stamp, F x, F y, Interval seen) {
  Interval inside{splat(-kInfinity), splat(kInfinity)};
  F3 entered{};
  STATECAST_UNROLL(3)
  for (int i = 0; i < (kPlain ? 3 : count); ++i) {
    const Slab& slab = slabs[i];
    const F slope = at(slab.slope, x, y), shift = kPlain ? F{} : at(slab.shift, x, y);
    const F before = inside.near;
    inside = clip_to_slab(inside, slab.low - shift, slab.high - shift, slope);
    if (normal) {
      const F3 facing = splat(slab.world_normal) * copysign(splat(1.0f), -slope);
      entered = select(inside.near > before, facing, entered);
    }
  }
  // Only the face that a ray enters by counts, so a box around the camera is not drawn.
  const Mask hit = (inside.near >= seen.near) & (inside.near <= min(inside.far, seen.far));
  const Mask wins = keep_nearest(kept, stamp, hit, inside.near);
  if (normal) *normal = select(wins, entered, *normal);
}

// A part, made ready for a view's rays.
struct alignas(16) PlacedPart {
  enum Shape : int32_t { kNothing, kPlainBox, kBox, kProxy };

  struct Proxy {
    Mesh mesh;
    RayGrid rays;
    Float3 normal_to_world[3];  // Rows.
  };

  Stamp stamp;
  Shape shape;
  int slab_count;
  union {
    Slab slabs[4];
    Proxy proxy;
  };

  STATECAST_ANYWHERE PlacedPart(const Job& job, uint32_t row) : shape(kNothing) {
    const Parts& parts = job.parts;
    const View& view = job.view;
    const Affine box = view.camera_from_world * Affine::from_rows(parts.pose(row));
    stamp = {parts.ids[row], label_of(job, parts.category_index[row], parts.velocity(row)), row + 1,
             nearest_of(view, box)};
    if (const Mesh* mesh = parts.mesh(row)) {
      const std::optional<Affine> box_from_camera = invert_box(box);
      if (!box_from_camera) return;
      // The transpose of box_from_world carries normals into the world.
      const auto [a, b, c] = (*box_from_camera * view.camera_from_world).axes;
      proxy = {*mesh, view.rays_in(*box_from_camera), {narrow(a), narrow(b), narrow(c)}};
      shape = kProxy;
      return;
    }
    slab_count = slabs_of(box, view, slabs);
    bool holds_eye = view.pinhole;
    for (int i = 0; i < slab_count; ++i) holds_eye &= slabs[i].holds_eye();
    if (slab_count == 0 || holds_eye) return;
    shape = slab_count == 3 && view.pinhole && !view.oblique ? kPlainBox : kBox;
  }

  // `x` and `y` are pixel positions, and `seen` is their `visible_depths`. `normal` may be null.
  // Without `kProxies`, the scene must have none.
  template <bool kProxies = true>
  STATECAST_INLINE void draw(Kept& kept, F3* normal, const View& view, F x, F y,
                             Interval seen) const {
    const F right = x - 0.5f * view.width, down = y - 0.5f * view.height;
    if (shape == kPlainBox) {
      draw_slabs<true>(kept, normal, slabs, 3, stamp, right, down, seen);
    } else if (shape == kBox) {
      draw_slabs<false>(kept, normal, slabs, slab_count, stamp, right, down, seen);
    } else if (kProxies && shape == kProxy) {
      const MeshHit hit =
          closest_hit(proxy.mesh, rays_at(proxy.rays, x, y), {seen.near, min(seen.far, kept.depth)},
                      kept.depth >= stamp.nearest);
      if (!any(hit.found)) return;
      const Mask wins = keep_nearest(kept, stamp, hit.found, hit.t);
      if (!normal) return;
      const auto turned = [&](int i) { return dot(splat(proxy.normal_to_world[i]), hit.normal); };
      *normal = select(wins, normalized(F3{turned(0), turned(1), turned(2)}), *normal);
    }
  }
};

STATECAST_KERNELS_END
