// A box as the space between pairs of parallel planes.
//
// The planes have unit normals and lie in the camera's space, where the usual test would carry the
// ray into the box's. So a flat box needs no inverse, and faces that share a plane give the same
// depth whatever the sizes of their boxes, which the tie rule depends on.
#pragma once

#include "shared/geometry.h"

namespace statecast {

// The points p with low <= dot(normal, p) <= high.
struct Slab {
  Double3 normal;
  double low, high;
};

struct Slabs {
  Slab slabs[4];
  int count = 0;  // Zero for a line or a point.

  explicit Slabs(const Affine& box) {
    const BoxFaces faces(box);
    if (!(faces.largest_area > 0)) return;
    if (!faces.flat) {
      for (const Double3& normal : faces.normals) add(box, normal);
      return;
    }
    // Its plane, and a slab along each axis in that plane: a parallelogram or a hexagon.
    const Double3 normal = faces.normals[faces.largest];
    add(box, normal);
    for (const Double3& axis : box.axes) add(box, cross(normal, axis));
  }

  const Slab* begin() const { return slabs; }
  const Slab* end() const { return slabs + count; }

  bool hold_origin() const {
    return std::all_of(begin(), end(), [](const Slab& s) { return s.low <= 0 && 0 <= s.high; });
  }

 private:
  // The thinnest slab across `direction` that holds the box.
  void add(const Affine& box, Double3 direction) {
    const double size = length(direction);
    if (!(size > 0)) return;
    const Double3 normal = direction * (1 / size), along = box.transposed(normal);
    const double middle = dot(normal, box.origin);
    const double reach = std::abs(along.x) + std::abs(along.y) + std::abs(along.z);
    slabs[count++] = {normal, middle - reach, middle + reach};
  }
};

}  // namespace statecast
