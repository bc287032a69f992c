// What a look knows by category, and what a shot says of each part that was dressed from it.
// statecast_neural/kit/model.py describes the arrays.
#pragma once

#include <cstdint>
#include <span>

#include "marcher/matrix.h"

namespace statecast {

inline constexpr int kHaloSide = 64;
inline constexpr int kLightTerms = 10;
inline constexpr int kMottleScale = 13;

// A square picture whose opposite edges meet, then its halvings down to one texel. Each line ends
// with its first texel again.
struct Covering {
  int side, levels;  // With no levels, it is none.
  int first;         // In the kit's texels.
  float period;      // Metres
  Float3 mottled;
};

struct Kit {
  std::span<uint8_t> texels;  // (count, 8)
  Covering clouds{};          // With none, the look's learned lighting and sky apply.
  std::span<uint8_t> halos;   // (count, kHaloSide, kHaloSide), and four spare bytes.
  size_t halo_count = 0;
  Float3 weights[kLightTerms];

  constexpr bool outdoors() const { return clouds.levels > 0; }
};

// These three are the rows that statecast_neural/look/kit.py packs.
struct Finish {
  Float3 paint;
  float roughness;  // Of a clear coat; 0 is none.
  float covering;   // -1 is none.
  float is_piece;   // Its field's last two channels are paint and openness.
  float owner;      // The row of the scene's boxes that it stands for.
};

struct HaloPose {
  float picture, owner;
};

struct Weather {
  Float3 zenith, horizon, glow, cloud, land;
};

struct Halo {
  Matrix box_from_stage;
  int picture, owner;
};

}  // namespace statecast
