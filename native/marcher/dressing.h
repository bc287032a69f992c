// Smooth normals for the proxies that a kit has covered. For kernel files only.
#pragma once

#include "marcher/march.h"

STATECAST_KERNELS_BEGIN

// A proxy's normals, blended across each triangle, at points in its box's coordinates.
STATECAST_ANYWHERE inline F3 smooth_normal(const Part& part, I triangles, Mask active, F3 points) {
  F3 normals{};
  for (unsigned left = bitmask(active); left; left &= left - 1) {
    const int lane = lowest_bit(left);
    const Triangle &corners = part.mesh.triangles[triangles[lane]],
                   &at = part.normals[triangles[lane]];
    const Double3 p{points.x[lane], points.y[lane], points.z[lane]};
    const Double3 a = widen(corners.a) - p, b = widen(corners.b) - p, c = widen(corners.c) - p;
    const Double3 area = cross(b - a, c - a);
    const Double3 sum = widen(at.a) * dot(cross(b, c), area) +
                        widen(at.b) * dot(cross(c, a), area) + widen(at.c) * dot(cross(a, b), area);
    const Float3 normal = narrow(sum * (1 / (dot(area, area) + 1e-300)));
    normals.x[lane] = normal.x, normals.y[lane] = normal.y, normals.z[lane] = normal.z;
  }
  return normals;
}

STATECAST_KERNELS_END
