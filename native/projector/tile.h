// The piece of a frame that one thread draws at a time. It stays in cache until it is finished.
#pragma once

#include "projector/project.h"
#include "shared/bins.h"
#include "shared/isa.h"

namespace statecast {

inline constexpr int kDirectionBits = 3;  // A label is semantic << kDirectionBits | direction.

struct Tile {
  static constexpr int kWidth = 128, kHeight = 32;
  // Lanes start at a box's left edge, wherever that is, and may run into the spare columns.
  static constexpr int kStride = kWidth + 16, kSize = kStride * kHeight;

  alignas(64) float depth[kSize];
  alignas(64) uint32_t id[kSize];
  alignas(64) uint32_t label[kSize];
  alignas(64) uint32_t part[kSize];    // The row plus one.
  alignas(64) float normal[3][kSize];  // Only if that map is wanted.
  PixelRect pixels;

  int offset(int x, int y) const { return (y - pixels.y0) * kStride + (x - pixels.x0); }
};

// Draws one of the bins' tiles into the job's maps. `labels` is (N,).
STATECAST_DECLARE_KERNEL(void draw_tile(const Job& job, const Bins& bins, const uint32_t* labels,
                                        size_t index))

// Writes the maps that are computed on request.
void write_surface_maps(const Job& job, const Tile& tile);

}  // namespace statecast
