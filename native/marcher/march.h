// Bundles of rays against a stage's parts: what the eye sees, and what the sun does. For kernel
// files only.
#pragma once

#include "marcher/walk.h"
#include "shared/trace.h"

STATECAST_KERNELS_BEGIN

// A GPU's thread has one ray, and no use for company.
inline constexpr int kBundlePackets = kLanes == 1 ? 1 : 32;
// The next part need not wait for so few rays, though they may yet turn out to hide it.
inline constexpr int kStragglers = 3 * kLanes;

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

// A packet of the eye's rays, and the nearest thing that each has hit so far.
struct Sight {
  Rays rays;
  PixelRect pixels;  // That they pass through.
  F x, y;            // Where, in pixels.
  F near, far, depth;
  I part;   // -1 is sky.
  F3 face;  // The normal of a box or a triangle, in its part's axes and facing the ray. Not a
            // field's.
  I triangle;
  Mask in_sun;  // Whatever they hit is known to lie in no cast shadow.

  STATECAST_INLINE void aim(const Stage& stage, PixelRect through, F across, F down) {
    x = across, y = down, triangle = I{}, in_sun = Mask{};
    const Interval visible = visible_depths(stage.view, x, y);
    rays = rays_at(stage.rays, x, y), pixels = through;
    near = visible.near, far = depth = visible.far, part = splat(-1), face = F3{};
  }

  STATECAST_INLINE void offer(uint32_t row, F at, F3 normal) {
    const Mask nearer = at < depth;
    part = select(nearer, splat(int32_t(row)), part);
    depth = select(nearer, at, depth), face = select(nearer, normal, face);
  }
};

// The face of the cube [-1, 1] through which rays enter it.
STATECAST_INLINE F3 entry_face(const Rays& rays) {
  const auto& [o, d] = rays;
  const F3 side{copysign(splat(1.0f), -d.x), copysign(splat(1.0f), -d.y),
                copysign(splat(1.0f), -d.z)};
  const F x = (side.x - o.x) / d.x, y = (side.y - o.y) / d.y, z = (side.z - o.z) / d.z;
  const Mask on_x = (x >= y) & (x >= z), on_y = ~on_x & (y >= z);
  return {select(on_x, side.x, F{}), select(on_y, side.y, F{}), select(on_x | on_y, F{}, side.z)};
}

// The pixels of a bundle's packets, laid out to be tested together.
struct Coverage {
  int32_t x0[kBundlePackets] = {}, y0[kBundlePackets] = {};
  int32_t x1[kBundlePackets] = {}, y1[kBundlePackets] = {};

  STATECAST_INLINE explicit Coverage(std::span<const Sight> sights) {
    for (size_t i = 0; i < sights.size(); ++i) {
      const PixelRect& r = sights[i].pixels;
      x0[i] = r.x0, y0[i] = r.y0, x1[i] = r.x1, y1[i] = r.y1;
    }
  }

  // Bit i is packet i.
  STATECAST_INLINE uint32_t under(const Footprint& box) const {
    uint32_t packets = 0;
    for (int i = 0; i < kBundlePackets; i += kLanes) {
      packets |= bitmask((load(x0 + i) < int(box.x1)) & (load(x1 + i) > int(box.x0)) &
                         (load(y0 + i) < int(box.y1)) & (load(y1 + i) > int(box.y0)))
                 << i;
    }
    return packets;
  }
};

