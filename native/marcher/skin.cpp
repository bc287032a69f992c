#include "marcher/skin.h"

namespace statecast {
namespace {

void cover(BvhNode& node, Float3 low, Float3 high) {
  Float3 &a = node.low, &b = node.high;
  a = {std::min(a.x, low.x), std::min(a.y, low.y), std::min(a.z, low.z)};
  b = {std::max(b.x, high.x), std::max(b.y, high.y), std::max(b.z, high.z)};
}

}  // namespace

void pose_vertices(const Skin& skin, std::span<const Matrix> stage_from_mesh,
                   std::vector<Matrix>& blended, std::vector<Float3>& points) {
  blended.resize(skin.vertices.size()), points.resize(skin.vertices.size());
  for (size_t vertex = 0, at = 0; vertex < points.size(); ++vertex) {
    Matrix sum{};
    for (int k = 0; k < skin.width; ++k, ++at) {
      sum.add(stage_from_mesh[skin.joints[at]], skin.weights[at]);
    }
    blended[vertex] = sum, points[vertex] = sum.point(skin.vertices[vertex]);
  }
}

void BentPiece::refit(std::span<const Float3> points, const Matrix& local_from_stage) {
  corners.resize(rest->triangles.size());
  for (size_t i = 0; i < corners.size(); ++i) {
    const auto corner = [&](int k) {
      return local_from_stage.point(points[rest->triangles[i][k]]);
    };
    corners[i] = {corner(0), corner(1), corner(2)};
  }
  posed = corners.data(), at_rest = rest->corners.data(), vertices = rest->triangles.data();
  nodes = rest->nodes;
  for (size_t index = nodes.size(); index--;) {  // Children come after their parent.
    BvhNode& node = nodes[index];
    node.low = {kInfinity, kInfinity, kInfinity}, node.high = {-kInfinity, -kInfinity, -kInfinity};
    if (node.count == 0) {
      for (const BvhNode& child : std::span(nodes).subspan(node.first, 2)) {
        cover(node, child.low, child.high);
      }
      continue;
    }
    for (const auto& [a, b, c] : std::span(corners).subspan(node.first, node.count)) {
      cover(node, a, a), cover(node, b, b), cover(node, c, c);
    }
  }
}

}  // namespace statecast
