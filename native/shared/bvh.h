// A bounding volume hierarchy over a proxy's triangles, as a view of two plain arrays. The
// projector builds it, Python holds it as `Proxy.mesh`, and trace.h walks it.
#pragma once

#include <cstdint>

#include "shared/geometry.h"

namespace statecast {

inline constexpr int kBvhDepth = 64;  // No leaf lies deeper.

struct BvhNode {
  Float3 low;
  uint32_t first;  // A leaf's first triangle; else the first of two adjacent children.
  Float3 high;
  uint16_t count;  // A leaf's triangles; else zero.
  uint16_t axis;   // Along it, the first child is the lower.
};
static_assert(sizeof(BvhNode) == 32);

struct Triangle {
  Float3 a, b, c;
};

struct Mesh {
  const BvhNode* nodes = nullptr;  // The root is first. Null stands for no mesh.
  const Triangle* triangles = nullptr;
  bool one_sided = false;  // The front is where a, b and c run anticlockwise.
};

}  // namespace statecast
