// The piece of a frame that one thread draws at a time. It stays in the nearest cache until it is
// finished. For the CPU's kernel files only.
#pragma once

#include <cstddef>

#include "projector/hits.h"
#include "projector/quads.h"
#include "projector/surface_maps.h"
#include "projector/tiling.h"

STATECAST_KERNELS_BEGIN

// Lanes cover a block of pixels, since a small box fills more of that than it does of a row.
struct Tile {
  static constexpr int kBlockWidth = 4, kBlockHeight = kLanes / kBlockWidth;
  static constexpr int kAcross = kTileWidth / kBlockWidth, kDown = kTileHeight / kBlockHeight;
  static constexpr int kBlocks = kAcross * kDown;

  alignas(64) Kept blocks[kBlocks];
  F x[kAcross], y[kDown];  // The centres of the pixels in each column and row of blocks.
  F3 normals[kBlocks];     // Only if that map is wanted.
  PixelRect pixels;

  STATECAST_INLINE Tile() { std::memset(blocks, 0, sizeof blocks); }

  // Only depths are cleared. Where one stays infinite, the rest is left from an earlier place.
  STATECAST_INLINE void move_to(PixelRect place, bool with_normals) {
    pixels = place;
    const F right = to_float(lane_index() % kBlockWidth + pixels.x0) + 0.5f;
    const F down = to_float(lane_index() / kBlockWidth + pixels.y0) + 0.5f;
    for (int i = 0; i < kAcross; ++i) x[i] = right + float(i * kBlockWidth);
    for (int j = 0; j < kDown; ++j) y[j] = down + float(j * kBlockHeight);
    // What lies outside the frame starts as covered.
    const F open = splat(kInfinity);
    for (int i = 0; i < kAcross; ++i) {
      const F column = select(x[i] < float(place.x1), open, -open);
      for (int j = 0; j < kDown; ++j) {
        blocks[j * kAcross + i].depth = min(column, select(y[j] < float(place.y1), open, -open));
      }
    }
    if (with_normals) std::memset(normals, 0, sizeof normals);
  }

  STATECAST_INLINE float farthest() const {
    F depths[4] = {blocks[0].depth, blocks[1].depth, blocks[2].depth, blocks[3].depth};
    for (int i = 4; i < kBlocks; i += 4) {
      for (int k = 0; k < 4; ++k) depths[k] = max(depths[k], blocks[i + k].depth);
    }
    return largest_lane(max(max(depths[0], depths[1]), max(depths[2], depths[3])));
  }

  // A row of pixels, counted from the tile's top.
  struct Row {
    const char* start;

    // The lanes from pixel `left` on, of the plane at this offset in `Kept`.
    STATECAST_INLINE U at(size_t left, size_t plane) const {
      return (U)join_quads(
          [&](size_t i) { return start + (left / kBlockWidth + i) * sizeof(Kept) + plane; });
    }
  };

  STATECAST_INLINE Row row(size_t y) const {
    const Kept* first = blocks + y / kBlockHeight * kAcross;
    return {reinterpret_cast<const char*>(first) + y % kBlockHeight * kBlockWidth * sizeof(float)};
  }
};

// Calls put(to, lanes) for each run of lanes in a row of the four maps, a map at a time.
template <class Put>
STATECAST_INLINE void put_row(Tile::Row row, const Maps& maps, size_t start, const Put& put) {
  uint32_t ids[kTileWidth], labels[kTileWidth];
  uint8_t directions[kTileWidth];
  for (size_t x = 0; x < kTileWidth; x += kLanes) {
    const U depth = row.at(x, offsetof(Kept, depth)), hit = (U)((F)depth < kInfinity);
    put(maps.depth + start + x, depth);
    store(ids + x, row.at(x, offsetof(Kept, id)) & hit);
    store(labels + x, row.at(x, offsetof(Kept, label)) & hit);
  }
  for (size_t x = 0; x < kTileWidth; x += kLanes) put(maps.identity + start + x, load(ids + x));
  for (size_t x = 0; x < kTileWidth; x += kLanes)
    put(maps.semantic + start + x, load(labels + x) >> kDirectionBits);
  for (int x = 0; x < kTileWidth; ++x) directions[x] = labels[x] & ((1 << kDirectionBits) - 1);
  for (int x = 0; x < kTileWidth; x += sizeof(U))
    put(maps.direction + start + x, load_as<U>(directions + x));
}

// Call `finish_streaming` before another thread reads them.
inline void write_maps(const Tile& tile, const Job& job) {
  constexpr size_t kLargeFrame = 1 << 19;  // Pixels.
  constexpr size_t kCacheLine = 64;
  const Maps maps = job.maps;
  const size_t stride = job.view.width, width = tile.pixels.x1 - tile.pixels.x0;
  const int height = tile.pixels.y1 - tile.pixels.y0;
  // Maps too large to stay in a core's cache are written past it, if they fill whole lines.
  const uintptr_t places = uintptr_t(maps.identity) | uintptr_t(maps.semantic) |
                           uintptr_t(maps.direction) | uintptr_t(maps.depth) | stride;
  const bool past_cache = stride * job.view.height >= kLargeFrame && places % kCacheLine == 0;
  const auto plainly = [](void* to, U lanes) { std::memcpy(to, &lanes, sizeof lanes); };
  size_t start = tile.pixels.y0 * stride + tile.pixels.x0;
  for (int row = 0; row < height; ++row, start += stride) {
    if (width < kTileWidth) {
      uint32_t identity[kTileWidth], semantic[kTileWidth];
      uint8_t direction[kTileWidth];
      float depth[kTileWidth];
      put_row(tile.row(row), {identity, semantic, direction, depth}, 0, plainly);
      std::copy_n(identity, width, maps.identity + start);
      std::copy_n(semantic, width, maps.semantic + start);
      std::copy_n(direction, width, maps.direction + start);
      std::copy_n(depth, width, maps.depth + start);
    } else if (past_cache) {
      put_row(tile.row(row), maps, start, [](void* to, U lanes) { stream(to, lanes); });
    } else {
      put_row(tile.row(row), maps, start, plainly);
    }
  }
}

inline void write_surface_maps(const Tile& tile, const Job& job) {
  SurfaceWriter writer;
  const PixelRect rect = tile.pixels;
  for (int y = 0; y < rect.y1 - rect.y0; ++y) {
    for (int x = 0; x < rect.x1 - rect.x0; ++x) {
      const int block = y / Tile::kBlockHeight * Tile::kAcross + x / Tile::kBlockWidth;
      const int lane = y % Tile::kBlockHeight * Tile::kBlockWidth + x % Tile::kBlockWidth;
      const Kept& kept = tile.blocks[block];
      const F3& n = tile.normals[block];
      const Float3 normal = job.maps.normal ? Float3{n.x[lane], n.y[lane], n.z[lane]} : Float3{};
      const uint32_t part = kept.depth[lane] < kInfinity ? kept.part[lane] : 0;
      writer.write(job, rect.x0 + x, rect.y0 + y, part, kept.depth[lane], normal);
    }
  }
}

STATECAST_KERNELS_END
