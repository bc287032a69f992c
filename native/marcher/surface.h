// The material and normal at the points that a packet hit. For kernel files only.
#pragma once

#include "marcher/covering.h"
#include "marcher/dressing.h"
#include "marcher/materials.h"

STATECAST_KERNELS_BEGIN

struct Surface {
  Mask learned, piece;  // A field of the game's own, or of a kit. Clay is neither.
  Mask filtered;        // Its material is already averaged over the pixel.
  F3 root;              // Of the albedo.
  F3 normal;
  F sunlit, opacity;
  F open;     // The share of its surroundings that its own piece does not hide.
  F scatter;  // How far the normals within a pixel disagree.
  F roughness;
  I owner;
  F features[2], latent[kLatents];
};

// How a surface's normal came about, which training needs.
struct Origins {
  F3 point;  // In the field's grid.
  F3 own_normal;
  F side;  // -1 where `own_normal` faces away.
  F normal_to_stage[9];
};

struct Vantage {
  F3 position, view;
  F depth, distance;
  F pixel;  // Its height here, in metres.

  Vantage() = default;
  STATECAST_INLINE Vantage(const Stage& stage, const Sight& sight) {
    depth = select(sight.part >= 0, sight.depth, F{});
    position = point_at(sight.rays, depth);
    const F length = sqrt(dot(sight.rays.direction, sight.rays.direction));
    view = sight.rays.direction * (-1.0f / length), distance = max(depth, 0.0f) * length;
    pixel = mul_add(abs(depth), stage.pixel_a_metre, stage.pixel_at_eye);
  }
};

STATECAST_INLINE F eased(F ramp) {
  ramp = clamp(ramp, 0, 1);
  return ramp * ramp * (3.0f - 2.0f * ramp);
}

STATECAST_INLINE F3 to_stage(const F (&m)[9], F3 n) {
  return normalized(
      {dot({m[0], m[1], m[2]}, n), dot({m[3], m[4], m[5]}, n), dot({m[6], m[7], m[8]}, n)});
}

// Jimenez's interleaved gradient noise, from 0 to 1. It is one number for a whole pixel.
STATECAST_INLINE F dither_threshold(const Sight& sight) {
  const auto fraction = [](F value) { return value - floor(value); };
  const F ramp = (floor(sight.x) + 0.5f) * 0.06711056f + (floor(sight.y) + 0.5f) * 0.00583715f;
  return max(fraction(52.9829189f * fraction(ramp)), 1e-3f);
}

// Carries the active lanes' points back to rest, and finds how the pose turns normals there.
STATECAST_ANYWHERE inline void unbend(const Bend& bent, I triangles, Mask active, F3& points,
                                      F (&normals)[9]) {
  for (unsigned left = bitmask(active); left; left &= left - 1) {
    const int lane = lowest_bit(left);
    const auto [rest, matrix] =
        bent.unbend(triangles[lane], {points.x[lane], points.y[lane], points.z[lane]});
    points.x[lane] = rest.x, points.y[lane] = rest.y, points.z[lane] = rest.z;
    for (int i = 0; i < 9; ++i) normals[i][lane] = matrix[i];
  }
}

// What each lane takes from its part, so that all can then read their materials at once.
struct Casting {
  Mask in_field{};
  Grids grids[2];
  F level_scale{}, coarser_share{}, voxel{};
  F3 tint{}, paint{};
  F3 face{};  // Of a box or a triangle, in the stage's axes.
  Coverings coverings;
};

STATECAST_INLINE void set(F& lanes, Mask here, float value) {
  lanes = select(here, splat(value), lanes);
}

// A box or a triangle: its normal, and its covering.
STATECAST_INLINE void read_face(const Part& part, const Sight& hits, Mask here, const Vantage& at,
                                Origins& origins, Casting& cast) {
  const auto [sx, sy, sz] = part.grid_scale;
  F3 own = hits.face * splat(Float3{1 / sx, 1 / sy, 1 / sz});
  cast.face = select(here, to_stage(origins.normal_to_stage, own), cast.face);
  if (part.normals) {
    own = smooth_normal(part, hits.triangle, here, carry(part.local_from_stage, at.position));
  }
  origins.own_normal = select(here, own, origins.own_normal);
  if (part.covering.levels) cast.coverings.set(here, part.covering, part.covering_origin);
}

