// A look, laid out for playing. It never changes. statecast_neural/look/model.py describes the
// arrays that it is made from.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "marcher/arena.h"
#include "marcher/bricks.h"
#include "marcher/kit.h"
#include "shared/geometry.h"
#include "shared/isa.h"

namespace statecast {

inline constexpr int kChannels = 8;
inline constexpr int kLatents = 4;
inline constexpr int kShaderInputs = 16, kShaderHidden = 24, kShaderOutputs = 13;
inline constexpr int kToneKnots = 33;
inline constexpr int kDecalSide = 24, kDecalKnots = 12;

// The eight vertices round a point, as rows of a field's materials. Those that have no material
// weigh nothing, and the rest add up to `total`. A row may be one past the last.
struct Corners {
  uint32_t rows[8];
  float weights[8];
  float total;
};

// Which of 32 vertices have material, and how many in the look do before them: a vertex's rank is
// its row.
struct Word {
  static constexpr uint32_t kNext = 1u << 31;  // In `before`: the next word's first vertex has.

  uint32_t bits, before;
};

// The vertices of a field, or of one of its coarser levels. Z runs fastest.
struct Grid {
  std::array<int, 3> shape{2, 2, 2};
  int first_word = 0;  // The look's own first is empty.

  size_t size() const { return size_t(shape[0]) * shape[1] * shape[2]; }

  // A point outside the grid, or a NaN, reads the grid's border.
  Corners corners(std::span<const Word> words, Float3 at) const {
    const auto split = [](float position, int side, float& fraction) {
      position = position > 0 ? std::min(position, float(side - 1)) : 0;
      const int below = std::min(int(position), side - 2);
      fraction = position - float(below);
      return uint32_t(below);
    };
    float x, y, z;
    const uint32_t ny = shape[1], nz = shape[2];
    const uint32_t first =
        (split(at.x, shape[0], x) * ny + split(at.y, ny, y)) * nz + split(at.z, nz, z);
    Corners found;
    found.total = 0;
#pragma GCC unroll 4
    for (int edge = 0; edge < 4; ++edge) {
      const uint32_t key = first + (edge >> 1) * ny * nz + (edge & 1) * nz, place = key & 31;
      const auto [bits, before] = words[first_word + (key >> 5)];
      const uint32_t low = bits >> place & 1;
      const uint32_t high = (bits >> 1 | (before & Word::kNext)) >> place & 1;
      const uint32_t row = (before & ~Word::kNext) + std::popcount(bits & ((1u << place) - 1));
      // The small addition lets a far corner count when the near ones have nothing.
      const float across = (edge >> 1 ? x : 1 - x) * (edge & 1 ? y : 1 - y) + 1e-6f;
      found.rows[2 * edge] = row;
      found.rows[2 * edge + 1] = row + low;
      found.weights[2 * edge] = across * (1 - z) * float(int(low));
      found.weights[2 * edge + 1] = across * z * float(int(high));
      found.total += found.weights[2 * edge] + found.weights[2 * edge + 1];
    }
    return found;
  }
};

struct Field {
  std::vector<Grid> levels;  // Each is at every other vertex of the one before.
  std::array<double, 3> extent;
  std::array<bool, 3> tiles;
  Affine box_from_bounds;  // Holds all that is marched.
  bool has_distances;      // Else a proxy gives the shape.
  Bricks bricks;
  uint32_t first_row, rows;  // Of its finest level. Those of all fields come before any other.
  std::array<float, kLatents> latent;
};

struct DecalPicture {
  float color[kDecalSide][kDecalSide][4];
  float fade[kDecalKnots], facing[kDecalKnots];
};

// Each matrix has its bias as its last column.
struct Lighting {
  struct {
    float sun, ambient, lamps, fog;
  } strengths;
  Float3 ambient;
  float hidden[kShaderHidden][kShaderInputs + 1];
  float output[kShaderOutputs][kShaderHidden + 1];
  float tone[kToneKnots];
  float grade[3][4];
  float edge_squarings[1];
};

struct Places {
  std::array<int, 3> shape;
  Double3 origin;
  float step;
  std::span<float> values;  // (X, Y, Z, kChannels). Empty if the look has none.
};

// What kernels read. All fields share each table, so the lanes of a packet need not share a field.
struct Tables {
  std::span<uint32_t> bricks;
  std::span<uint8_t> distances;  // And a spare brick.
  std::span<Word> words;
  std::span<uint8_t> materials;  // (rows, kChannels), and two spare rows.
  std::span<DecalPicture> decals;
  std::span<uint32_t> sky;  // Red is the lowest byte. Empty if the look has no sky.
  int sky_side = 0;
  Places places{};
  Kit kit;
  Lighting lighting;
};

struct Look : Tables {
  Arena arena;
  std::vector<Field> fields;
  std::vector<Covering> coverings;
};

}  // namespace statecast
