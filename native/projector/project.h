// The projector: boxes and a camera in, control maps out. The caller owns every buffer.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shared/bvh.h"
#include "shared/view.h"

namespace statecast {

// The same numbers as `statecast.Direction`.
enum class Direction : uint8_t { kNone, kStill, kForward, kBackward, kLeft, kRight, kUp, kDown };

struct Parts {
  size_t count;
  const uint32_t* ids;                   // (N,) from 1
  const float* world_from_box;           // (N, 3, 4)
  const float* previous_world_from_box;  // (N, 3, 4)
  const float* velocities;               // (N, 3) metres a second
  const float* colors;                   // (N, 3)
  const uint32_t* bones;                 // (N,)
  const uint32_t* category_index;        // (N,) below 2^29 - 1
  const uint32_t* kind_index;            // (N,)
  std::span<const Mesh> meshes;          // By kind index. A kind past the end has none.
};

// Each is (H, W) unless it says otherwise. Those after `depth` may be null.
struct Maps {
  uint32_t* identity;
  uint32_t* semantic;
  uint8_t* direction;
  float* depth;
  uint32_t* part;
  uint32_t* bone;
  float* normal;  // (H, W, 3)
  float* local;   // (H, W, 3)
  float* motion;  // (H, W, 2)
};

struct Job {
  Parts parts;
  View view, previous_view;
  Maps maps;
  int threads;  // 0: one a core.
};

// Returns the id of each box that was left out for a NaN or infinite number.
std::vector<uint32_t> project(const Job& job);

}  // namespace statecast
