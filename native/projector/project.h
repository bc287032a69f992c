// The projector: boxes and a camera in, control maps out. The caller owns every buffer.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "shared/bvh.h"
#include "shared/device.h"
#include "shared/view.h"

namespace statecast {

// The same numbers as `statecast.Direction`.
enum Direction : uint8_t { kNone, kStill, kForward, kBackward, kLeft, kRight, kUp, kDown };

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

  STATECAST_INLINE const float* pose(size_t row) const { return world_from_box + 12 * row; }

  STATECAST_INLINE Float3 velocity(size_t row) const {
    return {velocities[3 * row], velocities[3 * row + 1], velocities[3 * row + 2]};
  }

  // Null if the part is drawn as its box.
  STATECAST_INLINE const Mesh* mesh(size_t row) const {
    if (meshes.empty() || kind_index[row] >= meshes.size()) return nullptr;
    return meshes[kind_index[row]].nodes ? &meshes[kind_index[row]] : nullptr;
  }

  bool is_broken(size_t row) const {
    return !all_finite(pose(row), 12) || !all_finite(velocities + 3 * row, 3) ||
           !all_finite(colors + 3 * row, 3);
  }
};

// Each is (H, W) unless it says otherwise. Those after `depth` may be null.
struct Maps {
  uint32_t* identity;
  uint32_t* semantic;
  uint8_t* direction;
  float* depth;
  uint32_t* part = nullptr;
  uint32_t* bone = nullptr;
  float* normal = nullptr;  // (H, W, 3)
  float* local = nullptr;   // (H, W, 3)
  float* motion = nullptr;  // (H, W, 2)
};

struct Job {
  Parts parts;
  View view, previous_view;
  Affine camera_axes;  // The view's, at unit length.
  Maps maps;
  int threads;  // 0: one a core.
};

// Returns the id of each box that was left out for a NaN or infinite number.
std::vector<uint32_t> project(const Job& job);

// The same, where the maps and the meshes' own arrays are on the device. It only queues the work.
std::vector<uint32_t> project_on(Device& device, const Job& job);

// `broken` is (N,) on the host, or null.
STATECAST_DECLARE_ON_DEVICES(void draw_on_device(const Job& job, const uint8_t* broken))

}  // namespace statecast
