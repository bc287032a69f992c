// Antialiasing: two or four more rays for each pixel on an edge. For kernel files only.
#pragma once

#include "marcher/bundle.h"

STATECAST_KERNELS_BEGIN

// How far a pixel must stand out to get two more rays, and to get four.
struct Contrasts {
  float least, strong;
};

STATECAST_INLINE Contrasts contrasts_of(const Stage& stage) {
  return stage.look->kit.outdoors() ? Contrasts{0.1f, 0.3f} : Contrasts{0.1f, 0.16f};
}

struct Edge {
  int x, y;
  bool faint;    // Two more rays do for it,
  bool upright;  // on either side of the edge.
  bool in_sun;   // Like every pixel round it, so its rays need look for no shadow.

  STATECAST_INLINE int rays() const { return faint ? 2 : 4; }

  // A rotated grid: no two share a row or a column, which suits nearly level and upright edges.
  STATECAST_INLINE std::array<float, 2> place(int ray) const {
    const int shift = 4 * (faint ? 2 * ray + upright : ray);
    return {x + (0x1573 >> shift & 7) / 8.0f, y + (0x5731 >> shift & 7) / 8.0f};
  }
};

// Pixels along a row, and their four neighbours. At the frame's border a pixel is its own.
struct Neighbourhood {
  int x, y, up, down;
  Mask has_left, has_right;

  STATECAST_INLINE Neighbourhood(const Canvas& canvas, int x, int y)
      : x(x),
        y(y),
        up(y > 0 ? -canvas.floats.stride : 0),
        down(y + 1 < canvas.height ? canvas.floats.stride : 0),
        has_left(lane_index() + x > 0),
        has_right(lane_index() + x + 1 < canvas.width) {}

  // The pixels, then those to the left, to the right, above and below.
  template <class Value>
  STATECAST_INLINE auto read(const Planes<Value>& planes, int plane) const {
    const Value* at = planes.at(plane, x, y);
    const auto here = load(at);
    return std::array{here, select(has_left, load(at - 1), here),
                      select(has_right, load(at + 1), here), load(at + up), load(at + down)};
  }

  // How far they stand out from the line between their neighbours: across, and in all.
  STATECAST_INLINE std::array<F, 2> bend(const Canvas& canvas, int plane) const {
    const auto [here, left, right, above, below] = read(canvas.floats, plane);
    const F across = abs(left + right - 2.0f * here);
    return {across, max(across, abs(above + below - 2.0f * here))};
  }
};

// Whether all that was hit in the three by three pixels round each lies in full sun.
STATECAST_INLINE Mask find_sunny(const Canvas& canvas, const Neighbourhood& n) {
  Mask shaded{};
  for (const int row : {n.up, 0, n.down}) {
    const int32_t* parts = canvas.integers.at(Canvas::kPart, n.x, n.y) + row;
    const float* sunlit = canvas.floats.at(Canvas::kSunlit, n.x, n.y) + row;
    const auto at = [&](int column) {
      return (load(parts + column) >= 0) & (load(sunlit + column) < 1.0f);
    };
    shaded |= (at(-1) & n.has_left) | at(0) | (at(1) & n.has_right);
  }
  return ~shaded;
}

// A kit's materials are filtered already, so only outlines and shadows' edges need more rays.
STATECAST_INLINE Mask find_calm(const Stage& stage, const Canvas& canvas, const Neighbourhood& n) {
  const Mask filtered =
      (load(canvas.integers.at(Canvas::kNormal, n.x, n.y)) & Canvas::kFiltered) != 0;
  if (!any(filtered)) return filtered;
  const auto [part, left, right, above, below] = n.read(canvas.integers, Canvas::kPart);
  const Mask inner = (left == part) & (right == part) & (above == part) & (below == part);
  const F depth = abs(load(canvas.floats.at(Canvas::kDepth, n.x, n.y)));
  const F size = mul_add(depth, stage.pixel_a_metre, stage.pixel_at_eye);
  const Mask even = (n.bend(canvas, Canvas::kSunlit)[1] < 0.6f) &
                    (n.bend(canvas, Canvas::kDepth)[1] < 8.0f * size);
  return filtered & inner & ((part < 0) | even);
}

