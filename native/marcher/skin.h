// Linear blend skinning for the marcher. statecast/scene/skin.py cuts a skin into a piece for each
// joint. A piece's hierarchy is built once, at rest, and refitted to each pose. A hit is carried
// back to rest by its place in its triangle, and the piece's field is read there.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "marcher/bend.h"
#include "shared/bvh.h"

namespace statecast {

// It never changes.
struct Skin {
  struct Piece {
    std::vector<BvhNode> nodes;  // Empty if the joint has no triangles of its own.
    std::vector<Triangle> corners;
    std::vector<std::array<uint32_t, 3>> triangles;  // The same, as the skin's vertices.
    Affine box_from_piece;
    bool one_sided;
  };

  std::vector<Affine> box_from_mesh;  // For each joint, as are the pieces.
  std::vector<Piece> pieces;
  std::vector<Float3> vertices;
  int width;  // Joints and weights for each vertex.
  std::vector<uint32_t> joints;
  std::vector<float> weights;
  size_t triangle_count = 0;
  bool bends = false;  // Whether any piece has a vertex that follows another joint.
};

// One piece in one pose. It keeps its buffers from one shot to the next.
struct BentPiece : Bend {
  const Skin::Piece* rest;
  std::vector<BvhNode> nodes;
  std::vector<Triangle> corners;

  // The points are the skin's posed vertices. The piece ends up in `local` coordinates.
  void refit(std::span<const Float3> points, const Matrix& local_from_stage);
};

// Every vertex's blended matrix, and where that puts it.
void pose_vertices(const Skin& skin, std::span<const Matrix> stage_from_mesh,
                   std::vector<Matrix>& blended, std::vector<Float3>& points);

}  // namespace statecast