STATECAST_INLINE void enter_field(const Part& part, const Sight& hits, Mask here, const Vantage& at,
                                  Surface& s, Origins& origins, Casting& cast) {
  F3 point = carry(part.local_from_stage, at.position);
  if (part.bent) {
    // Copies, so that the originals can stay in registers.
    F3 rest = point;
    F normals[9] = {};
    unbend(*part.bent, hits.triangle, here, rest, normals);
    for (int i = 0; i < 9; ++i) {
      origins.normal_to_stage[i] = select(here, normals[i], origins.normal_to_stage[i]);
    }
    point = rest;
  }
  point = point * splat(part.grid_scale) + splat(part.grid_offset);
  const auto wrap = [](F at, float size) { return size ? at - size * floor(at / size) : at; };
  point = {wrap(point.x, part.tile.x), wrap(point.y, part.tile.y), wrap(point.z, part.tile.z)};
  origins.point = select(here, point, origins.point);
  cast.in_field |= here, cast.tint = select(here, splat(part.tint), cast.tint);
  cast.grids[0].set(here, part.grids[0]), set(cast.level_scale, here, part.level_scale);
  if (!part.finish.is_piece) {
    for (int i = 0; i < kLatents; ++i) set(s.latent[i], here, part.latent[i]);
    return;
  }
  s.piece |= here, cast.paint = select(here, splat(part.finish.paint), cast.paint);
  cast.grids[1].set(here, part.grids[1]), set(cast.coarser_share, here, part.coarser_share);
}

STATECAST_INLINE void read_parts(const Stage& stage, const Sight& hits, const Vantage& at,
                                 Surface& s, Origins& origins, Casting& cast) {
  for (Mask left = hits.part >= 0; any(left);) {
    const int row = hits.part[first_lane(left)];
    const Mask here = hits.part == row;
    left &= ~here;
    const Part& part = stage.parts[row];
    for (int i = 0; i < 9; ++i) set(origins.normal_to_stage[i], here, part.normal_to_stage[i]);
    set(cast.voxel, here, part.voxel), set(s.roughness, here, part.finish.roughness);
    s.root = select(here, splat(part.clay), s.root);
    s.owner = select(here, splat(int32_t(part.finish.owner)), s.owner);
    if (part.traits.opacity < 1 || part.traits.opacity_a_metre != 0) {
      F opacity = eased(mul_add(at.distance, part.traits.opacity_a_metre, part.traits.opacity));
      if (part.traits.dithered) {
        opacity = select(opacity < dither_threshold(hits), F{}, splat(1.0f));
      }
      s.opacity = select(here, opacity, s.opacity);
    }
    if (!part.marched()) read_face(part, hits, here, at, origins, cast);
    if (part.has_field) enter_field(part, hits, here, at, s, origins, cast);
  }
}

STATECAST_INLINE void read_fields(const Casting& cast, Mask present, F (&m)[kChannels], Surface& s,
                                  Origins& origins) {
  for (int c = 3; c < kChannels; ++c) m[c] = mul_add(m[c], 2.0f, -1.0f);
  F3 root{m[0], m[1], m[2]};
  const F3 normal{m[3], m[4], m[5]};
  if (const Mask piece = present & s.piece; any(piece)) {
    const F painted = mul_add(m[6], 0.5f, 0.5f);
    const F3 albedo = mul_add(cast.paint, painted * painted, root * root);
    root = select(piece, F3{sqrt(albedo.x), sqrt(albedo.y), sqrt(albedo.z)}, root);
    s.scatter = select(piece, max(1.0f - sqrt(dot(normal, normal)), 0.0f), F{});
    s.open = select(piece, mul_add(m[7], 0.5f, 0.5f), s.open);
  }
  s.root = select(present, root * cast.tint, s.root);
  origins.own_normal = select(present, normal, origins.own_normal);
  s.learned = present & ~s.piece;
  for (int i = 0; i < 2; ++i) s.features[i] = select(s.learned, m[6 + i], F{});
}

