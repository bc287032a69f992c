// A camera as rays. For any OpenGL-style projection whose w depends on depth alone, the points that
// land on a pixel position are origin + depth * direction, and both are affine in that position:
// a perspective camera varies the direction, and an orthographic one the origin.
//
// Pixel positions are continuous: (0, 0) is the frame's top left corner, and (0.5, 0.5) the centre
// of its first pixel.
#pragma once

#include "shared/geometry.h"

namespace statecast {

// base + x * per_x + y * per_y, where x and y are measured from the middle of the frame. That
// keeps the middle ray exact, and the two halves of a frame mirror images.
template <class Vector>
struct PixelAffine {
  Vector base, per_x, per_y;
};

// Every ray of a view, in some space. The ray parameter is depth in all of them.
struct RayGrid {
  float middle_x, middle_y;
  PixelAffine<Float3> origin, direction;
};

struct Plane {
  Double3 normal;
  double offset;

  STATECAST_INLINE double at(Double3 point) const { return dot(normal, point) + offset; }
};

struct View {
  int width, height;
  Affine world_from_camera, camera_from_world;
  Affine pixel_from_camera;                // To (x w, y w, w), where x and y are a pixel position.
  PixelAffine<Double3> origin, direction;  // In the camera's space, with z = 0 and z = -1.
  Plane clip_planes[2];                    // What is seen has `at` >= 0 for both.
  bool pinhole;                            // Every ray starts at the camera's origin.
  bool oblique;  // A clip plane is tilted, as for a mirror. `near` and `far` are then only bounds.
  double near, far;  // Either may be infinite.

  View() = default;

  // The matrices are row-major, with four columns.
  View(int width, int height, const double* pose, const double* clip_from_camera)
      : width(width), height(height) {
    world_from_camera = Affine::from_rows(pose);
    camera_from_world = inverse(world_from_camera);
    const double *x = clip_from_camera, *y = x + 4, *z = x + 8;
    const double w[4] = {0, 0, x[14], x[15]};

    double pixel_rows[12];
    for (int i = 0; i < 4; ++i) {
      pixel_rows[i] = (w[i] + x[i]) * 0.5 * width;
      pixel_rows[4 + i] = (w[i] - y[i]) * 0.5 * height;
      pixel_rows[8 + i] = w[i];
    }
    pixel_from_camera = Affine::from_rows(pixel_rows);

    // The camera's x and y that add (u, v) to the clip x and y.
    const double scale = 1 / (x[0] * y[1] - x[1] * y[0]);
    const auto solve = [&](double u, double v) {
      return Double3{(y[1] * u - x[1] * v) * scale, (x[0] * v - y[0] * u) * scale, 0};
    };
    const Double3 per_x = solve(2.0 / width, 0), per_y = solve(0, -2.0 / height);
    origin = {solve(-x[3], -y[3]), per_x * w[3], per_y * w[3]};
    direction = {solve(x[2], y[2]) + Double3{0, 0, -1}, per_x * -w[2], per_y * -w[2]};
    pinhole = w[3] == 0 && x[3] == 0 && y[3] == 0;

    clip_planes[0] = {{z[0], z[1], w[2] + z[2]}, w[3] + z[3]};
    clip_planes[1] = {{-z[0], -z[1], w[2] - z[2]}, w[3] - z[3]};
    oblique = z[0] != 0 || z[1] != 0;
    near = w[2] == 0 ? -kInfinity : w[3] / w[2] + 1e-9;  // Just in front of the eye.
    far = kInfinity;
    for (const Plane& plane : clip_planes) {
      if (oblique) break;
      if (plane.normal.z < 0) near = std::max(near, plane.offset / plane.normal.z);
      if (plane.normal.z > 0) far = std::min(far, plane.offset / plane.normal.z);
    }
  }

  // For rays in a box's coordinates, pass box_from_world * world_from_camera.
  STATECAST_INLINE RayGrid rays_in(const Affine& space_from_camera) const {
    const auto turn = [&](Double3 v) { return narrow(space_from_camera.vector(v)); };
    return {0.5f * width,
            0.5f * height,
            {narrow(space_from_camera.point(origin.base)), turn(origin.per_x), turn(origin.per_y)},
            {turn(direction.base), turn(direction.per_x), turn(direction.per_y)}};
  }

  // The point, in the camera's space, that a pixel position sees at a depth.
  STATECAST_INLINE Double3 unproject(double x, double y, double depth) const {
    x -= 0.5 * width, y -= 0.5 * height;
    return origin.base + origin.per_x * x + origin.per_y * y +
           (direction.base + direction.per_x * x + direction.per_y * y) * depth;
  }
};

}  // namespace statecast
