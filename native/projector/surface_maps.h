// The maps that are computed on request, from the part and depth that a pixel kept.
#pragma once

#include "projector/project.h"

namespace statecast {

// It remembers the last part's transforms, since neighbouring pixels mostly share one.
class SurfaceWriter {
 public:
  static STATECAST_INLINE bool is_needed(const Maps& maps) {
    return maps.part || maps.bone || maps.normal || maps.local || maps.motion;
  }

  // `part` is the row plus one, or zero.
  STATECAST_INLINE void write(const Job& job, int x, int y, uint32_t part, float depth,
                              Float3 normal) {
    const Maps& maps = job.maps;
    const size_t to = size_t(y) * job.view.width + x;
    if (maps.part) maps.part[to] = part;
    if (maps.bone) maps.bone[to] = part != 0 ? job.parts.bones[part - 1] : 0;
    if (maps.normal) put(maps.normal + 3 * to, normal);
    if (!maps.local && !maps.motion) return;

    Float3 local{};
    float right = 0, down = 0;
    if (part != 0) {
      if (part != part_) choose(job, part);
      const Double3 point = box_from_camera_.point(job.view.unproject(x + 0.5, y + 0.5, depth));
      const auto within = [](double at) { return std::clamp(float(at), -1.0f, 1.0f); };
      local = {within(point.x), within(point.y), within(point.z)};
      // A point that was behind the camera, or in a NaN pose, came from no pixel.
      const Double3 was = previous_pixel_from_box_.point(point);
      if (was.z > 0 && std::isfinite(was.x + was.y + was.z)) {
        right = float(x + 0.5 - was.x / was.z), down = float(y + 0.5 - was.y / was.z);
      }
    }
    if (maps.local) put(maps.local + 3 * to, local);
    if (maps.motion) maps.motion[2 * to] = right, maps.motion[2 * to + 1] = down;
  }

 private:
  static STATECAST_INLINE void put(float* to, Float3 v) { to[0] = v.x, to[1] = v.y, to[2] = v.z; }

  STATECAST_ANYWHERE void choose(const Job& job, uint32_t part) {
    part_ = part;
    Affine box = job.view.camera_from_world * Affine::from_rows(job.parts.pose(part - 1));
    if (const BoxFaces faces(box); faces.flat) {
      // Any axis across a flat box gives its points the coordinate zero.
      box.axes[faces.largest] = normalized(faces.normals[faces.largest]);
    }
    box_from_camera_ = inverse(box);
    const View& before = job.previous_view;
    const float* pose = job.parts.previous_world_from_box + 12 * size_t(part - 1);
    previous_pixel_from_box_ =
        before.pixel_from_camera * (before.camera_from_world * Affine::from_rows(pose));
  }

  uint32_t part_ = 0;
  Affine box_from_camera_{}, previous_pixel_from_box_{};
};

}  // namespace statecast
