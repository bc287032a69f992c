// Vectors and affine maps for set-up work. Set-up is in double precision and relative to the
// camera, so that kernels can be in single precision however far from the origin a scene lies.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "shared/anywhere.h"

namespace statecast {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct Float3 {
  float x, y, z;
};

struct Double3 {
  double x, y, z;
};

STATECAST_INLINE Double3 operator+(Double3 a, Double3 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
STATECAST_INLINE Double3 operator-(Double3 a, Double3 b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
STATECAST_INLINE Double3 operator*(Double3 a, double s) { return {a.x * s, a.y * s, a.z * s}; }
STATECAST_INLINE double dot(Double3 a, Double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
STATECAST_INLINE double length(Double3 a) { return std::sqrt(dot(a, a)); }
STATECAST_INLINE Double3 normalized(Double3 a) { return a * (1 / length(a)); }
STATECAST_INLINE Double3 cross(Double3 a, Double3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
STATECAST_INLINE Float3 narrow(Double3 a) { return {float(a.x), float(a.y), float(a.z)}; }
STATECAST_INLINE Double3 widen(Float3 a) { return {a.x, a.y, a.z}; }

// The columns of a 3x4 matrix. For a box they are its half-axes and its centre.
struct Affine {
  Double3 axes[3];
  Double3 origin;

  // From twelve numbers, row by row.
  template <class Number>
  static STATECAST_INLINE Affine from_rows(const Number* m) {
    return {{{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}}, {m[3], m[7], m[11]}};
  }

  static STATECAST_INLINE Affine scaling(Double3 s) {
    return {{{s.x, 0, 0}, {0, s.y, 0}, {0, 0, s.z}}, {}};
  }

  STATECAST_INLINE Double3 vector(Double3 v) const {
    return axes[0] * v.x + axes[1] * v.y + axes[2] * v.z;
  }
  STATECAST_INLINE Double3 point(Double3 p) const { return vector(p) + origin; }
  // On an inverse, this carries a normal forwards.
  STATECAST_INLINE Double3 transposed(Double3 v) const {
    return {dot(axes[0], v), dot(axes[1], v), dot(axes[2], v)};
  }
};

STATECAST_INLINE Affine operator*(const Affine& a, const Affine& b) {
  return {{a.vector(b.axes[0]), a.vector(b.axes[1]), a.vector(b.axes[2])}, a.point(b.origin)};
}

STATECAST_INLINE Affine inverse(const Affine& m) {
  const auto& [a, b, c] = m.axes;
  const double scale = 1 / dot(a, cross(b, c));
  const Double3 x = cross(b, c) * scale, y = cross(c, a) * scale, z = cross(a, b) * scale;
  return {{{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}},
          {-dot(x, m.origin), -dot(y, m.origin), -dot(z, m.origin)}};
}

// The faces of a box, and whether its axes lie too nearly in one plane to tell them apart.
struct BoxFaces {
  static constexpr double kLeastShear = 1e-4;      // Of the volume that the axes span if square.
  static constexpr double kLeastThickness = 1e-7;  // Of the largest face's side.

  Double3 normals[3];  // Of the faces across each axis, as long as a quarter of their area.
  int largest;
  double largest_area;
  bool flat;

  STATECAST_INLINE explicit BoxFaces(const Affine& box) {
    const auto& [a, b, c] = box.axes;
    normals[0] = cross(b, c), normals[1] = cross(c, a), normals[2] = cross(a, b);
    // With no branch or index that depends on the box, a loop over boxes vectorises.
    const double x = dot(normals[0], normals[0]), y = dot(normals[1], normals[1]);
    const double z = dot(normals[2], normals[2]), so_far = y > x ? y : x;
    const double most = z > so_far ? z : so_far;
    largest = z > so_far ? 2 : y > x;
    largest_area = std::sqrt(most);
    const double volume = dot(a, normals[0]), square = volume * volume;
    flat = (square <= kLeastShear * kLeastShear * dot(a, a) * dot(b, b) * dot(c, c)) |
           (square <= kLeastThickness * kLeastThickness * most * largest_area);
  }
};

// The inverse of a box's transform. A flat box is first given a hair's thickness. A line or a point
// has no inverse, and nothing to see.
STATECAST_ANYWHERE inline std::optional<Affine> invert_box(Affine box) {
  const BoxFaces faces(box);
  if (!(faces.largest_area > 0)) return std::nullopt;
  if (faces.flat) {
    const Double3 normal = faces.normals[faces.largest] * (1 / faces.largest_area);
    Double3& thin = box.axes[faces.largest];
    const double hair = std::max(BoxFaces::kLeastThickness * std::sqrt(faces.largest_area),
                                 BoxFaces::kLeastShear * length(thin));
    thin = thin + normal * std::copysign(hair, dot(thin, normal));
  }
  return inverse(box);
}

STATECAST_ANYWHERE inline bool all_finite(const float* values, int count) {
  int finite = 1;  // As a bool, it would keep the loop from vectorising.
  for (int i = 0; i < count; ++i) finite &= std::abs(values[i]) < kInfinity;
  return finite;
}

}  // namespace statecast
