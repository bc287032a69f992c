// How the CPU divides a frame. First each thread takes a run of boxes and deals it to the tiles;
// then each takes some tiles, and collects their boxes from every run. Nothing is shared while it
// changes.
#pragma once

#include "projector/project.h"
#include "shared/bins.h"
#include "shared/isa.h"

namespace statecast {

// Wide, because memory takes a few long rows faster than many short ones.
inline constexpr int kTileWidth = 128, kTileHeight = 16;

// The boxes of one run of rows. These footprints hold the centres of pixels, and perhaps no more.
struct alignas(64) Run {
  std::vector<Footprint> small;    // Tile by tile, with a copy in each tile that a box touches.
  std::vector<uint32_t> starts;    // By tile, into `small`; then the end.
  std::vector<Footprint> large;    // Those that would need too many copies.
  std::vector<uint32_t> left_out;  // Ids.

  std::span<const Footprint> in_tile(size_t tile) const {
    return {small.data() + starts[tile], small.data() + starts[tile + 1]};
  }
};

// Fills `run` from the rows first <= row < end.
STATECAST_DECLARE_KERNEL(void deal_run(const Job& job, const TileGrid& grid, uint32_t first,
                                       uint32_t end, Run& run))

// Draws the tiles first <= index < end into the job's maps. `large` holds the large boxes of every
// run.
STATECAST_DECLARE_KERNEL(void draw_tiles(const Job& job, const TileLists& large,
                                         std::span<const Run> runs, size_t first, size_t end))

}  // namespace statecast
