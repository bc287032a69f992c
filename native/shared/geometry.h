// Vectors and affine maps for set-up work. Set-up is in double precision and relative to the
// camera, so that kernels can be in single precision however far from the origin a scene lies.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace statecast {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct Float3 {
  float x, y, z;
};

struct Double3 {
  double x, y, z;
};

inline Double3 operator+(Double3 a, Double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Double3 operator-(Double3 a, Double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Double3 operator*(Double3 a, double s) { return {a.x * s, a.y * s, a.z * s}; }
inline double dot(Double3 a, Double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double length(Double3 a) { return std::sqrt(dot(a, a)); }
inline Double3 normalized(Double3 a) { return a * (1 / length(a)); }
inline Double3 cross(Double3 a, Double3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline Float3 narrow(Double3 a) { return {float(a.x), float(a.y), float(a.z)}; }
inline Double3 widen(Float3 a) { return {a.x, a.y, a.z}; }

// The columns of a 3x4 matrix. For a box they are its half-axes and its centre.
struct Affine {
  Double3 axes[3];
  Double3 origin;

  // From twelve numbers, row by row.
  template <class Number>
  static Affine from_rows(const Number* m) {
    return {{{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}}, {m[3], m[7], m[11]}};
  }

  static Affine scaling(Double3 s) { return {{{s.x, 0, 0}, {0, s.y, 0}, {0, 0, s.z}}, {}}; }

  Double3 vector(Double3 v) const { return axes[0] * v.x + axes[1] * v.y + axes[2] * v.z; }
  Double3 point(Double3 p) const { return vector(p) + origin; }
  // On an inverse, this carries a normal forwards.
  Double3 transposed(Double3 v) const {
    return {dot(axes[0], v), dot(axes[1], v), dot(axes[2], v)};
  }
};

inline Affine operator*(const Affine& a, const Affine& b) {
  return {{a.vector(b.axes[0]), a.vector(b.axes[1]), a.vector(b.axes[2])}, a.point(b.origin)};
}

inline Affine inverse(const Affine& m) {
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
  int largest = 0;
  double largest_area;
  bool flat;

  explicit BoxFaces(const Affine& box) {
    const auto& [a, b, c] = box.axes;
    normals[0] = cross(b, c), normals[1] = cross(c, a), normals[2] = cross(a, b);
    double squares[3];
    for (int i = 0; i < 3; ++i) {
      squares[i] = dot(normals[i], normals[i]);
      if (squares[i] > squares[largest]) largest = i;
    }
    largest_area = std::sqrt(squares[largest]);
    const double volume = dot(a, normals[0]), square = volume * volume;
    flat = square <= kLeastShear * kLeastShear * dot(a, a) * dot(b, b) * dot(c, c) ||
           square <= kLeastThickness * kLeastThickness * squares[largest] * largest_area;
  }
};

// The inverse of a box's transform. A flat box is first given a hair's thickness. A line or a point
// has no inverse, and nothing to see.
inline std::optional<Affine> invert_box(Affine box) {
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

inline bool all_finite(const float* values, int count) {
  bool finite = true;
  for (int i = 0; i < count; ++i) finite &= std::isfinite(values[i]);
  return finite;
}

}  // namespace statecast
