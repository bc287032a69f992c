// The passes that march, on a device, with a thread for each pixel. The host waits for none of
// them.

#include "marcher/edges.h"
#include "marcher/guide.h"
#include "shared/launch.h"

STATECAST_KERNELS_BEGIN

namespace {

struct Pass {
  Stage stage;
  Canvas canvas;
};

struct Draw : Pass {
  float* depth;
  int32_t* part;

  STATECAST_INLINE void operator()(int x, int y) const {
    draw_block(stage, canvas, {x, y, x + 1, y + 1});
    const size_t pixel = size_t(y) * canvas.width + x;
    depth[pixel] = *canvas.floats.at(Canvas::kDepth, x, y);
    part[pixel] = *canvas.integers.at(Canvas::kPart, x, y);
  }
};

// Few pixels are edges. Listed, they fill whole warps.
struct ListEdges : Pass {
  Edge* edges;
  uint32_t* count;

  STATECAST_INLINE void operator()(int x, int y) const {
    Edge edge;
    if (find_edges(stage, canvas, x, y, splat(-1), &edge)) edges[atomic_add(count, 1)] = edge;
  }
};

struct Smooth : ListEdges {
  STATECAST_INLINE void operator()(uint32_t index) const {
    if (index < *count) supersample(stage, canvas, {edges + index, 1});
  }
};

struct Share {
  Canvas canvas;

  STATECAST_INLINE void operator()(int x, int y) const { share_rays(canvas, x, y); }
};

struct Guide : Pass {
  Taps taps;

  STATECAST_INLINE void operator()(int x, int y) const { write_guide(stage, canvas, taps, x, y); }
};

struct Finish {
  Canvas canvas;
  const float* correction;
  uint8_t* rgb;

  // A channel of the correction, doubled bilinearly.
  STATECAST_INLINE float doubled(int channel, int x, int y) const {
    if (!correction) return 0;
    const auto other = [](int at, int size) {
      return std::clamp(at / 2 + (at & 1 ? 1 : -1), 0, size - 1);
    };
    const auto column = [&](int at) {
      const float* top = correction + channel * canvas.guide_area() + at;
      return 0.75f * top[size_t(y / 2) * canvas.guide_width] +
             0.25f * top[size_t(other(y, canvas.guide_height)) * canvas.guide_width];
    };
    return 0.75f * column(x / 2) + 0.25f * column(other(x, canvas.guide_width));
  }

  STATECAST_INLINE void operator()(int x, int y) const {
    const F gain = splat(doubled(0, x, y));
    for (int c = 0; c < 3; ++c) {
      const F color = load(canvas.floats.at(canvas.color + c, x, y));
      rgb[(size_t(y) * canvas.width + x) * 3 + c] =
          uint8_t(corrected(color, gain, splat(doubled(c + 1, x, y)))[0]);
    }
  }
};

}  // namespace

void draw(const Stage& stage, Canvas& canvas, bool antialias, float* depth, int32_t* part) {
  const Pass pass{stage, canvas};
  launch_pixels(canvas.width, canvas.height, Draw{pass, depth, part});
  canvas.color = antialias && stage.shares_rays ? Canvas::kShared : Canvas::kRed;
  if (!antialias) return;
  DeviceArena arena(this_device());
  const uint32_t pixels = uint32_t(canvas.width) * canvas.height;
  const ListEdges list{pass, arena.make<Edge>(pixels), arena.zeros<uint32_t>(1)};
  launch_pixels(canvas.width, canvas.height, list);
  launch(pixels, Smooth{list});
  if (stage.shares_rays) launch_pixels(canvas.width, canvas.height, Share{canvas});
}

void make_guide(const Stage& stage, const Canvas& canvas) {
  launch_pixels(canvas.guide_width, canvas.guide_height, Guide{{stage, canvas}, Taps()});
}

void finish(const Canvas& canvas, const float* correction, uint8_t* rgb) {
  launch_pixels(canvas.width, canvas.height, Finish{canvas, correction, rgb});
}

STATECAST_KERNELS_END
