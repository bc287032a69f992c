// A frame on a device: a thread for each box sets it up, the boxes are binned, and a thread for
// each pixel walks its tile's list until the rest is hidden. The host waits for none of it.
#include "projector/hits.h"
#include "projector/surface_maps.h"
#include "shared/device_bins.h"

STATECAST_KERNELS_BEGIN
namespace {

// The pixels of one block of threads, which therefore all read the same list.
constexpr int kTileWidth = launching::kBlockWidth, kTileHeight = launching::kBlockHeight;

struct SetUp {
  Job job;
  const uint8_t* broken;  // Or null.
  Footprint* footprints;
  PlacedPart* placed;

  STATECAST_INLINE void operator()(uint32_t row) const {
    Footprint box{};
    if (!broken || !broken[row]) box = footprint_of(job.view, job.parts.world_from_box, row);
    if (!box.pixels().empty()) {
      placed[row] = PlacedPart(job, row);
      if (placed[row].shape == PlacedPart::kNothing) box = {};
    }
    footprints[row] = box;
  }
};

// Proxies and the further maps need registers and a stack, which would slow every other frame.
template <bool kFull>
struct Draw {
  Job job;
  TileLists lists;
  const PlacedPart* placed;

  STATECAST_INLINE void operator()(int x, int y) const {
    const F across = splat(x + 0.5f), down = splat(y + 0.5f);
    const Interval seen = visible_depths(job.view, across, down);
    Kept kept{splat(kInfinity), U{}, U{}, U{}};
    F3 normal{};
    for (const uint32_t row : lists.entries(lists.tile_at(x, y))) {
      const Footprint box = lists[row];
      if (box.nearest > kept.depth[0]) break;
      if (x < box.x0 || x >= box.x1 || y < box.y0 || y >= box.y1) continue;
      placed[row].template draw<kFull>(kept, kFull ? &normal : nullptr, job.view, across, down,
                                       seen);
    }
    const size_t to = size_t(y) * job.view.width + x;
    job.maps.identity[to] = kept.id[0];
    job.maps.semantic[to] = kept.label[0] >> kDirectionBits;
    job.maps.direction[to] = kept.label[0] & ((1 << kDirectionBits) - 1);
    job.maps.depth[to] = kept.depth[0];
    if constexpr (kFull) {
      SurfaceWriter().write(job, x, y, kept.part[0], kept.depth[0],
                            {normal.x[0], normal.y[0], normal.z[0]});
    }
  }
};

// Only what this job's kernels will read.
Parts upload(DeviceArena& arena, const Job& job) {
  const Parts& parts = job.parts;
  const size_t n = parts.count;
  const float* poses = arena.copy(parts.world_from_box, 12 * n);
  const bool moved = job.maps.motion && parts.previous_world_from_box != parts.world_from_box;
  return {
      .count = n,
      .ids = arena.copy(parts.ids, n),
      .world_from_box = poses,
      .previous_world_from_box = moved ? arena.copy(parts.previous_world_from_box, 12 * n) : poses,
      .velocities = arena.copy(parts.velocities, 3 * n),
      .colors = nullptr,
      .bones = job.maps.bone ? arena.copy(parts.bones, n) : nullptr,
      .category_index = arena.copy(parts.category_index, n),
      .kind_index = parts.meshes.empty() ? nullptr : arena.copy(parts.kind_index, n),
      .meshes = arena.copy(parts.meshes)};
}

}  // namespace

void draw_on_device(const Job& from_host, const uint8_t* broken) {
  DeviceArena arena(this_device());
  Job job = from_host;
  job.parts = upload(arena, from_host);
  const uint32_t count = uint32_t(job.parts.count);
  Footprint* footprints = arena.make<Footprint>(count);
  PlacedPart* placed = arena.make<PlacedPart>(count);
  launch(count, SetUp{job, arena.copy(broken, count), footprints, placed});
  const TileGrid grid(job.view, kTileWidth, kTileHeight);
  const TileLists lists = bin_on_device(arena, grid, footprints, count);
  if (SurfaceWriter::is_needed(job.maps) || !job.parts.meshes.empty()) {
    launch_pixels(job.view.width, job.view.height, Draw<true>{job, lists, placed});
  } else {
    launch_pixels(job.view.width, job.view.height, Draw<false>{job, lists, placed});
  }
}

STATECAST_KERNELS_END
