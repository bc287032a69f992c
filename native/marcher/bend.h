// Carries a point on a posed piece of a skin (skin.h) back to rest.
#pragma once

#include <array>
#include <span>

#include "marcher/matrix.h"
#include "shared/bvh.h"

namespace statecast {

struct Bend {
  const Triangle *posed, *at_rest;
  const std::array<uint32_t, 3>* vertices;  // Each triangle's, among the skin's.
  std::span<const Matrix> stage_from_mesh;  // For each of the skin's vertices.
  Float3 mesh_from_grid;  // Scales a normal in its field's axes to one in the mesh's.

  struct Unbent {
    Float3 point;  // In the piece's coordinates.
    float normal_to_stage[9];
  };
  STATECAST_ANYWHERE Unbent unbend(int triangle, Float3 local) const;
};

// How much of b and of c there is in a point of a triangle. Rounding may not take it outside.
STATECAST_INLINE std::array<double, 2> place_in(const Triangle& triangle, Float3 point) {
  const Double3 a = widen(triangle.a), ab = widen(triangle.b) - a, ac = widen(triangle.c) - a;
  const Double3 area = cross(ab, ac), offset = widen(point) - a;
  const double scale = 1 / std::max(dot(area, area), 1e-60);
  const double u = std::clamp(dot(cross(offset, ac), area) * scale, 0.0, 1.0);
  return {u, std::max(0.0, std::min(dot(cross(ab, offset), area) * scale, 1 - u))};
}

STATECAST_ANYWHERE inline Bend::Unbent Bend::unbend(int triangle, Float3 local) const {
  const auto [u, v] = place_in(posed[triangle], local);
  const auto& [a, b, c] = at_rest[triangle];
  const auto& [i, j, k] = vertices[triangle];
  Matrix blended{};
  blended.add(stage_from_mesh[i], float(1 - u - v));
  blended.add(stage_from_mesh[j], float(u)), blended.add(stage_from_mesh[k], float(v));

  // The cofactors carry normals. Their size is of no account, but must stay in a float's range.
  const auto [x, y, z] = Affine::from_rows(blended.rows[0]).axes;
  const Double3 columns[3] = {cross(y, z) * mesh_from_grid.x, cross(z, x) * mesh_from_grid.y,
                              cross(x, y) * mesh_from_grid.z};
  const double size = std::copysign(1 / std::max(length(columns[0]), 1e-30), dot(x, columns[0]));
  Unbent found{narrow(widen(a) * (1 - u - v) + widen(b) * u + widen(c) * v), {}};
  for (int n = 0; n < 3; ++n) {
    const Float3 column = narrow(columns[n] * size);
    float* to = found.normal_to_stage + n;
    to[0] = column.x, to[3] = column.y, to[6] = column.z;
  }
  return found;
}

}  // namespace statecast
