// Draws each tile: its large boxes, then those small ones that the large do not hide, front to
// back.
//
// Boxes go through in batches. Each is first tested against the depths of the blocks that it may
// touch, and leaves a packet for each block where it might show. Only boxes with packets are set
// up, side by side in lanes, and then each casts its packets' rays.
#include "projector/tile.h"

STATECAST_KERNELS_BEGIN
namespace {

constexpr int kBatch = 16;
// A batch with this many packets is drawn at once, so that it can hide what comes next.
constexpr int kEnoughPackets = Tile::kBlocks;
// Hidden boxes, after which it pays to find the depth that covers the whole tile.
constexpr int kHiddenRun = 32;
constexpr int kDepthSlices = 64;

// The plain boxes of a batch, with an array for each number.
struct PlainBoxes {
  float slope[3][3][kBatch], low[3][kBatch], high[3][kBatch], normal[3][3][kBatch];
  float nearest[kBatch];
  uint32_t id[kBatch], label[kBatch];
  int32_t unusual[kBatch];  // Flat, or around the eye: `PlacedPart` knows what to do.

  // Fills a run of lanes from slot `first` on. It is the same arithmetic as `PlacedPart`'s, in
  // loops that the compiler turns into lanes.
  template <bool kNormals>
  STATECAST_INLINE void set_up(const Job& __restrict job, const uint32_t* rows, int first) {
    const Parts& parts = job.parts;
    float poses[12][kLanes], velocities[3][kLanes];
    uint32_t categories[kLanes];
    F pose[12];
    load_poses(pose, [&](int lane) { return parts.pose(rows[first + lane]); });
    for (int k = 0; k < 12; ++k) store(poses[k], pose[k]);
    for (int lane = 0; lane < kLanes; ++lane) {
      const uint32_t row = rows[first + lane];
      id[first + lane] = parts.ids[row], categories[lane] = parts.category_index[row];
      const Float3 v = parts.velocity(row);
      velocities[0][lane] = v.x, velocities[1][lane] = v.y, velocities[2][lane] = v.z;
    }
    STATECAST_UNROLL(1)
    for (int lane = 0; lane < kLanes; ++lane) {
      const Float3 v{velocities[0][lane], velocities[1][lane], velocities[2][lane]};
      label[first + lane] = label_of(job, categories[lane], v);
    }
    STATECAST_UNROLL(1)
    for (int lane = 0; lane < kLanes; ++lane) {
      const ptrdiff_t i = first + lane;
      const auto column = [&](int k) {
        return Double3{poses[k][lane], poses[4 + k][lane], poses[8 + k][lane]};
      };
      const Affine box =
          job.view.camera_from_world * Affine{{column(0), column(1), column(2)}, column(3)};
      const BoxFaces faces(box);
      bool holds_eye = true;
      STATECAST_UNROLL(3)
      for (int k = 0; k < 3; ++k) {
        const Slab slab = slab_across(faces.normals[k], box, job.view);
        slope[k][0][i] = slab.slope.base, slope[k][1][i] = slab.slope.per_x;
        slope[k][2][i] = slab.slope.per_y, low[k][i] = slab.low, high[k][i] = slab.high;
        if constexpr (kNormals) {
          const Float3 n = slab.world_normal;
          normal[k][0][i] = n.x, normal[k][1][i] = n.y, normal[k][2][i] = n.z;
        }
        holds_eye &= slab.holds_eye();
      }
      nearest[i] = nearest_of(job.view, box);
      unusual[i] = faces.flat | holds_eye;
    }
  }

  template <bool kNormals>
  STATECAST_INLINE Slab slab(int k, int i) const {
    return {{slope[k][0][i], slope[k][1][i], slope[k][2][i]},
            {},
            low[k][i],
            high[k][i],
            kNormals ? Float3{normal[k][0][i], normal[k][1][i], normal[k][2][i]} : Float3{}};
  }
};

template <bool kNormals>
class Painter {
 public:
  Painter(const Job& job, Tile& tile) : job_(job), tile_(tile) {}

  // No pixel of the tile is deeper. It is brought up to date only now and then.
  float horizon = kInfinity;

  STATECAST_INLINE void offer(const Footprint& box) {
    const PixelRect rect = intersect(box.pixels(), tile_.pixels);
    if (rect.empty()) return;
    const unsigned x0 = unsigned(rect.x0 - tile_.pixels.x0) / Tile::kBlockWidth;
    const unsigned x1 = unsigned(rect.x1 - 1 - tile_.pixels.x0) / Tile::kBlockWidth;
    const unsigned y0 = unsigned(rect.y0 - tile_.pixels.y0) / Tile::kBlockHeight;
    const unsigned y1 = unsigned(rect.y1 - 1 - tile_.pixels.y0) / Tile::kBlockHeight;
    const F nearest = splat(box.nearest);
    const int slot = boxes_;
    int end = starts_[slot];
    // One loop for the whole rectangle, since each loop's end is a branch that is hard to foresee.
    for (unsigned x = x0, line = y0 * Tile::kAcross, left = (x1 - x0 + 1) * (y1 - y0 + 1); left > 0;
         --left) {
      packets_[end] = uint16_t(line + x);
      end += any(tile_.blocks[line + x].depth >= nearest);
      line += x == x1 ? Tile::kAcross : 0;
      x = x == x1 ? x0 : x + 1;
    }
    if (end == starts_[slot]) {
      if (++hidden_ % kHiddenRun == 0) horizon = tile_.farthest();
      return;
    }
    const Parts& parts = job_.parts;
    const size_t row = rows_[slot] = box.row;
    __builtin_prefetch(parts.pose(row)), __builtin_prefetch(parts.pose(row) + 11);
    __builtin_prefetch(parts.velocities + 3 * row);
    __builtin_prefetch(parts.ids + row), __builtin_prefetch(parts.category_index + row);
    starts_[++boxes_] = end;
    if (boxes_ == kBatch || end >= kEnoughPackets) flush();
  }

