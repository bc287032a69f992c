// A level of boxes, its camera and a ray caster for it, all in Unreal's conventions.
#pragma once

#include <cmath>

#include "statecast/client.h"
#include "statecast/unreal.h"

namespace sc = statecast;
namespace ue = statecast::unreal;

constexpr double kDegree = 3.14159265358979323846 / 180;

// Pitch raises the nose, yaw turns it right, and roll lowers the right wing.
inline std::array<double, 4> rotator(double pitch, double yaw, double roll) {
  const double sp = sin(pitch * kDegree / 2), sy = sin(yaw * kDegree / 2),
               sr = sin(roll * kDegree / 2);
  const double cp = cos(pitch * kDegree / 2), cy = cos(yaw * kDegree / 2),
               cr = cos(roll * kDegree / 2);
  return {cr * sp * sy - sr * cp * cy, -cr * sp * cy - sr * cp * sy, cr * cp * sy - sr * sp * cy,
          cr * cp * cy + sr * sp * sy};
}

// `fov` is horizontal. Below zero, it is the width of an orthographic view.
inline ue::Lens lens_at(const ue::Transform& pose, double fov, uint32_t width, uint32_t height) {
  ue::Lens lens{width, height, pose.translation};
  const ue::Matrix axes = ue::to_matrix(pose);
  for (int i = 0; i < 3; ++i) lens.view_rotation[i] = {axes[1][i], axes[2][i], axes[0][i], 0};
  const double x = fov > 0 ? 1 / tan(fov * kDegree / 2) : -2 / fov,
               y = x * width / std::max(height, 1u);
  lens.projection = {{{x, 0, 0, 0}, {0, y, 0, 0}, {0, 0, 0, 1}, {0, 0, 10, 0}}};
  if (fov < 0) lens.projection[2] = {0, 0, -1e-5, 0}, lens.projection[3] = {0, 0, 1, 1};
  return lens;
}

struct Actor {
  ue::Transform transform;
  ue::Bounds bounds;
  uint32_t entity = 0, part = 0;
};

struct Level : sc::Studio {
  std::vector<Actor> actors;
  sc::wire::Input held;

  std::string hold(const sc::wire::Input& input) override { return held = input, ""; }
  std::string include(const sc::wire::Names& scenes) override { return "no " + scenes.at(0); }

  std::string photograph(sc::wire::Capture& capture, sc::Photograph& result) override {
    const ue::Lens lens = ue::to_lens(*capture.camera);
    result.depth.assign(size_t{lens.width} * lens.height, 1e9f);
    result.rgb.assign(3 * result.depth.size(), '\x90');
    for (const Actor& actor : actors) {
      const auto& only = capture.parts;
      if (capture.isolate && !std::count(only.begin(), only.end(), actor.part)) continue;
      ue::Matrix axes = ue::to_matrix(actor.transform);
      if (!capture.staged_from_world.empty())
        axes = times(axes, ue::to_matrix(capture.staged_from_world));
      draw(actor, axes, lens, result);
    }
    ue::to_depth(lens, result.depth);
    return "";
  }

  static ue::Matrix times(const ue::Matrix& a, const ue::Matrix& b) {
    ue::Matrix product{};
    for (int i = 0; i < 64; ++i)
      product[i / 16][i / 4 % 4] += a[i / 16][i % 4] * b[i % 4][i / 4 % 4];
    return product;
  }

  static void draw(const Actor& actor, ue::Matrix axes, const ue::Lens& lens,
                   sc::Photograph& result) {
    axes[3] = {axes[3][0] - lens.origin.x, axes[3][1] - lens.origin.y, axes[3][2] - lens.origin.z,
               1};
    const ue::Matrix seen = times(axes, lens.view_rotation), &p = lens.projection;
    const auto &c = actor.bounds.centre, &e = actor.bounds.extent;
    const double centre[] = {c.x, c.y, c.z}, extent[] = {e.x, e.y, e.z};
    for (size_t pixel = 0; pixel < result.depth.size(); ++pixel) {
      const double x = ((pixel % lens.width + 0.5) * 2 / lens.width - 1) / p[0][0];
      const double y = (1 - (pixel / lens.width + 0.5) * 2 / lens.height) / p[1][1];
      const double flat = p[3][3], deep = p[2][3], *at = seen[3].data();
      double enter = 0, leave = result.depth[pixel];
      int face = -1;
      for (int i = 0; i < 3; ++i) {
        const double* a = seen[i].data();
        const double from = a[0] * (x * flat - at[0]) + a[1] * (y * flat - at[1]) - a[2] * at[2];
        const double speed = (a[0] * x + a[1] * y) * deep + a[2] + 1e-30;
        const double middle = (centre[i] - from) / speed, half = extent[i] / fabs(speed);
        if (middle - half > enter) enter = middle - half, face = i;
        leave = fmin(leave, middle + half);
      }
      if (face < 0 || enter > leave) continue;
      result.depth[pixel] = static_cast<float>(enter);
      for (uint32_t i = 0; i < 3; ++i) {
        result.rgb[3 * pixel + i] =
            char((actor.part >> i & 1 ? 170 : 40) + 50 * fabs(axes[face][2]));
      }
    }
  }
};
