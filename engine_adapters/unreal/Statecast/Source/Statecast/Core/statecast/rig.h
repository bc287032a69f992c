// A skeletal mesh in Unreal's conventions, as a box for each bone and the skin that they bend.
#pragma once

#include "statecast/unreal.h"

namespace statecast::unreal {

struct Rig {
  struct Bone {
    std::string name;
    Matrix mesh_from_bone{}, bone_from_mesh{};  // At rest.
  };
  struct Influence {
    uint32_t bone = 0;
    float weight = 0;  // On any scale. 0 is no influence.
  };

  std::vector<Bone> bones;
  std::vector<Vector> vertices;
  wire::Handles triangles;
  uint32_t influences_a_vertex = 0;  // From 1 to 8.
  std::vector<Influence> influences;
};

// One box of a mesh.
struct Piece {
  Bounds bounds;  // In its bone's coordinates, if it has one.
  uint32_t kind = 0;
  uint32_t bone = 0;  // From 1; 0 is none.
};

// Adds a kind like `whole` for each bone that moves a vertex. An entity that has these pieces as
// parts, in this order, gets the skin. There are none if the rig's arrays do not agree.
std::vector<Piece> add_rig(Scene& scene, const wire::Kind& whole, const Rig& rig);

}  // namespace statecast::unreal
