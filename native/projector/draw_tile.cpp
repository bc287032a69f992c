// Casts the rays of one tile at its boxes, front to back, a row of lanes at a time.
//
// A pixel keeps the hit with the least (depth, id, row). A hit's depth depends only on its box and
// its pixel, and a box is passed over only where it would lose, so order cannot change a map.
#include "projector/slabs.h"
#include "projector/tile.h"
#include "shared/trace.h"

STATECAST_KERNELS_BEGIN
namespace {

// Hidden boxes, in a row, after which it pays to ask whether the whole tile is covered.
constexpr int kHiddenRun = 4;
constexpr int kLargeFrame = 1 << 19;  // Pixels.
constexpr size_t kCacheLine = 64;

// What a box writes where it wins.
struct Stamp {
  uint32_t id, label, part;
  float nearest;
};

// A `PixelAffine` along one direction.
struct Ramp {
  float base, per_x, per_y;
};

// A slab as a view's rays meet it. The ray's origin has already been taken from `low` and `high`,
// except for the part of it that varies over the frame.
struct SlabRamps {
  Ramp slope, shift;
  float low, high;
  Float3 world_normal;
};

STATECAST_INLINE F at(const Ramp& ramp, F x, F y) {
  return mul_add(x, ramp.per_x, mul_add(y, ramp.per_y, ramp.base));
}

STATECAST_INLINE F centres_from(int x) { return to_float(lane_index() + x) + 0.5f; }

// Records the hits that beat what the tile holds, and returns which those are.
STATECAST_INLINE Mask keep_nearest(Tile& tile, int offset, const Stamp& stamp, Mask hit, F t) {
  t = max(t, stamp.nearest);  // Rounding must not break the promise that boxes are skipped on.
  const F depth = load(tile.depth + offset);
  const U id = load(tile.id + offset), part = load(tile.part + offset);
  Mask wins = hit & (t < depth);
  if (const Mask tied = hit & (t == depth); any(tied)) [[unlikely]] {
    wins |= tied & ((stamp.id < id) | ((stamp.id == id) & (stamp.part < part)));
  }
  store(tile.depth + offset, select(wins, t, depth));
  store(tile.id + offset, select(wins, splat(stamp.id), id));
  store(tile.label + offset, select(wins, splat(stamp.label), load(tile.label + offset)));
  store(tile.part + offset, select(wins, splat(stamp.part), part));
  return wins;
}

STATECAST_INLINE void keep_normal(Tile& tile, int offset, Mask wins, F3 normal) {
  float *x = tile.normal[0] + offset, *y = tile.normal[1] + offset, *z = tile.normal[2] + offset;
  store(x, select(wins, normal.x, load(x)));
  store(y, select(wins, normal.y, load(y)));
  store(z, select(wins, normal.z, load(z)));
}

// Whether every pixel of `rect` already holds something nearer than `depth`.
STATECAST_INLINE bool is_covered(const Tile& tile, PixelRect rect, float depth) {
  for (int x = rect.x0; x < rect.x1; x += kLanes) {
    const float* column = tile.depth + tile.offset(x, rect.y0);
    F farthest = load(column);
    for (int row = 1; row < rect.y1 - rect.y0; ++row) {
      farthest = max(farthest, load(column + row * Tile::kStride));
    }
    if (any((farthest >= depth) & (lane_index() < rect.x1 - x))) return false;
  }
  return true;
}

// `kPlain` is the usual case: three slabs, and a pinhole camera with upright clip planes.
template <bool kPlain, bool kNormals>
void draw_slabs(Tile& tile, PixelRect rect, const View& view, const Slabs& slabs,
                const Stamp stamp) {
  const int count = kPlain ? 3 : slabs.count;
  SlabRamps ramps[kPlain ? 3 : 4];
  for (int i = 0; i < count; ++i) {
    const auto& [n, low, high] = slabs.slabs[i];
    const auto &o = view.origin, &d = view.direction;
    const double start = dot(n, o.base);
    ramps[i] = {{float(dot(n, d.base)), float(dot(n, d.per_x)), float(dot(n, d.per_y))},
                {0, float(dot(n, o.per_x)), float(dot(n, o.per_y))},
                float(low - start),
                float(high - start),
                kNormals ? narrow(normalized(view.camera_from_world.transposed(n))) : Float3{}};
  }
  const float middle_x = 0.5f * view.width, middle_y = 0.5f * view.height;
  const Interval clip{splat(float(view.near)), splat(float(view.far))};

  for (int left = rect.x0; left < rect.x1; left += kLanes) {
    const F x = centres_from(left) - middle_x;
    F y = splat(rect.y0 + 0.5f - middle_y);
    const int end = tile.offset(left, rect.y1);
    for (int offset = tile.offset(left, rect.y0); offset < end; offset += Tile::kStride, y += 1) {
      Interval inside{splat(-kInfinity), splat(kInfinity)};
      F3 normal{};
#pragma GCC unroll 3
      for (int i = 0; i < count; ++i) {
        const SlabRamps& slab = ramps[i];
        const F slope = at(slab.slope, x, y), shift = kPlain ? F{} : at(slab.shift, x, y);
        const F before = inside.near;
        inside = clip_to_slab(inside, slab.low - shift, slab.high - shift, slope);
        if constexpr (kNormals) {
          const F3 facing = splat(slab.world_normal) * copysign(splat(1.0f), -slope);
          normal = select(inside.near > before, facing, normal);
        }
      }
      // Only the face that a ray enters by counts, so a box around the camera is not drawn.
      const Interval seen = kPlain ? clip : visible_depths(view, x + middle_x, y + middle_y);
      const Mask hit = (inside.near >= seen.near) & (inside.near <= min(inside.far, seen.far));
      const Mask wins = keep_nearest(tile, offset, stamp, hit, inside.near);
      if constexpr (kNormals) keep_normal(tile, offset, wins, normal);
    }
  }
}

template <bool kNormals>
void draw_box(Tile& tile, PixelRect rect, const View& view, const Affine& camera_from_box,
              const Stamp& stamp) {
  const Slabs slabs(camera_from_box);
  if (slabs.count == 0 || (view.pinhole && slabs.hold_origin())) return;
  if (slabs.count == 3 && view.pinhole && !view.oblique) {
    draw_slabs<true, kNormals>(tile, rect, view, slabs, stamp);
  } else {
    draw_slabs<false, kNormals>(tile, rect, view, slabs, stamp);
  }
}

template <bool kNormals>
void draw_proxy(Tile& tile, PixelRect rect, const View& view, const Affine& camera_from_box,
                const Mesh& mesh, const Stamp& stamp) {
  const std::optional<Affine> box_from_camera = invert_box(camera_from_box);
  if (!box_from_camera) return;
  const RayGrid grid = view.rays_in(*box_from_camera);
  // The transpose of box_from_world carries normals into the world.
  const Affine box_from_world = *box_from_camera * view.camera_from_world;
  const F3 to_x = splat(narrow(box_from_world.axes[0]));
  const F3 to_y = splat(narrow(box_from_world.axes[1]));
  const F3 to_z = splat(narrow(box_from_world.axes[2]));

  for (int row = rect.y0; row < rect.y1; ++row) {
    for (int left = rect.x0; left < rect.x1; left += kLanes) {
      const int offset = tile.offset(left, row);
      const F x = centres_from(left), y = splat(row + 0.5f), depth = load(tile.depth + offset);
      Interval within = visible_depths(view, x, y);
      within.far = min(within.far, depth);
      const Mask open = (lane_index() < rect.x1 - left) & (depth >= stamp.nearest);
      const MeshHit hit = closest_hit(mesh, rays_at(grid, x, y), within, open);
      if (!any(hit.found)) continue;
      const Mask wins = keep_nearest(tile, offset, stamp, hit.found, hit.t);
      if constexpr (kNormals) {
        const F3 normal{dot(to_x, hit.normal), dot(to_y, hit.normal), dot(to_z, hit.normal)};
        keep_normal(tile, offset, wins, normalized(normal));
      }
    }
  }
}

template <bool kNormals>
void draw_parts(Tile& tile, const Job& job, const Bins& bins, const uint32_t* labels,
                size_t index) {
  const Parts& parts = job.parts;
  int hidden = 0;
  const std::span<const uint32_t> entries = bins.entries(index);
  for (size_t i = 0; i < entries.size(); ++i) {
    // In a large scene, each box's numbers are otherwise several cache misses.
    if (i + 4 < entries.size()) __builtin_prefetch(&bins[entries[i + 4]]);
    if (i + 2 < entries.size()) {
      const size_t row = bins[entries[i + 2]].row;
      __builtin_prefetch(parts.world_from_box + 12 * row);
      __builtin_prefetch(parts.world_from_box + 12 * row + 11);
      for (auto* array : {parts.ids, parts.kind_index, labels}) __builtin_prefetch(array + row);
    }
    const Footprint& box = bins[entries[i]];
    const PixelRect rect = intersect(box.pixels(), tile.pixels);
    if (rect.empty() || is_covered(tile, rect, box.nearest)) {
      if (++hidden % kHiddenRun == 0 && is_covered(tile, tile.pixels, box.nearest)) return;
      continue;
    }
    hidden = 0;
    const Stamp stamp{parts.ids[box.row], labels[box.row], box.row + 1, box.nearest};
    const Affine camera_from_box =
        job.view.camera_from_world * Affine::from_rows(parts.world_from_box + 12 * size_t(box.row));
    const uint32_t kind = parts.kind_index[box.row];
    if (kind < parts.meshes.size() && parts.meshes[kind].nodes) {
      draw_proxy<kNormals>(tile, rect, job.view, camera_from_box, parts.meshes[kind], stamp);
    } else {
      draw_box<kNormals>(tile, rect, job.view, camera_from_box, stamp);
    }
  }
}

void clear(Tile& tile, bool normals) {
  for (int i = 0; i < Tile::kSize; i += kLanes) store(tile.depth + i, splat(kInfinity));
  std::memset(tile.id, 0, sizeof tile.id);
  std::memset(tile.label, 0, sizeof tile.label);
  std::memset(tile.part, 0, sizeof tile.part);
  if (normals) std::memset(tile.normal, 0, sizeof tile.normal);
}

// Maps too large to stay in a core's cache are written past it, where they fill whole lines.
STATECAST_INLINE void copy_row(void* to, const void* from, size_t bytes, bool large) {
  if (!large || (reinterpret_cast<uintptr_t>(to) | bytes) % kCacheLine != 0) {
    std::memcpy(to, from, bytes);
    return;
  }
  for (size_t i = 0; i < bytes; i += sizeof(U)) {
    stream(static_cast<char*>(to) + i, load_as<U>(static_cast<const char*>(from) + i));
  }
}

void write_maps(const Tile& tile, const Job& job) {
  const bool large = job.view.width * job.view.height >= kLargeFrame;
  const size_t width = tile.pixels.x1 - tile.pixels.x0;
  for (int y = tile.pixels.y0; y < tile.pixels.y1; ++y) {
    const int from = tile.offset(tile.pixels.x0, y);
    const size_t to = size_t(y) * job.view.width + tile.pixels.x0;
    uint32_t semantic[Tile::kWidth];
    uint8_t direction[Tile::kWidth];
    for (int x = 0; x < Tile::kWidth; ++x) {
      semantic[x] = tile.label[from + x] >> kDirectionBits;
      direction[x] = tile.label[from + x] & ((1 << kDirectionBits) - 1);
    }
    copy_row(job.maps.identity + to, tile.id + from, width * sizeof(uint32_t), large);
    copy_row(job.maps.semantic + to, semantic, width * sizeof(uint32_t), large);
    copy_row(job.maps.direction + to, direction, width, large);
    copy_row(job.maps.depth + to, tile.depth + from, width * sizeof(float), large);
  }
  finish_streaming();
}

}  // namespace

void draw_tile(const Job& job, const Bins& bins, const uint32_t* labels, size_t index) {
  Tile tile;
  tile.pixels = bins.pixels(index);
  clear(tile, job.maps.normal);
  if (job.maps.normal) {
    draw_parts<true>(tile, job, bins, labels, index);
  } else {
    draw_parts<false>(tile, job, bins, labels, index);
  }
  write_maps(tile, job);
  write_surface_maps(job, tile);
}

STATECAST_KERNELS_END
