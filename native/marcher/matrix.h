// An affine map in single precision, row by row, as kernels read it.
#pragma once

#include "shared/geometry.h"

namespace statecast {

struct Matrix {
  float rows[3][4];

  Matrix() = default;
  explicit Matrix(const Affine& m) {
    for (int k = 0; k < 4; ++k) {
      const Float3 column = narrow(k < 3 ? m.axes[k] : m.origin);
      rows[0][k] = column.x, rows[1][k] = column.y, rows[2][k] = column.z;
    }
  }

  Float3 point(Float3 p) const {
    const auto row = [&](const float* r) { return r[0] * p.x + r[1] * p.y + r[2] * p.z + r[3]; };
    return {row(rows[0]), row(rows[1]), row(rows[2])};
  }

  STATECAST_INLINE void add(const Matrix& other, float weight) {
    for (int r = 0; r < 3; ++r) {
      for (int k = 0; k < 4; ++k) rows[r][k] += other.rows[r][k] * weight;
    }
  }
};

}  // namespace statecast
