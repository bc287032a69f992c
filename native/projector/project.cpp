// A frame: label each part, bin the boxes, then draw the tiles in parallel. A tile depends on no
// other, so the number of threads cannot change a map.
#include "projector/project.h"

#include "projector/tile.h"

namespace statecast {
namespace {

constexpr double kStillSpeed = 0.05;  // Metres a second.
constexpr size_t kPartsPerTask = 4096;

struct Workspace {
  Bins bins;
  std::vector<uint32_t> labels;
  std::vector<uint8_t> broken;
};

// `camera` has axes of unit length.
Direction direction_of(Double3 velocity, const Affine& camera) {
  if (dot(velocity, velocity) < kStillSpeed * kStillSpeed) return Direction::kStill;
  // Velocities come in single precision. Rounding back to it lets a tie survive the rotation.
  const Float3 v = narrow(camera.transposed(velocity));
  const float x = std::abs(v.x), y = std::abs(v.y), z = std::abs(v.z);
  if (x >= y && x >= z) return v.x > 0 ? Direction::kRight : Direction::kLeft;
  if (y >= z) return v.y > 0 ? Direction::kUp : Direction::kDown;
  return v.z > 0 ? Direction::kBackward : Direction::kForward;
}

void label_parts(const Job& job, Workspace& workspace) {
  const Parts& parts = job.parts;
  workspace.labels.resize(parts.count);
  workspace.broken.resize(parts.count);
  Affine camera = job.view.world_from_camera;
  for (Double3& axis : camera.axes) axis = normalized(axis);
  const auto task = [&](size_t index) {
    const size_t end = std::min(parts.count, (index + 1) * kPartsPerTask);
    for (size_t row = index * kPartsPerTask; row < end; ++row) {
      const float* v = parts.velocities + 3 * row;
      workspace.broken[row] = !(all_finite(parts.world_from_box + 12 * row, 12) &&
                                all_finite(v, 3) && all_finite(parts.colors + 3 * row, 3));
      workspace.labels[row] = (parts.category_index[row] + 1) << kDirectionBits |
                              uint32_t(direction_of({v[0], v[1], v[2]}, camera));
    }
  };
  parallel_for((parts.count + kPartsPerTask - 1) / kPartsPerTask, task, job.threads);
}

}  // namespace

std::vector<uint32_t> project(const Job& job) {
  thread_local Workspace callers_workspace;
  Workspace& workspace = callers_workspace;  // The workers must see this one, not their own.
  label_parts(job, workspace);
  workspace.bins.build(job.view, job.parts.world_from_box, job.parts.count,
                       {.tile_width = Tile::kWidth,
                        .tile_height = Tile::kHeight,
                        .skip = workspace.broken.data(),
                        .threads = job.threads});
  const auto draw = STATECAST_DISPATCH(draw_tile);
  const auto task = [&](size_t tile) { draw(job, workspace.bins, workspace.labels.data(), tile); };
  parallel_for(workspace.bins.tile_count(), task, job.threads);

  std::vector<uint32_t> left_out;
  for (size_t row = 0; row < job.parts.count; ++row) {
    if (workspace.broken[row]) left_out.push_back(job.parts.ids[row]);
  }
  return left_out;
}

}  // namespace statecast