// Turns the normal to the stage's axes, and leaves the sun's visibility as a question in `sun`.
STATECAST_INLINE void orient(const Stage& stage, const Sight& sight, const Vantage& at,
                             const Casting& cast, F3 tilt, Surface& s, Origins& origins,
                             SunQuery& sun) {
  // Sheets and triangles have one normal for both sides. A solid's may lean a little past its
  // outline without being turned over.
  const Mask marched = cast.voxel > 0.0f;
  s.normal = to_stage(origins.normal_to_stage, origins.own_normal);
  const F facing = select(marched, dot(s.normal, at.view) + 0.4f, dot(s.normal, cast.face));
  origins.side = select(s.piece, splat(1.0f), copysign(splat(1.0f), facing));
  s.normal = s.normal * origins.side;
  if (any(s.piece)) {
    // Of the facets within a pixel, those that face the eye are the ones that it sees.
    const F3 seen = mul_add(at.view - s.normal, s.scatter * s.scatter, s.normal);
    s.normal = select(s.piece, normalized(seen), s.normal);
  }
  if (const Mask bumpy = dot(tilt, tilt) > 0.0f; any(bumpy)) {
    s.normal = select(bumpy, normalized(s.normal + tilt), s.normal);
  }

  // What faces away from the sun is in its own shadow.
  sun.visibility = clamp(mul_add(dot(s.normal, splat(stage.daylight.to_sun)), 10.0f, 1.0f), 0, 1);
  sun.strength = stage.shadows ? eased(mul_add(at.depth, stage.shadow_a_metre, stage.shadow_at_eye))
                               : splat(1.0f);
  sun.active = (sight.part >= 0) & (sun.strength > 0.0f) & ~sight.in_sun;
  sun.lift = select(marched, cast.voxel, mul_add(abs(at.depth), 5e-4f, 0.01f));
  // From this height, shadows too small to see do not sparkle.
  sun.lift = select(s.piece, max(0.7f * sun.lift, 0.4f * at.pixel), sun.lift);
  sun.points = mul_add(select(marched, s.normal, cast.face), sun.lift, at.position);
}

// Reads a packet's surface in three steps. Each sends for the memory that the next one needs, so
// other packets' steps should come between them.
class SurfaceReader {
 public:
  Origins origins;

  STATECAST_INLINE void begin(const Stage& stage, const Sight& sight, Surface& s) {
    const Tables& look = *stage.look;
    at_ = Vantage(stage, sight), origins = Origins{}, cast_ = Casting{};
    s = Surface{}, s.opacity = s.open = splat(1.0f);
    read_parts(stage, sight, at_, s, origins, cast_);
    s.filtered = s.piece | cast_.coverings.present;
    if (any(cast_.coverings.present)) {
      patch_.plan(look.kit, cast_.coverings, at_.position, cast_.face, at_.view, at_.pixel);
    }
    // A kit's piece is read at the one or two levels whose voxels are nearest in size to a pixel.
    levels_ = any(cast_.in_field) + any(cast_.coarser_share > 0.0f);
    for (int k = 0; k < levels_; ++k) {
      cells_[k].find(look, cast_.grids[k], origins.point * (cast_.level_scale * (k ? 0.5f : 1.0f)));
    }
  }

  STATECAST_INLINE void plan(const Tables& look) {
    materials_.count = 0;
    F left = splat(1.0f);
    for (int k = levels_; k--;) {
      const F share = k ? cast_.coarser_share : left;
      present_ = cells_[k].plan(look, share, materials_);
      left -= select(present_, share, F{});
    }
    materials_.send_for(look.materials.data());
  }

  STATECAST_INLINE void end(const Stage& stage, const Sight& sight, Surface& s, SunQuery& sun) {
    F3 tilt{};
    if (any(cast_.coverings.present)) patch_.read(stage.look->kit, cast_.coverings, s.root, tilt);
    if (levels_) {
      F material[kChannels];
      materials_.sum(stage.look->materials.data(), material);
      read_fields(cast_, present_, material, s, origins);
    }
    orient(stage, sight, at_, cast_, tilt, s, origins, sun);
  }

 private:
  Vantage at_;
  Casting cast_;
  Patch patch_;
  int levels_;
  Cells cells_[2];
  RowReads<8> materials_;
  Mask present_;
};

STATECAST_KERNELS_END
