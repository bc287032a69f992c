// Which boxes each tile of a frame may show. These are plain values that kernels read anywhere;
// bins.h builds them on the CPU, and device_bins.h on a device.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "shared/view.h"

namespace statecast {

// The pixels x0 <= x < x1, y0 <= y < y1.
struct PixelRect {
  int x0, y0, x1, y1;

  STATECAST_INLINE bool empty() const { return x0 >= x1 || y0 >= y1; }
};

STATECAST_INLINE PixelRect intersect(PixelRect a, PixelRect b) {
  return {std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1), std::min(a.y1, b.y1)};
}

// Where a box may be seen. It holds for every position within a pixel, not just the centre.
struct alignas(16) Footprint {
  uint32_t row;   // In the array of boxes.
  float nearest;  // No visible point of the box has a smaller depth.
  uint16_t x0, y0, x1, y1;

  STATECAST_INLINE PixelRect pixels() const { return {x0, y0, x1, y1}; }
};

struct Depths {
  double nearest, farthest;
};

STATECAST_INLINE Depths depths_of(const Affine& camera_from_box) {
  const auto& [a, b, c] = camera_from_box.axes;
  const double depth = -camera_from_box.origin.z;
  const double reach = std::abs(a.z) + std::abs(b.z) + std::abs(c.z);
  const double slack = 1e-6 * (std::abs(depth) + reach);  // For the rounding of kernels.
  return {depth - reach - slack, depth + reach + slack};
}

// Its pixels are empty if the box is out of view.
STATECAST_ANYWHERE inline Footprint footprint_of(const View& view, const Affine& camera_from_box,
                                                 uint32_t row) {
  const auto [nearest, farthest] = depths_of(camera_from_box);
  if (farthest < view.near || nearest > view.far) return {};

  const Affine pixel_from_box = view.pixel_from_camera * camera_from_box;
  double x0 = kInfinity, y0 = kInfinity, x1 = -kInfinity, y1 = -kInfinity;
  const auto cover = [&](Double3 p) {
    const double scale = 1 / std::max(p.z, 1e-30), x = p.x * scale, y = p.y * scale;
    x0 = std::min(x0, x), x1 = std::max(x1, x), y0 = std::min(y0, y), y1 = std::max(y1, y);
  };
  const auto corner = [](int i) {
    return Double3{i & 1 ? 1.0 : -1.0, i & 2 ? 1.0 : -1.0, i & 4 ? 1.0 : -1.0};
  };
  if (nearest >= view.near) {
    STATECAST_UNROLL(8)
    for (int i = 0; i < 8; ++i) cover(pixel_from_box.point(corner(i)));
  } else {
    // The corners beyond the near plane, and the points where edges cross it.
    const double plane = view.near - 1e-6 * std::abs(view.near);
    for (int i = 0; i < 8; ++i) {
      const double beyond = -camera_from_box.point(corner(i)).z - plane;
      if (beyond < 0) continue;
      cover(pixel_from_box.point(corner(i)));
      for (int axis = 0; axis < 3; ++axis) {
        const int j = i ^ 1 << axis;
        const double other = -camera_from_box.point(corner(j)).z - plane;
        if (other >= 0) continue;
        const double part = beyond / (beyond - other);
        cover(pixel_from_box.point(corner(i) + (corner(j) - corner(i)) * part));
      }
    }
  }
  constexpr double kMargin = 0.01;  // Pixels.
  const auto pixel = [](double at, int size) {
    return uint16_t(std::min(double(size), std::max(0.0, at)));
  };
  return {row,
          float(std::max(nearest, view.near)),
          pixel(x0 - kMargin, view.width),
          pixel(y0 - kMargin, view.height),
          pixel(x1 + kMargin + 1, view.width),
          pixel(y1 + kMargin + 1, view.height)};
}

// Of one row of an (N, 3, 4) array. A box with a NaN or infinite number has no pixels.
STATECAST_INLINE Footprint footprint_of(const View& view, const float* world_from_box,
                                        uint32_t row) {
  const float* pose = world_from_box + 12 * size_t(row);
  if (!all_finite(pose, 12)) return {};
  return footprint_of(view, view.camera_from_world * Affine::from_rows(pose), row);
}

// An integer that orders as the depth does, whatever its sign.
STATECAST_INLINE uint32_t depth_order(float depth) {
  const uint32_t bits = std::bit_cast<uint32_t>(depth);
  return bits ^ (bits >> 31 ? ~0u : 1u << 31);
}

// Tiles are numbered row by row.
struct TileGrid {
  PixelRect frame{};
  int shift_x = 0, shift_y = 0;

  TileGrid() = default;
  // A tile's sides are powers of two.
  TileGrid(const View& view, int tile_width, int tile_height)
      : frame{0, 0, view.width, view.height},
        shift_x(std::countr_zero(unsigned(tile_width))),
        shift_y(std::countr_zero(unsigned(tile_height))) {}

  STATECAST_INLINE int columns() const { return ((frame.x1 - 1) >> shift_x) + 1; }
  STATECAST_INLINE int rows() const { return ((frame.y1 - 1) >> shift_y) + 1; }
  STATECAST_INLINE size_t tile_count() const { return size_t(columns()) * rows(); }

  // The pixel must be in the frame.
  STATECAST_INLINE size_t tile_at(int x, int y) const {
    return size_t(y >> shift_y) * columns() + (x >> shift_x);
  }

  STATECAST_INLINE PixelRect pixels(size_t tile) const {
    const int x = int(tile) % columns() << shift_x, y = int(tile) / columns() << shift_y;
    return intersect({x, y, x + (1 << shift_x), y + (1 << shift_y)}, frame);
  }

  // The cells that hold these pixels. A cell is a square of 2^merge tiles a side.
  STATECAST_INLINE PixelRect cells_of(PixelRect pixels, int merge = 0) const {
    const int x = shift_x + merge, y = shift_y + merge;
    return {pixels.x0 >> x, pixels.y0 >> y, ((pixels.x1 - 1) >> x) + 1, ((pixels.y1 - 1) >> y) + 1};
  }
};

//   for (const uint32_t entry : lists.entries(tile)) { const Footprint& box = lists[entry]; ... }
struct TileLists : TileGrid {
  struct Range {
    uint32_t start, size;
  };

  const Range* ranges = nullptr;  // By tile, into `listed`.
  const uint32_t* listed = nullptr;
  const Footprint* footprints = nullptr;

  // The boxes that may be seen in a tile, by `nearest` and then by row. Some may miss the tile.
  STATECAST_INLINE std::span<const uint32_t> entries(size_t tile) const {
    return {listed + ranges[tile].start, ranges[tile].size};
  }

  STATECAST_INLINE const Footprint& operator[](uint32_t entry) const { return footprints[entry]; }
};

}  // namespace statecast
