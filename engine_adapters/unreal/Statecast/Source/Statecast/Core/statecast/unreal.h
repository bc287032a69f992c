// Between Unreal's conventions and Statecast's, on plain numbers.
//
// Unreal is left-handed, with X forward, Y right and Z up, in centimetres. A point becomes
// (y, z, -x) / 100. A box's own axes are renamed in the same way, so its Y is the mesh's up.
#pragma once

#include "statecast/scene.h"

namespace statecast::unreal {

struct Vector {
  double x = 0, y = 0, z = 0;
};

// As FTransform: scale, then the quaternion (x, y, z, w), then the translation.
struct Transform {
  std::array<double, 4> rotation{0, 0, 0, 1};
  Vector translation, scale{1, 1, 1};
};

// As FMatrix: it multiplies a row vector on its left, so a transform's rows are its axes and
// origin.
using Matrix = std::array<std::array<double, 4>, 4>;

// In a mesh's own coordinates.
struct Bounds {
  Vector centre, extent;

  // A flat side is given 1 mm of thickness.
  static Bounds between(const Vector& low, const Vector& high);
  static Bounds around(const std::vector<Vector>& points);
};

// A camera as FSceneViewProjectionData has it. The view's X is right, Y up and Z forward, and
// depth is reversed: 1 on the near plane, and 0 on the far one, which may be at infinity.
struct Lens {
  uint32_t width = 0, height = 0;
  Vector origin;
  Matrix view_rotation{}, projection{};
};

wire::Floats to_point(const Vector& point);
wire::Floats to_direction(const Vector& direction);
wire::Camera to_camera(const Lens& lens);
Lens to_lens(const wire::Camera& camera);
// Of a 3x4 transform of the world, such as `Capture.staged_from_world`.
Matrix to_matrix(const wire::Floats& transform);

// The camera as an actor, which looks along its X.
Matrix to_axes(const Lens& lens);
// From (0, 0) at the top left to (1, 1), unless the point is behind the camera.
std::optional<std::array<double, 2>> to_screen(const Lens& lens, const Vector& point);
// For parts that cannot be staged: they stay where they are, and are seen from the same side.
void move_camera_instead(wire::Capture& capture);

inline Vector transformed(const Vector& p, const Matrix& m) {
  const auto along = [&](size_t i) {
    return p.x * m[0][i] + p.y * m[1][i] + p.z * m[2][i] + m[3][i];
  };
  return {along(0), along(1), along(2)};
}

inline Matrix to_matrix(const Transform& transform) {
  const auto [x, y, z, w] = transform.rotation;
  const Vector &s = transform.scale, &t = transform.translation;
  return {
      {{s.x * (1 - 2 * (y * y + z * z)), s.x * 2 * (x * y + w * z), s.x * 2 * (x * z - w * y), 0},
       {s.y * 2 * (x * y - w * z), s.y * (1 - 2 * (x * x + z * z)), s.y * 2 * (y * z + w * x), 0},
       {s.z * 2 * (x * z + w * y), s.z * 2 * (y * z - w * x), s.z * (1 - 2 * (x * x + y * y)), 0},
       {t.x, t.y, t.z, 1}}};
}

inline Pose to_pose(const Matrix& m, const Bounds& bounds) {
  const Vector &c = bounds.centre, &e = bounds.extent;
  Pose pose;
  const auto fill_row = [&](float* row, size_t axis, double scale) {
    row[0] = static_cast<float>(scale * e.y * m[1][axis]);
    row[1] = static_cast<float>(scale * e.z * m[2][axis]);
    row[2] = static_cast<float>(-scale * e.x * m[0][axis]);
    row[3] = static_cast<float>(
        scale * (c.x * m[0][axis] + c.y * m[1][axis] + c.z * m[2][axis] + m[3][axis]));
  };
  fill_row(&pose[0], 1, 0.01);
  fill_row(&pose[4], 2, 0.01);
  fill_row(&pose[8], 0, -0.01);
  return pose;
}

inline Pose to_pose(const Transform& transform, const Bounds& bounds) {
  return to_pose(to_matrix(transform), bounds);
}

// Whether a box would say too little of a mesh of this size: it is over 8 m on two axes.
bool needs_proxy(const Bounds& bounds, const Vector& scale);
// `triangles` has three indices each. They are seen from both sides.
wire::Proxy to_proxy(const std::vector<Vector>& vertices, const wire::Handles& triangles,
                     const Bounds& bounds);
// For a square grid of vertices, row by row, leaving out the cells that touch a hole.
wire::Handles grid_triangles(uint32_t side, const std::vector<bool>& is_hole);

// Turns scene depth in centimetres into metres, in place. The far plane becomes infinity.
void to_depth(const Lens& lens, std::vector<float>& depth);

// "pine tree", of BP_PineTree_C or SM_Pine_Tree_03.
std::string to_category(const std::string& asset_name);
// A short key that is the same in every run, of a description of any length.
std::string to_key(const std::string& description);

}  // namespace statecast::unreal
