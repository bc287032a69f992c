// The two sides of the light network: the half-size guide that it reads, and the frame that its
// correction makes of the marcher's colours.

#include <numbers>

#include "marcher/canvas.h"
#include "marcher/walk.h"

STATECAST_KERNELS_BEGIN

namespace {

constexpr int kRowsPerTask = 16;
constexpr int kTaps = 6;
constexpr float kReaches[2] = {0.25f, 0.7f};  // Metres
constexpr float kWidestTap = 80;              // Pixels

// Offsets within the unit disc, along a spiral. The four pixels of each 2 x 2 block of the guide
// take different ones, which the network's first layer pools.
struct Taps {
  F x[kTaps], y[kTaps];

  explicit Taps(int row) {
    for (int tap = 0; tap < kTaps; ++tap) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const float index = float(4 * tap + 2 * (row & 1) + (lane & 1));
        const float angle = index * std::numbers::pi_v<float> * (3 - std::sqrt(5.0f));
        const float radius = 0.1f + 0.8f * index / (4 * kTaps);
        x[tap][lane] = radius * std::cos(angle), y[tap][lane] = radius * std::sin(angle);
      }
    }
  }
};

// How much of what lies within each reach of a pixel's point rises above its surface.
STATECAST_INLINE void find_occlusion(const Stage& stage, Canvas& canvas, const Taps& taps, F x, F y,
                                     F depth, F3 normal, F* occlusion) {
  const auto point = [&](F column, F row, F at) {
    return point_at(rays_at(stage.rays, column, row), at);
  };
  x += 0.5f, y += 0.5f;
  const F3 centre = point(x, y, depth), beside = point(x, y + 1.0f, depth) - centre;
  const F pixels_a_metre = 1.0f / sqrt(dot(beside, beside));
  for (const float reach : kReaches) {
    const F radius = min(reach * pixels_a_metre, kWidestTap);
    F sum{};
    for (int tap = 0; tap < kTaps; ++tap) {
      const I column = to_int(clamp(mul_add(taps.x[tap], radius, x), 0, float(canvas.width - 1)));
      const I row = to_int(clamp(mul_add(taps.y[tap], radius, y), 0, float(canvas.height - 1)));
      const F there =
          gather_float(canvas.floats.at(Canvas::kDepth), (row * canvas.floats.stride + column) * 4);
      const F3 to_tap =
          point(to_float(column) + 0.5f, to_float(row) + 0.5f, min(there, 1e6f)) - centre;
      const F apart = dot(to_tap, to_tap) + 1e-8f;
      const F rise = max(dot(to_tap, normal) / sqrt(apart) - 0.15f, 0.0f);
      sum = mul_add(rise, max(mul_add(apart, -1 / (reach * reach), 1.0f), 0.0f), sum);
    }
    *occlusion++ = sum * (4.0f / kTaps);
  }
}

// Every other value of a row, from column 2 * x + odd on. Past the frame its last column repeats.
template <class Value>
STATECAST_INLINE auto every_other(const Canvas& canvas, const Value* row, int x, int odd = 0) {
  Value values[kLanes];
  if (2 * (x + kLanes) <= canvas.width) {
    for (int i = 0; i < kLanes; ++i) values[i] = row[2 * (x + i) + odd];
  } else {
    for (int i = 0; i < kLanes; ++i) values[i] = row[std::min(2 * (x + i) + odd, canvas.width - 1)];
  }
  return load(values);
}

