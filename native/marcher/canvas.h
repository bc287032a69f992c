// The buffers of one view, and the passes that fill them.
#pragma once

#include "marcher/stage.h"
#include "shared/device.h"

namespace statecast {

inline constexpr int kGuideChannels = 12, kCorrectionChannels = 4;
inline constexpr int kProbePlanes = 37;

// Planes of 32-bit values. They reach to whole tiles, so that a packet never needs a mask, and have
// a margin before and after, so that any pixel's neighbours can be read.
template <class Value>
struct Planes {
  Value* values = nullptr;
  int stride;
  size_t area, size;

  // It is left to the owner to find `size` values.
  Planes(int count, int width, int height) {
    stride = (width + kTile - 1) / kTile * kTile;
    area = size_t(stride) * ((height + kTile - 1) / kTile * kTile);
    area += 80;  // Or the same pixel of every plane would compete for one cache set.
    size = count * area + 2 * stride;
  }

  STATECAST_INLINE Value* at(int plane, int x = 0, int y = 0) const {
    return values + plane * area + size_t(y + 1) * stride + x;
  }
};

struct Canvas {
  enum Plane {
    kRed,
    kGreen,
    kBlue,
    kLuma,
    kDepth,
    kSunlit,
    kSharing,
    kShared,
    kFloatPlanes = kShared + 3
  };
  enum IntegerPlane { kPart, kNormal, kIntegerPlanes };

  // A normal is three bytes, each from [-1, 1], and then this.
  static constexpr int32_t kFiltered = 1 << 24;

  int width, height;
  Planes<float> floats;
  Planes<int32_t> integers;
  int color = kRed;  // The first of the three planes that hold the drawing.
  int guide_width, guide_height;
  float* guide = nullptr;

  // make(pointer, count) points it to zeros that outlive the canvas.
  template <class Make>
  Canvas(int width, int height, const Make& make)
      : width(width),
        height(height),
        floats(kFloatPlanes, width, height),
        integers(kIntegerPlanes, width, height),
        guide_width((width + 31) / 32 * 16),
        guide_height((height + 31) / 32 * 16) {
    make(floats.values, floats.size), make(integers.values, integers.size);
  }

  STATECAST_INLINE size_t guide_area() const { return size_t(guide_width) * guide_height; }
};

STATECAST_DECLARE_KERNEL(void draw(const Stage& stage, Canvas& canvas, bool antialias))
STATECAST_DECLARE_KERNEL(void probe(const Stage& stage, const Planes<float>& planes))
STATECAST_DECLARE_KERNEL(void make_guide(const Stage& stage, const Canvas& canvas))
// `correction` has the guide's size, or is null. `rgb` is (height, width, 3).
STATECAST_DECLARE_KERNEL(void finish(const Canvas& canvas, const float* correction, uint8_t* rgb))

// The same on a device, where every pointer is the device's. `depth` and `part` are (height,
// width).
STATECAST_DECLARE_ON_DEVICES(void draw(const Stage& stage, Canvas& canvas, bool antialias,
                                       float* depth, int32_t* part))
STATECAST_DECLARE_ON_DEVICES(void make_guide(const Stage& stage, const Canvas& canvas))
STATECAST_DECLARE_ON_DEVICES(void finish(const Canvas& canvas, const float* correction,
                                         uint8_t* rgb))

}  // namespace statecast
