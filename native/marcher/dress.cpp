// The part of a stage that comes from a kit: finishes, levels of detail and halos.

#include "marcher/staging.h"

namespace statecast {
namespace {

constexpr double kVoxelsAPixel = 1.7;  // Any more would shimmer.
constexpr double kBlended = 0.25;      // Of each doubling of distance. There two levels are read.

}  // namespace

void Staging::dress_parts(const ShotArrays& shot) {
  weather = shot.weather;
  pixel_at_eye = float(length(view.origin.per_y));
  pixel_a_metre = float(length(view.direction.per_y));
  for (size_t row = 0; row < shot.finishes.size(); ++row) {
    if (skip_[row]) continue;
    Part& part = parts[row];
    part.finish = shot.finishes[row];
    if (part.finish.covering >= 0) {
      part.covering = look_->coverings[size_t(part.finish.covering)];
      const double repeat = double(part.covering.period) * kMottleScale;
      const auto [x, y, z] = view.world_from_camera.origin;
      part.covering_origin =
          narrow({std::fmod(x, repeat), std::fmod(y, repeat), std::fmod(z, repeat)});
      if (shot.mesh[row] >= 0 && shot.skin[row] < 0) part.normals = shot.normals[shot.mesh[row]];
    }
    if (!part.finish.is_piece || !part.marched()) continue;
    const double distance = length(stage_from_box(bounds(row)).origin);
    const double pixel = pixel_at_eye + pixel_a_metre * distance;
    const double wanted = std::log2(pixel / (kVoxelsAPixel * part.voxel)) + 0.5 + kBlended / 2;
    const std::vector<Grid>& grids = look_->fields[shot.field[row]].levels;
    const double exact = wanted > 0 ? std::min(wanted, double(grids.size())) : 0;
    // It enters each level over the first part of that level's range.
    const double entered = (exact - std::floor(exact)) / kBlended;
    int level = std::min(int(exact), int(grids.size()) - 1);
    if (level > 0 && level == int(exact) && entered < 1) {
      part.grids[1] = grids[level--], part.coarser_share = float(entered);
    }
    part.grids[0] = grids[level], part.level_scale = 1.0f / float(1 << level);
    // A piece's sheets are a little thicker than a voxel, and from afar a nicked one does not show.
    part.overstep += 0.1f * (1 + float(level) + part.coarser_share);
  }
}

void Staging::place_halos(const ShotArrays& shot) {
  halo_bins_.build(view, shot.world_from_halo, shot.halos.size(), {kTile, kTile});
  halo_bins = halo_bins_;
  halos_.resize(shot.halos.size());
  halos = halos_;
  for (const Footprint& box : halo_bins_.visible()) {
    const Affine pose = stage_from_box(shot.world_from_halo + 12 * box.row);
    halos[box.row] = {Matrix(inverse(pose)), int(shot.halos[box.row].picture),
                      int(shot.halos[box.row].owner)};
  }
}

}  // namespace statecast
