// The light network on the CPU: the steps of `LightUNet` in bake/light_network.py.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "shared/isa.h"

namespace statecast {

struct Convolution {
  static constexpr int kGroup = 16;  // Outputs are computed this many at a time.

  int inputs = 0, groups = 0, side = 0;
  std::vector<float> weights;  // (groups, side, side, inputs, kGroup)
  std::vector<float> biases;   // (groups, kGroup)

  Convolution() = default;
  // From weights of (outputs, inputs, side, side).
  Convolution(const float* given, const float* bias, int outputs, int inputs, int side)
      : inputs(inputs), groups((outputs + kGroup - 1) / kGroup), side(side) {
    const int area = side * side;
    weights.resize(size_t(groups) * area * inputs * kGroup);
    biases.assign(bias, bias + outputs), biases.resize(groups * kGroup);
    for (int out = 0; out < outputs; ++out) {
      for (int in = 0; in < inputs; ++in) {
        for (int tap = 0; tap < area; ++tap) {
          weights[((out / kGroup * area + tap) * inputs + in) * kGroup + out % kGroup] = *given++;
        }
      }
    }
  }
};

struct LightWeights {
  static constexpr std::array<int, 4> kWidths = {16, 16, 24, 32};  // Of each level's features.
  static constexpr int kLevels = kWidths.size(), kMultiple = 1 << kLevels;

  Convolution first, down[kLevels - 1], up[kLevels - 1], mix, last;  // Both by the finer level.
  float bounds[Convolution::kGroup];                                 // Of `last`'s outputs.
};

// The guide and the correction are planes, with sides that are multiples of kMultiple.
STATECAST_DECLARE_KERNEL(void run_light(const LightWeights& network, const float* guide, int width,
                                        int height, std::vector<float>& scratch, float* correction))

}  // namespace statecast
