#pragma once

#include <cstddef>
#include <cstdint>

#include "shared/geometry.h"

namespace statecast {

// Gives each of `count` pixels the colour of its key; key 0 is black. With `normals` (count, 3), a
// surface is darker the further it turns from `light`, a unit vector. `rgb` is (count, 3).
void paint(const uint32_t* keys, const float* normals, Float3 light, size_t count, uint8_t* rgb);

}  // namespace statecast
