// From a bundle of the eye's rays to their colours. For kernel files only.
#pragma once

#include "marcher/canvas.h"
#include "marcher/shade.h"

STATECAST_KERNELS_BEGIN

inline constexpr int kPacketWidth = kLanes >= 8 ? 4 : kLanes == 4 ? 2 : 1;
inline constexpr int kPacketHeight = kLanes / kPacketWidth;
inline constexpr int kFadedLayers = 6;
inline constexpr float kPastSurface = 0.01f;  // Metres

// Packets from one tile, which go through each phase together.
struct Bundle {
  int count = 0;
  Sight sights[kBundlePackets];
  Surface surfaces[kBundlePackets];  // Only for a sight that hit anything.
  F3 colors[kBundlePackets];
};

// Of these packets. Several are under way at once, each a step behind the last.
STATECAST_INLINE void read_surfaces(const Stage& stage, Bundle& bundle,
                                    std::span<const int> packets, SunQuery* queries) {
  constexpr int kLag = kLanes == 1 ? 0 : 1, kReaders = 2 * kLag + 1;
  SurfaceReader readers[kReaders];
  const int count = int(packets.size());
  for (int first = 0; first < count + 2 * kLag; ++first) {
    if (first < count) {
      const int i = packets[first];
      readers[first % kReaders].begin(stage, bundle.sights[i], bundle.surfaces[i]);
    }
    if (const int k = first - kLag; k >= 0 && k < count) readers[k % kReaders].plan(*stage.look);
    if (const int k = first - 2 * kLag; k >= 0) {
      const int i = packets[k];
      readers[k % kReaders].end(stage, bundle.sights[i], bundle.surfaces[i], queries[k]);
    }
  }
}

// The one copy of the marcher, which every pass calls.
STATECAST_ANYWHERE inline __attribute__((noinline)) void trace_layer(const Stage& stage,
                                                                     size_t tile, Bundle& bundle) {
  find_first_hits(stage, tile, {bundle.sights, size_t(bundle.count)});
  int solid[kBundlePackets], count = 0;
  for (int i = 0; i < bundle.count; ++i) {
    Sight& sight = bundle.sights[i];
    const Mask hit = sight.part >= 0;
    sight.depth = select(hit, sight.depth, splat(kInfinity));
    bundle.colors[i] = all(hit) ? F3{} : sky(stage, point_at(sight.rays, splat(1.0f)));
    if (any(hit)) solid[count++] = i;
  }
  SunQuery queries[kBundlePackets];
  read_surfaces(stage, bundle, {solid, size_t(count)}, queries);
  if (stage.shadows) find_sunlight(stage, {queries, size_t(count)});
  for (int k = 0; k < count; ++k) {
    const int i = solid[k];
    const F shadow = stage.daylight.shadow * queries[k].strength;
    bundle.surfaces[i].sunlit = 1.0f - shadow * (1.0f - queries[k].visibility);
    const Sight& sight = bundle.sights[i];
    const F3 color = shade(stage, sight, surround(stage, sight, bundle.surfaces[i]));
    bundle.colors[i] = select(sight.part >= 0, color, bundle.colors[i]);
  }
}

// Blends what lies behind faded surfaces. Depth and part are those of the first surface that is
// at least half solid.
STATECAST_ANYWHERE inline __attribute__((noinline)) void see_through(const Stage& stage,
                                                                     size_t tile, Bundle& bundle) {
  struct Window {
    int packet;
    F clearness;  // Of all the layers so far.
    Mask faint;   // Each of them is.
    F3 color;     // Of the last.
  } windows[kBundlePackets];
  for (int i = 0; i < bundle.count; ++i) windows[i] = {i, splat(1.0f), splat(-1), F3{}};
  Bundle behind;
  for (int layer = 0; layer < kFadedLayers; ++layer) {
    const Bundle& last = layer == 0 ? bundle : behind;
    int count = 0;
    for (int i = 0; i < last.count; ++i) {
      if (!any(last.sights[i].part >= 0) || !any(last.surfaces[i].opacity < 1.0f)) continue;
      const F opacity = last.surfaces[i].opacity;
      windows[count] = {windows[i].packet, windows[i].clearness * (1.0f - opacity),
                        windows[i].faint & (opacity < 0.5f), last.colors[i]};
      Sight& next = behind.sights[count++] = last.sights[i];
      next.near = mul_add(abs(next.depth), 1e-4f, next.depth + kPastSurface);
      next.near = select(opacity < 1.0f, next.near, splat(kInfinity));
      next.depth = select(next.near < next.far, next.far, splat(-kInfinity)), next.part = splat(-1);
    }
    behind.count = count;
    if (count == 0) return;
    trace_layer(stage, tile, behind);
    for (int k = 0; k < count; ++k) {
      const auto [i, clearness, faint, color] = windows[k];
      bundle.colors[i] = mul_add(behind.colors[k] - color, clearness, bundle.colors[i]);
      Sight& sight = bundle.sights[i];
      sight.part = select(faint, behind.sights[k].part, sight.part);
      sight.depth = select(faint, behind.sights[k].depth, sight.depth);
      if (!any(behind.sights[k].part >= 0)) continue;
      Surface &front = bundle.surfaces[i], &back = behind.surfaces[k];
      front.normal = select(faint, back.normal, front.normal);
      front.sunlit = select(faint, back.sunlit, front.sunlit);
    }
  }
}