// Lists the edges among the wanted pixels from (x, y) on, and returns how many there are. A steep
// but even slope of colour is not an edge.
STATECAST_INLINE int find_edges(const Stage& stage, const Canvas& canvas, int x, int y, Mask wanted,
                                Edge* edges) {
  const auto [least, strong] = contrasts_of(stage);
  const Neighbourhood neighbourhood(canvas, x, y);
  const auto [across, bend] = neighbourhood.bend(canvas, Canvas::kLuma);
  wanted &= bend > least;
  if (!any(wanted)) return 0;
  const unsigned faint = bitmask(bend < strong), upright = bitmask(across == bend);
  wanted &= ~find_calm(stage, canvas, neighbourhood);
  if (!any(wanted)) return 0;
  const unsigned in_sun = bitmask(find_sunny(canvas, neighbourhood));
  int count = 0;
  for (unsigned left = bitmask(wanted); left; left &= left - 1) {
    const int lane = lowest_bit(left);
    edges[count++] = {x + lane, y, bool(faint >> lane & 1), bool(upright >> lane & 1),
                      bool(in_sun >> lane & 1)};
  }
  return count;
}

// As many as a bundle holds, and at least those of one edge.
inline constexpr int kEdgeRays = std::max(kBundlePackets * kLanes, 4);

// The edges lie in one tile, and have at most kEdgeRays rays.
STATECAST_INLINE void supersample(const Stage& stage, const Canvas& canvas,
                                  std::span<const Edge> edges) {
  float x[kEdgeRays + kLanes], y[kEdgeRays + kLanes], colors[3][kEdgeRays];
  int32_t in_sun[kEdgeRays + kLanes];
  int count = 0;
  for (const Edge& edge : edges) {
    for (int ray = 0; ray < edge.rays(); ++ray, ++count) {
      const auto [across, down] = edge.place(ray);
      x[count] = across, y[count] = down, in_sun[count] = -edge.in_sun;
    }
  }
  store(x + count, splat(x[count - 1])), store(y + count, splat(y[count - 1]));
  store(in_sun + count, splat(-1));
  const int squarings = int(*stage.look->lighting.edge_squarings);
  Bundle bundle;
  for (int first = 0; first < count; first += kBundlePackets * kLanes) {
    bundle.count = 0;
    for (int at = first; at < count && bundle.count < kBundlePackets; at += kLanes) {
      const F across = load(x + at), down = load(y + at);
      const PixelRect through{int(smallest_lane(across)), int(smallest_lane(down)),
                              int(largest_lane(across)) + 1, int(largest_lane(down)) + 1};
      Sight& sight = bundle.sights[bundle.count++];
      sight.aim(stage, through, across, down);
      sight.in_sun = load(in_sun + at);
    }
    trace(stage, stage.bins.tile_at(edges[0].x, edges[0].y), bundle);
    for (int i = 0; i < bundle.count; ++i) {
      const auto keep = [&](int c, F lanes) {
        store(colors[c] + first + i * kLanes, squared(lanes, squarings));
      };
      keep(0, bundle.colors[i].x), keep(1, bundle.colors[i].y), keep(2, bundle.colors[i].z);
    }
  }
  count = 0;
  for (const Edge& edge : edges) {
    for (int c = 0; c < 3; ++c) {
      const float* more = colors[c] + count;
      float* pixel = canvas.floats.at(c, edge.x, edge.y);
      float color = *pixel;
      for (int k = 0; k < squarings; ++k) color *= color;
      color += more[0] + more[1];
      color = edge.faint ? color * (1.0f / 3) : (color + more[2] + more[3]) * 0.2f;
      for (int k = 0; k < squarings; ++k) color = std::sqrt(color);
      *pixel = color;
    }
    count += edge.rays();
  }
}

// Five rays cannot settle a pixel that holds several leaves, so it takes a small share of each
// neighbour on the same piece: a slightly wider pixel filter, which never crosses an outline.
STATECAST_INLINE void share_rays(const Canvas& canvas, int x, int y) {
  const Neighbourhood neighbourhood(canvas, x, y);
  const F share = load(canvas.floats.at(Canvas::kSharing, x, y));
  const auto parts = neighbourhood.read(canvas.integers, Canvas::kPart);
  for (int c = 0; c < 3; ++c) {
    const auto colors = neighbourhood.read(canvas.floats, c);
    F sum{};
    for (int k = 1; k < 5; ++k) sum += select(parts[k] == parts[0], colors[k] - colors[0], F{});
    store(canvas.floats.at(Canvas::kShared + c, x, y), mul_add(sum, share, colors[0]));
  }
}

STATECAST_KERNELS_END
