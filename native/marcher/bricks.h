// Signed distances, laid out for walks, whose cost is the cache lines that they touch.
//
// A brick is 4 x 4 x 4 vertices, Z fastest, and so one cache line. Neighbours repeat the vertices
// between them, so any cell lies whole in one. Most bricks are far from every surface. Those are
// replaced by one of 256 uniform bricks, with the distance of their nearest vertex.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace statecast {

inline constexpr int kBrickCells = 3;
inline constexpr size_t kBrickBytes = 64;

// Where a field's bricks are in the look's list.
struct Bricks {
  uint32_t first, x_step, y_step;
};

struct Brickwork {
  std::vector<uint32_t> list{0};  // Where each brick starts in `distances`.
  std::vector<uint8_t> distances;

  Brickwork();
  Bricks add(const uint8_t* field, std::array<int, 3> shape);
};

}  // namespace statecast
