// Turns a map of ids into a picture.
#include "projector/paint.h"

#include <array>

#include "shared/pool.h"

namespace statecast {
namespace {

constexpr size_t kPixelsPerTask = 1 << 15;

// The bright, saturated colours are numbered by hue, then by their strongest and weakest channels.
// Keys stride through them by the golden ratio: near keys get far hues, and no two keys share a
// colour unless they differ by a multiple of kColors.
std::array<uint32_t, 3> color_of(uint32_t key) {
  constexpr uint32_t kLevels = 64, kSteps = 112;
  constexpr uint32_t kColors = 2'752'499;  // The last prime below 6 * kSteps * kLevels^2.
  constexpr uint64_t kStride = 1'701'138;
  if (key == 0) return {};
  const uint32_t number = key * kStride % kColors, hue = number / (kLevels * kLevels);
  const uint32_t high = 192 + number % kLevels, low = 16 + number / kLevels % kLevels;
  const uint32_t step = 1 + hue % kSteps * (high - low - 1) / kSteps;
  const uint32_t rising = low + step, falling = high - step;
  const std::array<uint32_t, 3> sectors[6] = {{high, rising, low}, {falling, high, low},
                                              {low, high, rising}, {low, falling, high},
                                              {rising, low, high}, {high, low, falling}};
  return sectors[hue / kSteps];
}

}  // namespace

void paint(const uint32_t* keys, const float* normals, Float3 light, size_t count, uint8_t* rgb) {
  parallel_for((count + kPixelsPerTask - 1) / kPixelsPerTask, [=](size_t task) {
    uint32_t key = 0;
    std::array<uint32_t, 3> color = color_of(key);
    const size_t end = std::min(count, (task + 1) * kPixelsPerTask);
    for (size_t i = task * kPixelsPerTask; i < end; ++i) {
      if (keys[i] != key) color = color_of(key = keys[i]);
      uint32_t shade = 256;
      if (normals && key != 0) {
        const float* n = normals + 3 * i;
        const float facing = n[0] * light.x + n[1] * light.y + n[2] * light.z;
        shade = uint32_t(168.5f + 88 * std::min(1.0f, std::max(-1.0f, facing)));
      }
      for (int k = 0; k < 3; ++k) rgb[3 * i + k] = uint8_t(color[k] * shade >> 8);
    }
  });
}

}  // namespace statecast
