#include "marcher/bricks.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace statecast {
namespace {

// As `encode_distance` in model.py has them. No penumbra is wider than two voxels, and no step ends
// deeper than one.
constexpr uint8_t kTwoOutside = 192, kOneInside = 96;

using Brick = std::array<uint8_t, kBrickBytes>;

// Past the grid, its border repeats.
Brick cut(const uint8_t* field, std::array<int, 3> shape, int x, int y, int z) {
  const auto [nx, ny, nz] = shape;
  Brick brick;
  for (int i = 0; i < 16; ++i) {
    const uint8_t* line =
        field + (size_t(std::min(x + i / 4, nx - 1)) * ny + std::min(y + i % 4, ny - 1)) * nz;
    if (z + 4 <= nz) {
      std::memcpy(&brick[4 * i], line + z, 4);
    } else {
      for (int k = 0; k < 4; ++k) brick[4 * i + k] = line[std::min(z + k, nz - 1)];
    }
  }
  return brick;
}

}  // namespace

Brickwork::Brickwork() {
  for (int code = 0; code < 256; ++code) distances.insert(distances.end(), kBrickBytes, code);
}

Bricks Brickwork::add(const uint8_t* field, std::array<int, 3> shape) {
  const auto count = [&](int axis) { return uint32_t((shape[axis] - 1) / kBrickCells + 1); };
  const Bricks bricks{uint32_t(list.size()), count(1) * count(2), count(2)};
  for (int x = 0; x < shape[0]; x += kBrickCells) {
    for (int y = 0; y < shape[1]; y += kBrickCells) {
      for (int z = 0; z < shape[2]; z += kBrickCells) {
        const Brick brick = cut(field, shape, x, y, z);
        uint8_t low = 255, high = 0;
        for (const uint8_t code : brick) low = std::min(low, code), high = std::max(high, code);
        if (low >= kTwoOutside || high < kOneInside) {
          list.push_back(uint32_t(kBrickBytes) * (low >= kTwoOutside ? low : high));
          continue;
        }
        if (distances.size() + 2 * kBrickBytes > INT32_MAX)
          throw std::invalid_argument("impossibly many voxels");
        list.push_back(uint32_t(distances.size()));
        distances.insert(distances.end(), brick.begin(), brick.end());
      }
    }
  }
  return bricks;
}

}  // namespace statecast