// The sights lie in one tile.
STATECAST_ANYWHERE inline void find_first_hits(const Stage& stage, size_t tile,
                                               std::span<Sight> sights) {
  const auto hear = [sights](unsigned ray, int row, float t) {
    Sight& sight = sights[ray / kLanes];
    const bool nearer = t < sight.depth[ray % kLanes];
    sight.part[ray % kLanes] = nearer ? row : sight.part[ray % kLanes];
    sight.depth[ray % kLanes] = nearer ? t : sight.depth[ray % kLanes];
  };
  Walks<SightWalk, decltype(hear)> walks(*stage.look, hear);
  const Coverage coverage(sights);
  // Boxes come front to back, so a packet that one cannot reach is finished.
  uint32_t open = ~0u >> (32 - sights.size());
  for (const uint32_t entry : stage.bins.entries(tile)) {
    const Footprint& box = stage.bins[entry];
    const Part& part = stage.parts[box.row];
    for (uint32_t packets = coverage.under(box) & open; packets; packets &= packets - 1) {
      const int packet = lowest_bit(packets);
      Sight& sight = sights[packet];
      if (!any(sight.depth > box.nearest)) {
        open &= ~(1u << packet);
        continue;
      }
      const Rays local = carry(part.local_from_stage, sight.rays);
      if (part.mesh.nodes) {
        const MeshHit hit = closest_hit(part.mesh, local, {sight.near, sight.depth}, splat(-1));
        sight.triangle = select(hit.t < sight.depth, hit.triangle, sight.triangle);
        sight.offer(box.row, hit.t, hit.normal);
        continue;
      }
      const Interval within = clip_to_box({sight.near, sight.depth}, local, part.half);
      const Mask inside = within.near <= within.far;
      if (!any(inside)) continue;
      if (part.has_field) {
        walks.add(SightWalk(part, box.row, local, within, packet), inside);
      } else {
        const Mask enters = inside & (within.near > sight.near);
        sight.offer(box.row, select(enters, within.near, splat(kInfinity)), entry_face(local));
      }
    }
    if (!open) break;
    walks.thin_to(kStragglers);
  }
  walks.thin_to(0);
}

// A packet of points that look for the sun.
struct SunQuery {
  F3 points;
  F lift;      // How far above their surface they are.
  F strength;  // Of the shadows, which fade with depth.
  Mask active;
  F visibility;  // The answer, from 0 to 1.
};

// Calls meet(part, lanes) for each part that may lie between the sun and those lanes' points.
template <class Meet>
STATECAST_INLINE void for_each_caster(const Stage& stage, const SunQuery& query, const Meet& meet) {
  const F3 seen = carry(stage.sun_from_stage, query.points);
  const I x = to_int(clamp(seen.x, 0, kSunSide)), y = to_int(clamp(seen.y, 0, kSunSide));
  const auto covers = [&](PixelRect r) {
    return (x >= r.x0) & (x < r.x1) & (y >= r.y0) & (y < r.y1);
  };
  Mask left = query.active & (seen.x >= 0.0f) & (seen.y >= 0.0f) & (max(x, y) < kSunSide);
  while (any(left)) {
    const int leader = first_lane(left);
    const size_t tile = stage.sun_bins.tile_at(x[leader], y[leader]);
    Mask open = left & covers(stage.sun_bins.pixels(tile));
    left &= ~open;
    for (const uint32_t entry : stage.sun_bins.entries(tile)) {
      const Footprint& box = stage.sun_bins[entry];
      open &= (seen.z > box.nearest) & (query.visibility > 0.0f);
      if (!any(open)) break;
      if (const Mask under = open & covers(box.pixels()); any(under))
        meet(stage.parts[box.row], under);
    }
  }
}

STATECAST_ANYWHERE inline void find_sunlight(const Stage& stage, std::span<SunQuery> queries) {
  const auto hear = [queries](unsigned ray, int, float clearance) {
    F& visibility = queries[ray / kLanes].visibility;
    visibility[ray % kLanes] = std::min<float>(visibility[ray % kLanes], clearance);
  };
  Walks<SunWalk, decltype(hear)> walks(*stage.look, hear);
  for (SunQuery& query : queries) {
    for_each_caster(stage, query, [&](const Part& part, Mask under) {
      const Rays local = carry(part.local_from_stage, {query.points, splat(stage.daylight.to_sun)});
      const Interval ahead{F{}, splat(kInfinity)}, within = clip_to_box(ahead, local, part.half);
      under &= within.near <= within.far;
      if (!any(under)) return;
      if (part.marched()) {
        walks.add(SunWalk(part, local, within, query.lift, int(&query - queries.data())), under);
        return;
      }
      // A clay box round the point is not drawn from within, so it casts no shadow there either.
      const Mask blocked =
          part.mesh.nodes ? any_hit(part.mesh, local, ahead, under) : under & (within.near > 0.0f);
      query.visibility = select(blocked, F{}, query.visibility);
    });
  }
  walks.thin_to(0);
}

STATECAST_KERNELS_END
