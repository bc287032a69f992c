#include "statecast/rig.h"

#include <algorithm>
#include <utility>

#include "statecast/protobuf.h"

namespace statecast::unreal {
namespace {

constexpr size_t kMostJoints = 4096, kMostInfluences = 8;

bool is_whole(const Rig& rig) {
  const size_t width = rig.influences_a_vertex, count = rig.vertices.size();
  return width >= 1 && width <= kMostInfluences && rig.influences.size() == width * count &&
         !rig.triangles.empty() && rig.triangles.size() % 3 == 0 &&
         *std::max_element(rig.triangles.begin(), rig.triangles.end()) < count &&
         std::all_of(
             rig.influences.begin(), rig.influences.end(),
             [&](const Rig::Influence& each) { return each.bone < rig.bones.size(); });
}

wire::SkinSurface surface(const Rig& rig) {
  wire::Floats vertices, weights;
  wire::Handles joints;
  for (const Vector& vertex : rig.vertices) {
    for (float each : to_point(vertex)) vertices.push_back(each);
  }
  for (const Rig::Influence& each : rig.influences) {
    joints.push_back(each.bone);
    weights.push_back(each.weight);
  }
  return {wire::packed(vertices),      {},
          wire::packed(rig.triangles), rig.influences_a_vertex,
          wire::packed(joints),        wire::packed(weights)};
}

}  // namespace

std::vector<Piece> add_rig(Scene& scene, const wire::Kind& whole, const Rig& rig) {
  if (!is_whole(rig)) return {};
  std::map<uint32_t, std::vector<Vector>> moved;  // By bone, in its coordinates.
  for (size_t i = 0; i < rig.influences.size(); ++i) {
    const auto [bone, weight] = rig.influences[i];
    const Vector& vertex = rig.vertices[i / rig.influences_a_vertex];
    if (weight > 0) moved[bone].push_back(transformed(vertex, rig.bones[bone].bone_from_mesh));
  }
  std::vector<Piece> pieces;
  wire::Handles kinds(rig.bones.size());
  std::vector<Pose> at_rest(rig.bones.size());
  for (const auto& [index, points] : moved) {
    const Rig::Bone& bone = rig.bones[index];
    const Bounds bounds = Bounds::around(points);
    at_rest[index] = to_pose(bone.mesh_from_bone, bounds);
    wire::Kind kind = whole;
    kind.key = to_key(whole.key + "\n" + bone.name);
    kind.label += " " + bone.name;
    if (index == moved.rbegin()->first && rig.bones.size() <= kMostJoints) {
      kinds[index] = scene.next_kind();
      kind.skin = wire::Skin{kinds, wire::packed(at_rest), {surface(rig)}, false};
    }
    kinds[index] = scene.add_kind(std::move(kind));
    pieces.push_back({bounds, kinds[index], index + 1});
  }
  return pieces;
}

}  // namespace statecast::unreal
