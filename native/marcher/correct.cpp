// The two sides of the light network: the half-size guide that it reads, and the frame that its
// correction makes of the marcher's colours.

#include "marcher/guide.h"
#include "shared/pool.h"

STATECAST_KERNELS_BEGIN

namespace {

constexpr int kRowsPerTask = 16;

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

void finish_rows(const Canvas& canvas, const float* correction, uint8_t* rgb, int first) {
  const int stride = canvas.floats.stride;
  const size_t area = canvas.guide_area();
  std::vector<float> doubled(kCorrectionChannels * stride), scratch(canvas.guide_width + 2);
  std::vector<int32_t> packed(stride);
  for (int y = first; y < std::min(first + kRowsPerTask, canvas.height); ++y) {
    for (int c = 0; correction && c < kCorrectionChannels; ++c) {
      double_row(canvas, correction + c * area, y, scratch.data(), &doubled[c * stride]);
    }
    for (int x = 0; x < stride; x += kLanes) {
      I bytes{};
      for (int c = 0; c < 3; ++c) {
        const F color = load(canvas.floats.at(canvas.color + c, x, y));
        bytes |= corrected(color, load(&doubled[x]), load(&doubled[(c + 1) * stride + x])) << 8 * c;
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

void make_guide(const Stage& stage, const Canvas& canvas) {
  static const Taps taps;
  parallel_for(canvas.guide_height / kRowsPerTask, [&](size_t task) {
    for (int row = int(task) * kRowsPerTask; row < int(task + 1) * kRowsPerTask; ++row) {
      for (int x = 0; x < canvas.guide_width; x += kLanes) write_guide(stage, canvas, taps, x, row);
    }
  });
}

void finish(const Canvas& canvas, const float* correction, uint8_t* rgb) {
  parallel_for((canvas.height + kRowsPerTask - 1) / kRowsPerTask, [&](size_t task) {
    finish_rows(canvas, correction, rgb, int(task) * kRowsPerTask);
  });
}

STATECAST_KERNELS_END
