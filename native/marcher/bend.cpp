// The stage's skinned meshes: which parts make up each, and which of them are worth bending.

#include "marcher/staging.h"
#include "shared/pool.h"

namespace statecast {

// A mesh is a run of one entity's parts that has each of its skin's joints once.
void Staging::find_figures(const ShotArrays& shot) {
  figure_count_ = 0;
  for (size_t first = 0; first < shot.count; ++first) {
    const Skin* skin = shot.skin_of(first);
    if (!skin || !skin->bends || first + skin->pieces.size() > shot.count) continue;
    if (figure_count_ == figures_.size()) figures_.emplace_back();
    Figure& figure = figures_[figure_count_];
    figure.skin = skin, figure.size = 0;
    figure.rows.assign(skin->pieces.size(), -1);
    size_t row = first;
    for (; row < first + skin->pieces.size(); ++row) {
      const bool belongs = shot.skin_of(row) == skin && shot.ids[row] == shot.ids[first];
      const float* pose = shot.world_from_box + 12 * row;
      if (!belongs || figure.rows[shot.joint[row]] >= 0 || !all_finite(pose, 12)) break;
      figure.rows[shot.joint[row]] = int(row);
      if (!parts[row].mesh.nodes) continue;
      const Affine box = stage_from_box(pose);
      const double radius = length(box.axes[0]) + length(box.axes[1]) + length(box.axes[2]);
      figure.size = std::max(figure.size, radius / (length(box.origin) + radius));
    }
    const bool whole = row == first + skin->pieces.size();
    figure_count_ += whole && figure.size > 0;
    first = std::max(first + 1, row) - 1;
  }
}

void Staging::bend_figures(const ShotArrays& shot) {
  find_figures(shot);
  const std::span<Figure> all(figures_.data(), figure_count_);
  std::ranges::stable_sort(all, std::greater{}, &Figure::size);
  size_t count = 0;
  for (size_t triangles = 0; count < all.size() && triangles < kMostBentTriangles; ++count) {
    triangles += all[count].skin->triangle_count;
  }
  parallel_for(count, [&](size_t index) { bend(shot, all[index]); });
}

void Staging::bend(const ShotArrays& shot, Figure& figure) {
  const Skin& skin = *figure.skin;
  const auto pose = [&](size_t joint) { return shot.world_from_box + 12 * figure.rows[joint]; };
  figure.joints.resize(skin.pieces.size()), figure.pieces.resize(skin.pieces.size());
  for (size_t joint = 0; joint < skin.pieces.size(); ++joint) {
    figure.joints[joint] = Matrix(stage_from_box(pose(joint)) * skin.box_from_mesh[joint]);
  }
  pose_vertices(skin, figure.joints, figure.blended, figure.points);

  for (size_t joint = 0; joint < skin.pieces.size(); ++joint) {
    Part& part = parts[figure.rows[joint]];
    if (!part.mesh.nodes) continue;
    BentPiece& bent = figure.pieces[joint];
    bent.rest = &skin.pieces[joint], bent.stage_from_mesh = figure.blended;
    bent.refit(figure.points, part.local_from_stage);
    const Double3 low = widen(bent.nodes[0].low), high = widen(bent.nodes[0].high);
    if (!std::isfinite(length(high - low))) continue;

    const auto [x, y, z] = (inverse(skin.box_from_mesh[joint]) * bent.rest->box_from_piece).axes;
    const auto [sx, sy, sz] = part.grid_scale;
    bent.mesh_from_grid = narrow({sx / x.x, sy / y.y, sz / z.z});
    part.bent = &bent, part.mesh.nodes = bent.nodes.data(),
    part.mesh.triangles = bent.corners.data();
    part.half =
        narrow({std::max(-low.x, high.x), std::max(-low.y, high.y), std::max(-low.z, high.z)});
    Affine piece_from_bounds = Affine::scaling((high - low) * 0.5 + Double3{1e-3, 1e-3, 1e-3});
    piece_from_bounds.origin = (high + low) * 0.5;
    world_from_bounds_[figure.rows[joint]] =
        Matrix(Affine::from_rows(pose(joint)) * bent.rest->box_from_piece * piece_from_bounds);
  }
}

}  // namespace statecast
