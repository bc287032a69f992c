// The passes that march, on the CPU.
//
// A thread draws a patch of tiles, and smooths its edges while their fields are still in the cache.
// The patch's rim waits for a second pass, as it needs the pixels of other patches.

#include "marcher/edges.h"
#include "shared/pool.h"

STATECAST_KERNELS_BEGIN

namespace {

constexpr int kBlockWidth = 8 * kPacketWidth, kBlockHeight = kBundlePackets / 8 * kPacketHeight;
constexpr int kPatchesACore = 16;  // With fewer, cores would wait for the last.

template <class Visit>
STATECAST_INLINE void for_each_piece(PixelRect whole, int width, int height, const Visit& visit) {
  for (int y = whole.y0; y < whole.y1; y += height) {
    for (int x = whole.x0; x < whole.x1; x += width)
      visit(intersect({x, y, x + width, y + height}, whole));
  }
}

void send_for(const Canvas& canvas, PixelRect pixels) {
  for (int y = pixels.y0; y < pixels.y1; ++y) {
    for (int x = pixels.x0; x < pixels.x1; x += 16) {
      for (int plane = 0; plane < Canvas::kShared; ++plane)
        __builtin_prefetch(canvas.floats.at(plane, x, y), 1, 2);
      for (int plane = 0; plane < Canvas::kIntegerPlanes; ++plane)
        __builtin_prefetch(canvas.integers.at(plane, x, y), 1, 2);
    }
  }
}

// The edges of a tile that lie within `inner`, or else those that do not.
void smooth(const Stage& stage, const Canvas& canvas, PixelRect tile, PixelRect inner,
            bool within) {
  Edge edges[kTile * kTile];
  int count = 0;
  // Narrow columns keep a packet's rays together.
  for (int x = tile.x0; x < tile.x1; x += kLanes) {
    const I columns = lane_index() + x;
    const Mask between = (columns >= inner.x0) & (columns < inner.x1);
    for (int y = tile.y0; y < tile.y1; ++y) {
      const Mask inside = y >= inner.y0 && y < inner.y1 ? between : Mask{};
      const Mask wanted = (within ? inside : ~inside) & (columns < tile.x1);
      if (any(wanted)) count += find_edges(stage, canvas, x, y, wanted, edges + count);
    }
  }
  for (int first = 0, end = 0; first < count; first = end) {
    for (int rays = 0; end < count && rays + edges[end].rays() <= kEdgeRays;)
      rays += edges[end++].rays();
    supersample(stage, canvas, {edges + first, edges + end});
  }
}

// The pixels of a patch whose neighbours all lie in it.
PixelRect inner(const Canvas& canvas, PixelRect patch) {
  return {patch.x0 + (patch.x0 > 0), patch.y0 + (patch.y0 > 0),
          patch.x1 - (patch.x1 < canvas.width), patch.y1 - (patch.y1 < canvas.height)};
}

// In the order that statecast_neural/look/marcher.py names them.
void probe_block(const Stage& stage, const Planes<float>& planes, PixelRect block) {
  Bundle bundle;
  trace_block(stage, block, bundle);
  for (int i = 0; i < bundle.count; ++i) {
    const Sight& sight = bundle.sights[i];
    int plane = 0;
    const auto put = [&](F lanes) { store_packet(planes, plane++, sight, lanes); };
    const auto put3 = [&](F3 lanes) { put(lanes.x), put(lanes.y), put(lanes.z); };
    put(to_float(sight.part)), put(sight.depth);
    if (!any(sight.part >= 0)) continue;
    Surface front;
    SunQuery sun;
    SurfaceReader reader;
    reader.begin(stage, sight, front), reader.plan(*stage.look),
        reader.end(stage, sight, front, sun);
    const Origins& origins = reader.origins;
    const Lit s = surround(stage, sight, bundle.surfaces[i]);
    put3(origins.point), put3(origins.own_normal);
    for (const F& entry : origins.normal_to_stage) put(entry * origins.side);
    put3(s.view), put(s.sunlit), put3(s.lamps), put(s.haze);
    put(to_float(s.decal)), put3(s.decal_point), put(s.decal_facing), put(s.opacity);
    put3(s.glints), put3(s.to_lamps);
  }
}

}  // namespace

void draw(const Stage& stage, Canvas& canvas, bool antialias) {
  const int side =
      int(stage.bins.tile_count()) >= 4 * kPatchesACore * core_count() ? 2 * kTile : kTile;
  const TileGrid patches(stage.view, side, side);
  const auto smooth_patch = [&](PixelRect patch, bool within) {
    for_each_piece(patch, kTile, kTile, [&](PixelRect tile) {
      smooth(stage, canvas, tile, inner(canvas, patch), within);
    });
  };
  parallel_for(patches.tile_count(), [&](size_t index) {
    for_each_piece(patches.pixels(index), kBlockWidth, kBlockHeight, [&](PixelRect block) {
      send_for(canvas, block);
      draw_block(stage, canvas, block);
    });
    if (antialias) smooth_patch(patches.pixels(index), true);
  });
  canvas.color = antialias && stage.shares_rays ? Canvas::kShared : Canvas::kRed;
  if (!antialias) return;
  parallel_for(patches.tile_count(),
               [&](size_t index) { smooth_patch(patches.pixels(index), false); });
  if (canvas.color == Canvas::kRed) return;
  parallel_for(patches.rows(), [&](size_t band) {
    for (int y = int(band) * side; y < std::min(int(band + 1) * side, canvas.height); ++y) {
      for (int x = 0; x < canvas.width; x += kLanes) share_rays(canvas, x, y);
    }
  });
}

void probe(const Stage& stage, const Planes<float>& planes) {
  parallel_for(stage.bins.tile_count(), [&](size_t tile) {
    for_each_piece(stage.bins.pixels(tile), kBlockWidth, kBlockHeight,
                   [&](PixelRect block) { probe_block(stage, planes, block); });
  });
}

STATECAST_KERNELS_END