STATECAST_INLINE void trace(const Stage& stage, size_t tile, Bundle& bundle) {
  trace_layer(stage, tile, bundle);
  see_through(stage, tile, bundle);
}

// Traces the centres of some pixels of one tile, as many as a bundle holds.
STATECAST_INLINE void trace_block(const Stage& stage, PixelRect block, Bundle& bundle) {
  const F across = to_float(lane_index() & (kPacketWidth - 1)) + 0.5f;
  const F down = to_float(lane_index() / kPacketWidth) + 0.5f;
  bundle.count = 0;
  for (int y = block.y0; y < block.y1; y += kPacketHeight) {
    for (int x = block.x0; x < block.x1; x += kPacketWidth) {
      bundle.sights[bundle.count++].aim(stage, {x, y, x + kPacketWidth, y + kPacketHeight},
                                        across + float(x), down + float(y));
    }
  }
  trace(stage, stage.bins.tile_at(block.x0, block.y0), bundle);
}

template <class Value, class Lanes>
STATECAST_INLINE void store_packet(const Planes<Value> planes, int plane, const Sight& sight,
                                   Lanes lanes) {
  Value* to = planes.at(plane, sight.pixels.x0, sight.pixels.y0);
  if constexpr (kLanes == 1) {
    *to = lanes[0];
  } else {
    const char* bytes = reinterpret_cast<const char*>(&lanes);
    constexpr size_t kRow = sizeof lanes / kPacketHeight;
    for (int row = 0; row < kPacketHeight; ++row)
      std::memcpy(to + row * planes.stride, bytes + row * kRow, kRow);
  }
}

STATECAST_INLINE I pack_normal(const Surface& s) {
  const auto byte = [](F value) { return to_int(mul_add(clamp(value, -1, 1), 127.5f, 127.5f)); };
  return byte(s.normal.x) | byte(s.normal.y) << 8 | byte(s.normal.z) << 16 |
         (s.filtered & Canvas::kFiltered);
}

STATECAST_INLINE void draw_block(const Stage& stage, const Canvas canvas, PixelRect block) {
  Bundle bundle;
  trace_block(stage, block, bundle);
  const bool outdoors = stage.look->kit.outdoors();
  for (int i = 0; i < bundle.count; ++i) {
    const Sight& sight = bundle.sights[i];
    const Surface& surface = bundle.surfaces[i];
    const auto put = [&](int plane, F lanes) { store_packet(canvas.floats, plane, sight, lanes); };
    const F3 color = bundle.colors[i];
    put(Canvas::kRed, color.x), put(Canvas::kGreen, color.y), put(Canvas::kBlue, color.z);
    put(Canvas::kLuma, dot(color, splat(Float3{0.3f, 0.55f, 0.15f})));
    put(Canvas::kDepth, sight.depth);
    store_packet(canvas.integers, Canvas::kPart, sight, sight.part);
    const Mask hit = sight.part >= 0;
    const auto sharing = [&] { return min(mul_add(surface.scatter, 0.3f, 0.06f), 0.13f); };
    if (stage.shares_rays)
      put(Canvas::kSharing, any(hit) ? select(surface.piece, sharing(), F{}) : F{});
    const I sky = splat(outdoors ? Canvas::kFiltered : 0);
    store_packet(canvas.integers, Canvas::kNormal, sight,
                 any(hit) ? select(hit, pack_normal(surface), sky) : sky);
    if (any(hit)) put(Canvas::kSunlit, surface.sunlit);
  }
}

STATECAST_KERNELS_END
