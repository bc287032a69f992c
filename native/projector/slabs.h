// A box as the space between pairs of parallel planes.
//
// The planes have unit normals and lie in the camera's space, where the usual test would carry the
// ray into the box's. So a flat box needs no inverse, and faces that share a plane give the same
// depth whatever the sizes of their boxes, which the tie rule depends on.
#pragma once

#include "shared/view.h"

namespace statecast {

// A `PixelAffine` along one direction.
struct Ramp {
  float base, per_x, per_y;
};

// A slab as a view's rays meet it. The ray's origin has already been taken from `low` and `high`,
// except for `shift`, the part of it that varies over the frame.
struct Slab {
  Ramp slope, shift;
  float low, high;
  Float3 world_normal;

  // For a pinhole camera.
  STATECAST_INLINE bool holds_eye() const { return (low < 0) & (0 < high); }
};

// The thinnest slab across `direction` that holds the box. It has no branch, so that a loop over
// boxes vectorises.
STATECAST_INLINE Slab slab_across(Double3 direction, const Affine& box, const View& view) {
  const Double3 n = normalized(direction), along = box.transposed(n);
  const auto &o = view.origin, &d = view.direction;
  const double middle = dot(n, box.origin), start = dot(n, o.base);
  const double reach = std::abs(along.x) + std::abs(along.y) + std::abs(along.z);
  return {{float(dot(n, d.base)), float(dot(n, d.per_x)), float(dot(n, d.per_y))},
          {0, float(dot(n, o.per_x)), float(dot(n, o.per_y))},
          float(middle - reach - start),
          float(middle + reach - start),
          narrow(normalized(view.camera_from_world.transposed(n)))};
}

// Writes up to four slabs, and returns how many: none for a line or a point.
STATECAST_INLINE int slabs_of(const Affine& box, const View& view, Slab* slabs) {
  const BoxFaces faces(box);
  if (!(faces.largest_area > 0)) return 0;
  int count = 0;
  const auto add = [&](Double3 direction) {
    if (dot(direction, direction) > 0) slabs[count++] = slab_across(direction, box, view);
  };
  if (faces.flat) {
    // Its plane, and a slab along each axis in that plane: a parallelogram or a hexagon.
    const Double3 normal = faces.normals[faces.largest];
    add(normal);
    for (const Double3& axis : box.axes) add(cross(normal, axis));
  } else {
    for (const Double3& normal : faces.normals) add(normal);
  }
  return count;
}

}  // namespace statecast
