// Tile bins (bins.h) that are built on a device and never leave it. For DEVICE sources only.
//
// The host never learns how many entries a frame has, so it makes room for a fixed number, and the
// device lets neighbouring tiles share a list until they fit. Lists are filled through atomics, in
// any order. Each entry then counts those of its list that come before it, which sorts them.
#pragma once

#include "shared/launch.h"
#include "shared/tile_lists.h"

STATECAST_KERNELS_BEGIN
namespace binning {

inline constexpr int kMerges = 14;  // At the last, one cell holds the largest frame.
// A box in more cells than this is dealt by a team of threads, so that none works long alone.
inline constexpr uint32_t kFewCells = 4, kTeam = 128;
#if defined(__CUDACC__)
inline constexpr uint32_t kWorkers = 2048 * kTeam;  // As many threads as a large GPU holds.
#else
inline constexpr uint32_t kWorkers = 8 * kTeam;
#endif

struct Totals {
  uint64_t beyond_few[kMerges];  // Entries past kFewCells a box, for each size of cell.
  uint32_t large, entries;
  int merge;
};

struct Unsorted {
  uint64_t key;  // By `nearest`, then by row.
  uint32_t cell;
};

struct Work {
  TileGrid grid;
  uint32_t spare_entries;
  const Footprint* footprints;  // By row.
  Totals* totals;
  uint32_t* large;                    // The rows that teams deal.
  uint32_t *sizes, *filled, *starts;  // By cell. A cell's number is that of a tile at its place.
  Unsorted* unsorted;
  uint32_t* entries;
  TileLists::Range* ranges;  // By tile.

  STATECAST_INLINE uint32_t cells_in(const Footprint& box, int merge) const {
    const PixelRect cells = grid.cells_of(box.pixels(), merge);
    return box.pixels().empty() ? 0 : (cells.x1 - cells.x0) * (cells.y1 - cells.y0);
  }
};

struct Survey : Work {
  STATECAST_INLINE void operator()(uint32_t row) const {
    for (int merge = 0; merge < kMerges; ++merge) {
      const uint32_t cells = cells_in(footprints[row], merge);
      if (cells <= kFewCells) return;
      if (merge == 0) large[atomic_add(&totals->large, 1)] = row;
      atomic_add(&totals->beyond_few[merge], cells - kFewCells);
    }
  }
};

struct ChooseCells : Work {
  STATECAST_INLINE void operator()(uint32_t) const {
    while (totals->beyond_few[totals->merge] > spare_entries) ++totals->merge;
  }
};

// Counts each cell's boxes, or lists them. The first threads are the teams.
template <bool kFill>
struct Deal : Work {
  STATECAST_INLINE void operator()(uint32_t thread) const {
    if (thread < kWorkers) {
      for (uint32_t i = thread / kTeam; i < totals->large; i += kWorkers / kTeam) {
        deal(large[i], thread % kTeam, kTeam);
      }
    } else if (cells_in(footprints[thread - kWorkers], 0) <= kFewCells) {
      deal(thread - kWorkers, 0, 1);
    }
  }

  STATECAST_INLINE void deal(uint32_t row, uint32_t first, uint32_t step) const {
    const Footprint box = footprints[row];
    const PixelRect cells = grid.cells_of(box.pixels(), totals->merge);
    const uint32_t across = cells.x1 - cells.x0, end = cells_in(box, totals->merge);
    for (uint32_t i = first; i < end; i += step) {
      const uint32_t cell = (cells.y0 + i / across) * grid.columns() + cells.x0 + i % across;
      if constexpr (kFill) {
        const uint64_t key = uint64_t(depth_order(box.nearest)) << 32 | row;
        unsorted[starts[cell] + atomic_add(filled + cell, 1)] = {key, cell};
      } else {
        atomic_add(sizes + cell, 1);
      }
    }
  }
};

struct PlaceLists : Work {
  STATECAST_INLINE void operator()(uint32_t cell) const {
    starts[cell] = atomic_add(&totals->entries, sizes[cell]);
  }
};

struct Sort : Work {
  STATECAST_INLINE void operator()(uint32_t thread) const {
    for (uint32_t i = thread; i < totals->entries; i += kWorkers) {
      const Unsorted entry = unsorted[i];
      const uint32_t start = starts[entry.cell], end = start + sizes[entry.cell];
      uint32_t place = start;
      for (uint32_t other = start; other < end; ++other) place += unsorted[other].key < entry.key;
      entries[place] = uint32_t(entry.key);
    }
    const uint32_t columns = grid.columns(), merge = totals->merge;
    for (uint32_t tile = thread; tile < grid.tile_count(); tile += kWorkers) {
      const uint32_t cell = (tile / columns >> merge) * columns + (tile % columns >> merge);
      ranges[tile] = {starts[cell], sizes[cell]};
    }
  }
};

struct Measure {
  View view;
  const float* world_from_box;
  const uint8_t* skip;
  Footprint* footprints;

  STATECAST_INLINE void operator()(uint32_t row) const {
    footprints[row] = skip && skip[row] ? Footprint{} : footprint_of(view, world_from_box, row);
  }
};

}  // namespace binning

// `footprints` is (count,) on the device, in the order of its rows, so an entry is a row. The
// lists last as long as the arena, and only kernels may read them.
inline TileLists bin_on_device(DeviceArena& arena, const TileGrid& grid,
                               const Footprint* footprints, uint32_t count) {
  using namespace binning;
  const uint32_t tiles = uint32_t(grid.tile_count());
  // Room for every box in every tile, if that is little; else for 256 that fill the frame.
  const uint32_t spare =
      uint32_t(std::min(uint64_t(std::min(count, 256u)) * tiles + 8 * count, uint64_t(1) << 24));
  const size_t room = size_t(kFewCells) * count + spare;
  uint32_t* counters = arena.zeros<uint32_t>(2 * size_t(tiles));
  const Work work{.grid = grid,
                  .spare_entries = spare,
                  .footprints = footprints,
                  .totals = arena.zeros<Totals>(1),
                  .large = arena.make<uint32_t>(count),
                  .sizes = counters,
                  .filled = counters + tiles,
                  .starts = arena.make<uint32_t>(tiles),
                  .unsorted = arena.make<Unsorted>(room),
                  .entries = arena.make<uint32_t>(room),
                  .ranges = arena.make<TileLists::Range>(tiles)};
  launch(count, Survey{work});
  launch(1, ChooseCells{work});
  launch(kWorkers + count, Deal<false>{work});
  launch(tiles, PlaceLists{work});
  launch(kWorkers + count, Deal<true>{work});
  launch(kWorkers, Sort{work});
  return {grid, work.ranges, work.entries, footprints};
}

// What `Bins::build` does. `world_from_box` (count, 3, 4) and `skip` (count,) or null are on the
// device.
inline TileLists bin_on_device(DeviceArena& arena, const View& view, const float* world_from_box,
                               uint32_t count, int tile_width, int tile_height,
                               const uint8_t* skip = nullptr) {
  Footprint* footprints = arena.make<Footprint>(count);
  launch(count, binning::Measure{view, world_from_box, skip, footprints});
  return bin_on_device(arena, TileGrid(view, tile_width, tile_height), footprints, count);
}

STATECAST_KERNELS_END