  __attribute__((noinline)) void flush() {
    if (boxes_ == 0) return;
    const bool pinhole = job_.view.pinhole && !job_.view.oblique;
    if (pinhole) {
      std::fill(rows_ + boxes_, rows_ + kBatch, rows_[0]);
      for (int first = 0; first < boxes_; first += kLanes) {
        plain_.template set_up<kNormals>(job_, rows_, first);
      }
    }
    for (int slot = 0; slot < boxes_; ++slot) {
      if (pinhole && !plain_.unusual[slot] && !job_.parts.mesh(rows_[slot])) {
        draw_plain(slot);
      } else {
        draw_any(slot);
      }
    }
    boxes_ = 0;
  }

 private:
  STATECAST_INLINE void draw_plain(int slot) {
    const View& view = job_.view;
    const Interval seen{splat(float(view.near)), splat(float(view.far))};
    const F middle_x = splat(0.5f * view.width), middle_y = splat(0.5f * view.height);
    const Slab slabs[3] = {plain_.template slab<kNormals>(0, slot),
                           plain_.template slab<kNormals>(1, slot),
                           plain_.template slab<kNormals>(2, slot)};
    const Stamp stamp{plain_.id[slot], plain_.label[slot], rows_[slot] + 1, plain_.nearest[slot]};
    Tile& tile = tile_;
    for (int i = starts_[slot], end = starts_[slot + 1]; i < end; ++i) {
      const size_t block = packets_[i];
      draw_slabs<true>(tile.blocks[block], kNormals ? tile.normals + block : nullptr, slabs, 3,
                       stamp, tile.x[block % Tile::kAcross] - middle_x,
                       tile.y[block / Tile::kAcross] - middle_y, seen);
    }
  }

  __attribute__((noinline)) void draw_any(int slot) {
    const PlacedPart part(job_, rows_[slot]);
    if (part.shape == PlacedPart::kNothing) return;
    for (int i = starts_[slot]; i < starts_[slot + 1]; ++i) {
      const int block = packets_[i];
      const F x = tile_.x[block % Tile::kAcross], y = tile_.y[block / Tile::kAcross];
      part.draw(tile_.blocks[block], kNormals ? tile_.normals + block : nullptr, job_.view, x, y,
                visible_depths(job_.view, x, y));
    }
  }

  const Job& job_;
  Tile& tile_;
  int boxes_ = 0, hidden_ = 0;
  uint32_t rows_[kBatch];
  int starts_[kBatch + 1] = {};                       // Of each slot's packets.
  uint16_t packets_[kEnoughPackets + Tile::kBlocks];  // Each is a block's number.
  alignas(64) PlainBoxes plain_;
};

// A tile's small boxes that are no deeper than `horizon`. They are sorted only into slices of
// depth, which is enough for the near to hide the far. The result lasts until the next call.
std::span<const Footprint> collect(std::span<const Run> runs, size_t tile, float horizon) {
  thread_local std::vector<Footprint> threads_room;
  size_t most = 0;
  for (const Run& run : runs) most += run.in_tile(tile).size();
  if (threads_room.size() < 2 * most) threads_room.resize(2 * most);
  Footprint *found = threads_room.data(), *sorted = found + most;
  size_t count = 0;
  uint32_t least = UINT32_MAX, greatest = 0;
  for (const Run& run : runs) {
    for (const Footprint& box : run.in_tile(tile)) {
      found[count] = box;
      count += box.nearest <= horizon;
      const uint32_t order = depth_order(box.nearest);
      least = std::min(least, order), greatest = std::max(greatest, order);
    }
  }
  if (count <= kBatch) return {found, count};

  greatest = std::min(greatest, depth_order(horizon + 0.0f));  // Adding makes -0 the greater zero.
  const int shift = std::bit_width((greatest - least) / kDepthSlices);
  const auto slice = [&](const Footprint& box) {
    return (depth_order(box.nearest) - least) >> shift;
  };
  std::array<uint32_t, kDepthSlices> places{};
  for (const Footprint& box : std::span(found, count)) ++places[slice(box)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0u);
  for (const Footprint& box : std::span(found, count)) sorted[places[slice(box)]++] = box;
  return {sorted, count};
}

template <bool kNormals>
void draw_parts(Tile& tile, const Job& job, const TileLists& large, std::span<const Run> runs,
                size_t index) {
  Painter<kNormals> painter(job, tile);
  for (const uint32_t entry : large.entries(index)) {
    if (large[entry].nearest > painter.horizon) break;
    painter.offer(large[entry]);
  }
  if (!large.entries(index).empty() && runs.size() > 1) {
    painter.flush();
    painter.horizon = tile.farthest();
  }
  for (const Footprint& box : collect(runs, index, painter.horizon)) {
    if (box.nearest <= painter.horizon) painter.offer(box);
  }
  painter.flush();
}

}  // namespace

void draw_tiles(const Job& job, const TileLists& large, std::span<const Run> runs, size_t first,
                size_t end) {
  Tile tile;
  for (size_t index = first; index < end; ++index) {
    tile.move_to(large.pixels(index), job.maps.normal);
    (job.maps.normal ? draw_parts<true> : draw_parts<false>)(tile, job, large, runs, index);
    write_maps(tile, job);
    if (SurfaceWriter::is_needed(job.maps)) write_surface_maps(tile, job);
  }
  finish_streaming();
}

STATECAST_KERNELS_END
