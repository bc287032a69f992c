#include "marcher/upload.h"

namespace statecast {
namespace {

struct MeshSize {
  size_t nodes = 1, triangles = 0;

  explicit MeshSize(const Mesh& mesh) {
    for (size_t i = 0; i < nodes; ++i) {  // Children come after their parent.
      const BvhNode& node = mesh.nodes[i];
      size_t& size = node.count ? triangles : nodes;
      size = std::max(size, size_t(node.first) + (node.count ? node.count : 2));
    }
  }
};

TileLists upload_lists(DeviceArena& arena, TileLists lists) {
  size_t listed = 0, footprints = 0;
  for (const auto [start, size] : std::span(lists.ranges, lists.tile_count()))
    listed = std::max(listed, size_t(start) + size);
  for (const uint32_t entry : std::span(lists.listed, listed))
    footprints = std::max(footprints, size_t(entry) + 1);
  lists.ranges = arena.copy(lists.ranges, lists.tile_count());
  lists.listed = arena.copy(lists.listed, listed);
  lists.footprints = arena.copy(lists.footprints, footprints);
  return lists;
}

}  // namespace

const Tables* upload(DeviceArena& arena, const Tables& look) {
  Tables copy = look;
  const auto send = [&](auto&... tables) { ((tables = arena.copy(tables)), ...); };
  send(copy.bricks, copy.distances, copy.words, copy.materials, copy.decals, copy.sky,
       copy.places.values, copy.kit.texels, copy.kit.halos);
  return arena.copy(&copy, 1);
}

template <class Value, class Count>
const Value* StageUploader::keep(Device& device, const Value* values, const Count& count) {
  if (!values) return nullptr;
  if (!kept_.contains(values)) kept_.insert(earlier_.extract(values));
  if (!kept_.contains(values)) {
    const auto memory = std::make_shared<DeviceArena>(device);
    kept_.emplace(values, Copy{memory, memory->copy(values, count())});
  }
  return static_cast<const Value*>(kept_.at(values).values);
}

void StageUploader::upload_mesh(DeviceArena& arena, Part& part) {
  Device& device = arena.device();
  const Mesh mesh = part.mesh;
  const auto nodes = [&] { return MeshSize(mesh).nodes; };
  const auto triangles = [&] { return MeshSize(mesh).triangles; };
  part.normals = keep(device, part.normals, triangles);
  if (!part.bent) {
    part.mesh.nodes = keep(device, mesh.nodes, nodes);
    part.mesh.triangles = keep(device, mesh.triangles, triangles);
    return;
  }
  Bend bend = *part.bent;
  part.mesh.nodes = arena.copy(mesh.nodes, nodes());
  part.mesh.triangles = bend.posed = arena.copy(mesh.triangles, triangles());
  bend.at_rest = keep(device, bend.at_rest, triangles);
  bend.vertices = keep(device, bend.vertices, triangles);
  const auto [pose, is_new] = poses_.try_emplace(bend.stage_from_mesh.data());
  if (is_new) pose->second = arena.copy(bend.stage_from_mesh);
  bend.stage_from_mesh = pose->second;
  part.bent = arena.copy(&bend, 1);
}

Stage StageUploader::upload(DeviceArena& arena, const Stage& stage, const Tables* look) {
  earlier_ = std::move(kept_), kept_.clear(), poses_.clear();
  std::vector<Part> parts(stage.parts.begin(), stage.parts.end());
  for (Part& part : parts) {
    if (part.mesh.nodes) upload_mesh(arena, part);
  }
  earlier_.clear();
  Stage copy = stage;
  copy.look = look, copy.parts = arena.copy(parts);
  copy.lamps = arena.copy(stage.lamps), copy.decals = arena.copy(stage.decals);
  copy.halos = arena.copy(stage.halos);
  copy.bins = upload_lists(arena, stage.bins);
  if (stage.shadows) copy.sun_bins = upload_lists(arena, stage.sun_bins);
  if (stage.look->kit.outdoors()) copy.halo_bins = upload_lists(arena, stage.halo_bins);
  return copy;
}

}  // namespace statecast
