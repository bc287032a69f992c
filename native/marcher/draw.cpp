// The passes that march: one ray a pixel, then four more for each pixel on an edge.

#include "marcher/canvas.h"
#include "marcher/shade.h"

STATECAST_KERNELS_BEGIN

namespace {

constexpr int kPacketWidth = kLanes / 2;  // And two rows.
constexpr float kEdgeContrast = 0.045f;
constexpr int kSubsamples = 4;
// A rotated grid: no two share a row or a column, which suits nearly level and upright edges.
constexpr float kSubsampleX[kSubsamples] = {0.375f, 0.875f, 0.625f, 0.125f};
constexpr float kSubsampleY[kSubsamples] = {0.125f, 0.375f, 0.875f, 0.625f};
constexpr float kCentreWeight = 0.2f;

struct Packet {
  Hits hits;
  Surface surface;  // Only if it hit anything.
  F3 color;
};

// The one copy of the marcher, which every pass calls.
__attribute__((noinline)) void trace(const Stage& stage, size_t tile, PixelRect pixels, F x, F y,
                                     Packet& packet) {
  const Rays rays = rays_at(stage.rays, x, y);
  packet.hits = first_hits(stage, tile, pixels, rays, visible_depths(stage.view, x, y));
  const Mask hit = packet.hits.part >= 0;
  packet.color = all(hit) ? F3{} : sky(stage, rays.direction);
  if (any(hit)) {
    packet.surface = surface_at(stage, rays, packet.hits);
    packet.color = select(hit, shade(stage, packet.surface), packet.color);
  }
  packet.hits.depth = select(hit, packet.hits.depth, splat(kInfinity));
}

template <class Value, class Lanes>
STATECAST_INLINE void store_packet(Planes<Value>& planes, int plane, int x, int y, Lanes lanes) {
  const char* bytes = reinterpret_cast<const char*>(&lanes);
  std::memcpy(planes.at(plane, x, y), bytes, sizeof lanes / 2);
  std::memcpy(planes.at(plane, x, y + 1), bytes + sizeof lanes / 2, sizeof lanes / 2);
}

// Traces the centres of a tile's pixels, and hands each packet to use(packet, x, y).
template <class Use>
STATECAST_INLINE void trace_tile(const Stage& stage, size_t tile, const Use& use) {
  const PixelRect pixels = stage.bins.pixels(tile);
  const F across = to_float(lane_index() & (kPacketWidth - 1)) + 0.5f;
  const F down = to_float(lane_index() / kPacketWidth) + 0.5f;
  Packet packet{};
  for (int y = pixels.y0; y < pixels.y1; y += 2) {
    for (int x = pixels.x0; x < pixels.x1; x += kPacketWidth) {
      trace(stage, tile, {x, y, x + kPacketWidth, y + 2}, across + float(x), down + float(y),
            packet);
      use(packet, x, y);
    }
  }
}

STATECAST_INLINE I pack_normal(const Surface& s) {
  const auto byte = [](F value) { return to_int(mul_add(clamp(value, -1, 1), 127.5f, 127.5f)); };
  return byte(s.normal.x) | byte(s.normal.y) << 8 | byte(s.normal.z) << 16 |
         (s.shadowless & 1 << 24);
}

void draw_tile(const Stage& stage, Canvas& canvas, size_t tile) {
  trace_tile(stage, tile, [&](const Packet& packet, int x, int y) {
    const auto put = [&](int plane, F lanes) { store_packet(canvas.floats, plane, x, y, lanes); };
    const auto& [red, green, blue] = packet.color;
    const Mask hit = packet.hits.part >= 0;
    put(Canvas::kRed, red), put(Canvas::kGreen, green), put(Canvas::kBlue, blue);
    put(Canvas::kLuma, mul_add(red, 0.3f, mul_add(green, 0.55f, blue * 0.15f)));
    put(Canvas::kDepth, packet.hits.depth);
    put(Canvas::kSunlit, select(hit, packet.surface.sunlit, F{}));
    store_packet(canvas.integers, Canvas::kPart, x, y, packet.hits.part);
    store_packet(canvas.integers, Canvas::kNormal, x, y, pack_normal(packet.surface) & hit);
  });
}

struct Pixel {
  int x, y;
};

// The pixels of a tile that stand out from the line between their neighbours. A steep but even
// slope of colour is not an edge.
int find_edges(Canvas& canvas, PixelRect pixels, Pixel* edges) {
  int count = 0;
  for (int y = pixels.y0; y < pixels.y1; ++y) {
    const int up = y > 0 ? -canvas.floats.stride : 0;
    const int down = y + 1 < canvas.height ? canvas.floats.stride : 0;
    for (int x = pixels.x0; x < pixels.x1; x += kLanes) {
      const float* luma = canvas.floats.at(Canvas::kLuma, x, y);
      const I columns = lane_index() + x;
      const F here = load(luma);
      const F left = select(columns > 0, load(luma - 1), here);
      const F right = select(columns + 1 < canvas.width, load(luma + 1), here);
      const F bend = max(abs(left + right - 2.0f * here),
                         abs(load(luma + up) + load(luma + down) - 2.0f * here));
      for (unsigned found = bitmask((bend > kEdgeContrast) & (columns < pixels.x1)); found;
           found &= found - 1) {
        edges[count++] = {x + std::countr_zero(found), y};
      }
    }
  }
  return count;
}

void antialias_tile(const Stage& stage, Canvas& canvas, size_t tile) {
  constexpr int kPixels = kLanes / kSubsamples;
  Pixel edges[kTile * kTile];
  const int count = find_edges(canvas, stage.bins.pixels(tile), edges);
  Packet packet;
  for (int first = 0; first < count; first += kPixels) {
    const int last = std::min(first + kPixels, count) - 1;
    F x, y;
    for (int lane = 0; lane < kLanes; ++lane) {
      const Pixel pixel = edges[std::min(first + lane / kSubsamples, last)];
      x[lane] = float(pixel.x) + kSubsampleX[lane % kSubsamples];
      y[lane] = float(pixel.y) + kSubsampleY[lane % kSubsamples];
    }
    const auto [x0, x1] = std::minmax(edges[first].x, edges[last].x);
    trace(stage, tile, {x0, edges[first].y, x1 + 1, edges[last].y + 1}, x, y, packet);
    const F channels[3] = {packet.color.x, packet.color.y, packet.color.z};
    for (int i = first; i <= last; ++i) {
      for (int c = 0; c < 3; ++c) {
        float sum = 0;
        for (int k = 0; k < kSubsamples; ++k) sum += channels[c][(i - first) * kSubsamples + k];
        float& color = *canvas.floats.at(Canvas::kRed + c, edges[i].x, edges[i].y);
        color = kCentreWeight * color + (1 - kCentreWeight) / kSubsamples * sum;
      }
    }
  }
}

// In the order that statecast_neural/look/marcher.py names them.
void probe_tile(const Stage& stage, Planes<float>& planes, size_t tile) {
  trace_tile(stage, tile, [&](const Packet& packet, int x, int y) {
    int plane = 0;
    const auto put = [&](F lanes) { store_packet(planes, plane++, x, y, lanes); };
    const auto put3 = [&](F3 lanes) { put(lanes.x), put(lanes.y), put(lanes.z); };
    put(to_float(packet.hits.part)), put(packet.hits.depth);
    if (!any(packet.hits.part >= 0)) return;
    const Surface& s = packet.surface;
    put3(s.point), put3(s.own_normal);
    for (const F& entry : s.normal_to_stage) put(entry * s.side);
    put3(s.view), put(s.sunlit), put3(s.lamps), put(s.haze);
    put(to_float(s.decal)), put3(s.decal_point), put(s.decal_facing);
  });
}

}  // namespace

void draw(const Stage& stage, Canvas& canvas, bool antialias) {
  const size_t tiles = stage.bins.tile_count();
  parallel_for(tiles, [&](size_t tile) { draw_tile(stage, canvas, tile); });
  if (antialias) parallel_for(tiles, [&](size_t tile) { antialias_tile(stage, canvas, tile); });
}

void probe(const Stage& stage, Planes<float>& planes) {
  parallel_for(stage.bins.tile_count(), [&](size_t tile) { probe_tile(stage, planes, tile); });
}

STATECAST_KERNELS_END
