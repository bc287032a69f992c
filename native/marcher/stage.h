// One shot, set up for marching: where each part is, and which parts each tile of the frame, and of
// the sun's view, may meet. Its space has the world's axes and the camera for its origin.
#pragma once

#include <span>

#include "marcher/look.h"
#include "marcher/skin.h"
#include "shared/bvh.h"
#include "shared/tile_lists.h"

namespace statecast {

inline constexpr int kTile = 32;
inline constexpr int kSunSide = 2048;  // Pixels, which are only ever used to find the casters.

// These four are the rows that statecast_neural/look/marcher.py packs.
struct Daylight {
  Float3 to_sun, sun, ambient, fog, background;
  float shadow, fog_density;
  float shadow_fades_from, shadow_fades_to;
};

struct Traits {
  float casts_shadow;
  float opacity, opacity_a_metre;  // By distance from the eye, before it is clamped and eased.
  float dithered;
};

struct Lamp {
  Float3 position, color, direction;
  float range, decay, cone_degrees;
};

struct DecalPose {
  float world_from_box[12];
  float picture;
};

struct Part {
  // Where rays are traced: its grid about the middle if it is marched, else its box or its
  // piece of a skin. Either way it lies within [-half, half].
  Matrix local_from_stage;
  Float3 half;
  Float3 tile;  // The grid's size along each axis on which it repeats; else zero.
  Float3 grid_scale, grid_offset;  // From there to its field's grid.
  float normal_to_stage[9];        // Up to a positive factor.
  float voxel;                     // Metres
  bool has_field;
  Bricks bricks;
  float overstep;  // Voxels added to each step.
  Grid grids[2];   // Of its materials: a level, and the next.
  float level_scale, coarser_share;
  std::array<float, kLatents> latent;
  Mesh mesh;
  const Bend* bent;   // Null unless its triangles have left their places at rest.
  Float3 clay, tint;  // The roots of its colour, and of that over its field's.
  Traits traits;
  Finish finish;
  Covering covering;
  Float3 covering_origin;   // The eye's place in the world, less whole repeats.
  const Triangle* normals;  // Null unless a covering lies on a proxy.

  constexpr bool marched() const { return has_field && !mesh.nodes; }
};

struct Decal {
  Matrix box_from_stage;
  Float3 up;
  int picture;
};

// Plain values and pointers, so that a copy can stand on a device.
struct Stage {
  const Tables* look;
  View view;
  RayGrid rays;
  std::span<Part> parts;
  TileLists bins;
  Daylight daylight;
  std::span<Lamp> lamps;
  std::span<Decal> decals;
  bool places;
  Float3 places_origin;
  bool shares_rays;  // Between the pixels of a kit's pieces.
  bool shadows;
  float shadow_at_eye, shadow_a_metre;  // By depth, before it is clamped and eased.
  Matrix sun_from_stage;                // To a pixel position and a depth in `sun_bins`.
  TileLists sun_bins;
  float pixel_at_eye, pixel_a_metre;  // A pixel's height in metres, by depth.
  Weather weather;
  std::span<Halo> halos;
  TileLists halo_bins;
};

}  // namespace statecast
