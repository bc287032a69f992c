// Boxes sorted into screen tiles, front to back.
//
// Each box is clipped to the near plane and bounded on screen, the visible ones are radix-sorted by
// their nearest depth, and a counting sort deals them out to the tiles, which keeps that order.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "shared/pool.h"
#include "shared/view.h"

namespace statecast {

// The pixels x0 <= x < x1, y0 <= y < y1.
struct PixelRect {
  int x0, y0, x1, y1;

  bool empty() const { return x0 >= x1 || y0 >= y1; }
};

inline PixelRect intersect(PixelRect a, PixelRect b) {
  return {std::max(a.x0, b.x0), std::max(a.y0, b.y0), std::min(a.x1, b.x1), std::min(a.y1, b.y1)};
}

// Where a box may be seen. It holds for every position within a pixel, not just the centre.
struct Footprint {
  uint32_t row;   // In the array of boxes.
  float nearest;  // No visible point of the box has a smaller depth.
  uint16_t x0, y0, x1, y1;

  PixelRect pixels() const { return {x0, y0, x1, y1}; }
};

// Its pixels are empty if the box is out of view.
inline Footprint footprint_of(const View& view, const Affine& camera_from_box, uint32_t row) {
  const auto& [a, b, c] = camera_from_box.axes;
  const double depth = -camera_from_box.origin.z;
  const double reach = std::abs(a.z) + std::abs(b.z) + std::abs(c.z);
  const double slack = 1e-6 * (std::abs(depth) + reach);  // For the rounding of kernels.
  const double nearest = depth - reach - slack;
  if (depth + reach + slack < view.near || nearest > view.far) return {};

  const Affine pixel_from_box = view.pixel_from_camera * camera_from_box;
  double x0 = kInfinity, y0 = kInfinity, x1 = -kInfinity, y1 = -kInfinity;
  const auto cover = [&](Double3 p) {
    const double scale = 1 / std::max(p.z, 1e-30), x = p.x * scale, y = p.y * scale;
    x0 = std::min(x0, x), x1 = std::max(x1, x), y0 = std::min(y0, y), y1 = std::max(y1, y);
  };
  static constexpr Double3 kCorners[8] = {{-1, -1, -1}, {1, -1, -1}, {-1, 1, -1}, {1, 1, -1},
                                          {-1, -1, 1},  {1, -1, 1},  {-1, 1, 1},  {1, 1, 1}};
  if (nearest >= view.near) {
#pragma GCC unroll 8
    for (const Double3& corner : kCorners) cover(pixel_from_box.point(corner));
  } else {
    // The corners beyond the near plane, and the points where edges cross it.
    const double plane = view.near - 1e-6 * std::abs(view.near);
    for (int i = 0; i < 8; ++i) {
      const double beyond = -camera_from_box.point(kCorners[i]).z - plane;
      if (beyond < 0) continue;
      cover(pixel_from_box.point(kCorners[i]));
      for (const int j : {i ^ 1, i ^ 2, i ^ 4}) {
        const double other = -camera_from_box.point(kCorners[j]).z - plane;
        if (other >= 0) continue;
        const double part = beyond / (beyond - other);
        cover(pixel_from_box.point(kCorners[i] + (kCorners[j] - kCorners[i]) * part));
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

// Keep one and build it again for each frame: it allocates only when a scene outgrows it.
//
//   for (const uint32_t entry : bins.entries(tile)) { const Footprint& box = bins[entry]; ... }
class Bins {
 public:
  struct Options {
    int tile_width = 32, tile_height = 32;  // Powers of two.
    const uint8_t* skip = nullptr;          // (N,) or null: boxes to leave out.
    int threads = 0;
  };

  // `world_from_box` is (count, 3, 4). Boxes with a NaN or infinite number are left out.
  void build(const View& view, const float* world_from_box, size_t count, const Options& options) {
    frame_ = {0, 0, view.width, view.height};
    shift_x_ = std::countr_zero(unsigned(options.tile_width));
    shift_y_ = std::countr_zero(unsigned(options.tile_height));
    measure(view, world_from_box, count, options);
    sort_front_to_back();
    deal_out();
  }

  int columns() const { return ((frame_.x1 - 1) >> shift_x_) + 1; }
  int rows() const { return ((frame_.y1 - 1) >> shift_y_) + 1; }
  size_t tile_count() const { return size_t(columns()) * rows(); }

  // Tiles are numbered row by row. The pixel must be in the frame.
  size_t tile_at(int x, int y) const { return size_t(y >> shift_y_) * columns() + (x >> shift_x_); }

  PixelRect pixels(size_t tile) const {
    const int x = int(tile % columns()) << shift_x_, y = int(tile / columns()) << shift_y_;
    return intersect({x, y, x + (1 << shift_x_), y + (1 << shift_y_)}, frame_);
  }

  // The boxes that may be seen in a tile, by `nearest` and then by row. Some may miss the tile.
  std::span<const uint32_t> entries(size_t tile) const {
    size_t cell = tile;
    if (merge_ > 0) {
      cell = (tile / columns() >> merge_) * cell_columns_ + (tile % columns() >> merge_);
    }
    return {entries_.data() + starts_[cell], entries_.data() + starts_[cell + 1]};
  }

  const Footprint& operator[](uint32_t entry) const { return visible_[entry]; }

  // Every box in view, front to back. An entry is an index into this.
  std::span<const Footprint> visible() const { return visible_; }

 private:
  static constexpr size_t kBoxesPerTask = 2048;
  // A million boxes that each fill the frame would need gigabytes. Past this many entries,
  // neighbouring tiles share a list.
  static constexpr size_t kMostEntries = size_t(1) << 23;

  void measure(const View& view, const float* poses, size_t count, const Options& options) {
    visible_.resize(count);
    const auto measure_one = [&](size_t row) -> Footprint {
      if ((options.skip && options.skip[row]) || !all_finite(poses + 12 * row, 12)) return {};
      const Affine box = Affine::from_rows(poses + 12 * row);
      return footprint_of(view, view.camera_from_world * box, uint32_t(row));
    };
    const auto task = [&](size_t index) {
      const size_t end = std::min(count, (index + 1) * kBoxesPerTask);
      for (size_t row = index * kBoxesPerTask; row < end; ++row) visible_[row] = measure_one(row);
    };
    parallel_for((count + kBoxesPerTask - 1) / kBoxesPerTask, task, options.threads);
    std::erase_if(visible_, [](const Footprint& box) { return box.pixels().empty(); });
  }

  void sort_front_to_back() {
    // With these bits flipped, floats of either sign order as unsigned integers do.
    const auto digit = [](const Footprint& box, int pass) {
      const uint32_t bits = std::bit_cast<uint32_t>(box.nearest);
      return (bits ^ (bits >> 31 ? ~0u : 1u << 31)) >> (8 * pass) & 255;
    };
    std::array<uint32_t, 256> places[4] = {};
    for (const Footprint& box : visible_) {
      for (int pass = 0; pass < 4; ++pass) ++places[pass][digit(box, pass)];
    }
    spare_.resize(visible_.size());
    for (int pass = 0; pass < 4; ++pass) {
      auto& place = places[pass];
      std::exclusive_scan(place.begin(), place.end(), place.begin(), 0u);
      for (const Footprint& box : visible_) spare_[place[digit(box, pass)]++] = box;
      visible_.swap(spare_);
    }
  }

  // A cell is a square of 2^merge tiles a side.
  PixelRect cells_of(PixelRect pixels) const {
    const int x = shift_x_ + merge_, y = shift_y_ + merge_;
    return {pixels.x0 >> x, pixels.y0 >> y, ((pixels.x1 - 1) >> x) + 1, ((pixels.y1 - 1) >> y) + 1};
  }

  void deal_out() {
    size_t total;
    for (merge_ = 0;; ++merge_) {
      total = 0;
      for (const Footprint& box : visible_) {
        const PixelRect cells = cells_of(box.pixels());
        total += size_t(cells.x1 - cells.x0) * (cells.y1 - cells.y0);
      }
      if (total <= std::max(kMostEntries, visible_.size())) break;
    }
    const PixelRect grid = cells_of(frame_);
    cell_columns_ = grid.x1;
    const auto for_each_cell = [this](const Footprint& box, auto visit) {
      const PixelRect cells = cells_of(box.pixels());
      for (int y = cells.y0; y < cells.y1; ++y) {
        for (int x = cells.x0; x < cells.x1; ++x) visit(starts_[y * cell_columns_ + x]);
      }
    };
    // Each cell's counter first marks its end, and filling from the back walks it to its start.
    starts_.assign(cell_columns_ * grid.y1 + 1, 0);
    for (const Footprint& box : visible_) for_each_cell(box, [](uint32_t& count) { ++count; });
    std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
    entries_.resize(total);
    for (uint32_t entry = uint32_t(visible_.size()); entry-- > 0;) {
      for_each_cell(visible_[entry], [&](uint32_t& start) { entries_[--start] = entry; });
    }
  }

  PixelRect frame_{};
  int shift_x_ = 0, shift_y_ = 0, merge_ = 0;
  size_t cell_columns_ = 0;
  std::vector<Footprint> visible_, spare_;
  std::vector<uint32_t> starts_, entries_;
};

}  // namespace statecast
