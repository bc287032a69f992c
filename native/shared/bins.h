// Boxes sorted into screen tiles, front to back.
//
// Each box is clipped to the near plane and bounded on screen, the visible ones are radix-sorted by
// their nearest depth, and a counting sort deals them out to the tiles, which keeps that order.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "shared/pool.h"
#include "shared/tile_lists.h"

namespace statecast {

// Keep one and build it again for each frame: it allocates only when a scene outgrows it.
class Bins : public TileLists {
 public:
  Bins() = default;
  Bins(const Bins&) = delete;  // The lists point into it.

  struct Options {
    int tile_width = 32, tile_height = 32;  // Powers of two.
    const uint8_t* skip = nullptr;          // (N,) or null: boxes to leave out.
    int threads = 0;
  };

  // `world_from_box` is (count, 3, 4). Boxes with a NaN or infinite number are left out.
  void build(const View& view, const float* world_from_box, size_t count, const Options& options) {
    static_cast<TileGrid&>(*this) = {view, options.tile_width, options.tile_height};
    measure(view, world_from_box, count, options);
    sort_front_to_back();
    deal_out();
  }

  // From footprints that are not empty. Those of equal depth keep their order.
  void build(const TileGrid& grid, std::span<const Footprint> boxes) {
    static_cast<TileGrid&>(*this) = grid;
    visible_.assign(boxes.begin(), boxes.end());
    sort_front_to_back();
    deal_out();
  }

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
      return options.skip && options.skip[row] ? Footprint{}
                                               : footprint_of(view, poses, uint32_t(row));
    };
    const auto task = [&](size_t index) {
      const size_t end = std::min(count, (index + 1) * kBoxesPerTask);
      for (size_t row = index * kBoxesPerTask; row < end; ++row) visible_[row] = measure_one(row);
    };
    parallel_for((count + kBoxesPerTask - 1) / kBoxesPerTask, task, options.threads);
    std::erase_if(visible_, [](const Footprint& box) { return box.pixels().empty(); });
  }

  void sort_front_to_back() {
    const auto digit = [](const Footprint& box, int pass) {
      return depth_order(box.nearest) >> (8 * pass) & 255;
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

  void deal_out() {
    size_t total;
    int merge = 0;
    for (;; ++merge) {
      total = 0;
      for (const Footprint& box : visible_) {
        const PixelRect cells = cells_of(box.pixels(), merge);
        total += size_t(cells.x1 - cells.x0) * (cells.y1 - cells.y0);
      }
      if (total <= std::max(kMostEntries, visible_.size())) break;
    }
    const PixelRect grid = cells_of(frame, merge);
    const auto for_each_cell = [&](const Footprint& box, auto visit) {
      const PixelRect cells = cells_of(box.pixels(), merge);
      for (int y = cells.y0; y < cells.y1; ++y) {
        for (int x = cells.x0; x < cells.x1; ++x) visit(starts_[y * grid.x1 + x]);
      }
    };
    // Each cell's counter first marks its end, and filling from the back walks it to its start.
    starts_.assign(grid.x1 * grid.y1 + 1, 0);
    for (const Footprint& box : visible_) for_each_cell(box, [](uint32_t& count) { ++count; });
    std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
    entries_.resize(total);
    for (uint32_t entry = uint32_t(visible_.size()); entry-- > 0;) {
      for_each_cell(visible_[entry], [&](uint32_t& start) { entries_[--start] = entry; });
    }
    ranges_.clear();
    for (int y = 0; y < rows(); ++y) {
      for (int x = 0; x < columns(); ++x) {
        const uint32_t* start = &starts_[(y >> merge) * grid.x1 + (x >> merge)];
        ranges_.push_back({start[0], start[1] - start[0]});
      }
    }
    ranges = ranges_.data(), listed = entries_.data(), footprints = visible_.data();
  }

  std::vector<Range> ranges_;
  std::vector<Footprint> visible_, spare_;
  std::vector<uint32_t> starts_, entries_;
};

}  // namespace statecast