void guide_row(const Stage& stage, Canvas& canvas, const Taps& taps, int row) {
  const size_t area = size_t(canvas.guide_width) * canvas.guide_height;
  float* out = canvas.guide.data() + size_t(row) * canvas.guide_width;
  const int top = std::min(2 * row, canvas.height - 1),
            bottom = std::min(top + 1, canvas.height - 1);
  for (int c = 0; c < 3; ++c) {
    for (int x = 0; x < canvas.guide_width; x += kLanes) {
      const auto pair = [&](int y) {
        const float* colors = canvas.floats.at(c, 0, y);
        return every_other(canvas, colors, x) + every_other(canvas, colors, x, 1);
      };
      store(out + c * area + x, mul_add(pair(top) + pair(bottom), 0.5f, -1.0f));
    }
  }
  for (int x = 0; x < canvas.guide_width; x += kLanes) {
    const F depth = every_other(canvas, canvas.floats.at(Canvas::kDepth, 0, top), x);
    const Mask covered = depth < kInfinity;
    F rest[kGuideChannels - 3] = {};
    if (any(covered)) {
      const I packed = every_other(canvas, canvas.integers.at(Canvas::kNormal, 0, top), x);
      const auto axis = [&](int k) { return mul_add(byte_at(packed, k), 2.0f / 255, -1.0f); };
      const F columns = to_float(min(2 * (lane_index() + x), splat(canvas.width - 1)));
      find_occlusion(stage, canvas, taps, columns, splat(float(top)),
                     select(covered, depth, splat(1.0f)), {axis(0), axis(1), axis(2)}, rest);
      rest[2] = every_other(canvas, canvas.floats.at(Canvas::kSunlit, 0, top), x);
      rest[3] = axis(1), rest[4] = splat(1.0f);
      // Two kinds of one colour may differ in how they glow.
      const I rows = every_other(canvas, canvas.integers.at(Canvas::kPart, 0, top), x);
      for (Mask left = covered; any(left);) {
        const int row = rows[std::countr_zero(bitmask(left))];
        const Field* field = stage.parts[row].field;
        for (int k = 0; field && k < kLatents; ++k)
          rest[5 + k] = select(rows == row, splat(field->latent[k]), rest[5 + k]);
        left &= rows != row;
      }
    }
    for (int k = 0; k < kGuideChannels - 3; ++k)
      store(out + (3 + k) * area + x, select(covered, rest[k], F{}));
  }
}

// One row of a half-size plane, doubled bilinearly. `scratch` has two more places than a row.
void double_row(const Canvas& canvas, const float* plane, int y, float* __restrict scratch,
                float* __restrict out) {
  const int width = canvas.guide_width;
  const float* near = plane + size_t(y / 2) * width;
  const float* far =
      plane + size_t(std::clamp(y / 2 + (y & 1 ? 1 : -1), 0, canvas.guide_height - 1)) * width;
  for (int x = 0; x < width; ++x) scratch[x + 1] = 0.75f * near[x] + 0.25f * far[x];
  scratch[0] = scratch[1], scratch[width + 1] = scratch[width];
  for (int x = 0; x < width; ++x) {
    out[2 * x] = 0.75f * scratch[x + 1] + 0.25f * scratch[x];
    out[2 * x + 1] = 0.75f * scratch[x + 1] + 0.25f * scratch[x + 2];
  }
}

void finish_rows(Canvas& canvas, const float* correction, uint8_t* rgb, int first) {
  const int stride = canvas.floats.stride;
  const size_t area = size_t(canvas.guide_width) * canvas.guide_height;
  std::vector<float> doubled(kCorrectionChannels * stride), scratch(canvas.guide_width + 2);
  std::vector<int32_t> packed(stride);
  for (int y = first; y < std::min(first + kRowsPerTask, canvas.height); ++y) {
    for (int c = 0; correction && c < kCorrectionChannels; ++c) {
      double_row(canvas, correction + c * area, y, scratch.data(), &doubled[c * stride]);
    }
    for (int x = 0; x < stride; x += kLanes) {
      const F gain = 1.0f + load(&doubled[x]);
      I bytes{};
      for (int c = 0; c < 3; ++c) {
        const F color =
            mul_add(load(canvas.floats.at(c, x, y)), gain, load(&doubled[(c + 1) * stride + x]));
        bytes |= to_int(mul_add(clamp(color, 0, 1), 255.0f, 0.5f)) << 8 * c;
      }
      store(&packed[x], bytes);
    }
    // Each pixel's spare byte is overwritten by the next one's first.
    uint8_t* row = rgb + size_t(y) * canvas.width * 3;
    const int last = canvas.width - 1;
    for (int x = 0; x < last; ++x) std::memcpy(row + 3 * x, &packed[x], 4);
    std::memcpy(row + 3 * last, &packed[last], 3);
  }
}

}  // namespace

void make_guide(const Stage& stage, Canvas& canvas) {
  const Taps taps[2] = {Taps(0), Taps(1)};
  parallel_for(canvas.guide_height / kRowsPerTask, [&](size_t task) {
    for (int i = 0; i < kRowsPerTask; ++i)
      guide_row(stage, canvas, taps[i & 1], int(task) * kRowsPerTask + i);
  });
}

void finish(Canvas& canvas, const float* correction, uint8_t* rgb) {
  parallel_for((canvas.height + kRowsPerTask - 1) / kRowsPerTask, [&](size_t task) {
    finish_rows(canvas, correction, rgb, int(task) * kRowsPerTask);
  });
}

STATECAST_KERNELS_END
