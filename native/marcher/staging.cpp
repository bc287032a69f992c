#include "marcher/staging.h"

#include <cstring>
#include <tuple>

namespace statecast {
namespace {

constexpr int kSunTile = 32;
// Nothing in a field is thinner than a voxel, so nothing is skipped, and a ray crosses a surface
// instead of creeping up to it.
constexpr float kOverstep = 0.6f;

struct Bounds {
  Double3 low{kInfinity, kInfinity, kInfinity}, high{-kInfinity, -kInfinity, -kInfinity};

  void cover(const Affine& box) {
    Double3 reach{};
    for (const Double3& axis : box.axes) {
      reach = reach + Double3{std::abs(axis.x), std::abs(axis.y), std::abs(axis.z)};
    }
    const Double3 a = box.origin - reach, b = box.origin + reach;
    low = {std::min(low.x, a.x), std::min(low.y, a.y), std::min(low.z, a.z)};
    high = {std::max(high.x, b.x), std::max(high.y, b.y), std::max(high.z, b.z)};
  }
};

Float3 roots(const float* color) {
  const auto root = [&](int c) { return std::sqrt(std::max(0.0f, color[c])); };
  return {root(0), root(1), root(2)};
}

}  // namespace

void Staging::set(const Look& with, const View& from, const ShotArrays& shot) {
  look = look_ = &with;
  view = from;
  daylight = shot.daylight;
  Affine stage_from_camera = view.world_from_camera;
  stage_from_camera.origin = {};
  rays = view.rays_in(stage_from_camera);
  places = shot.places && !with.places.values.empty();
  places_origin = narrow(with.places.origin - view.world_from_camera.origin);
  shares_rays = with.kit.halo_count > 0;
  place_parts(shot);
  dress_parts(shot);
  if (with.kit.outdoors()) place_halos(shot);
  bend_figures(shot);
  bins_.build(view, bounds(0), shot.count, {kTile, kTile, skip_.data()});
  bins = bins_;
  place_sun(shot);
  place_lamps(shot.lamps);
  place_decals(shot.decals);
}

Affine Staging::stage_from_box(const float* world_from_box) const {
  Affine box = Affine::from_rows(world_from_box);
  box.origin = box.origin - view.world_from_camera.origin;
  return box;
}

void Staging::place_parts(const ShotArrays& shot) {
  parts_.assign(shot.count, {});
  parts = parts_;
  world_from_bounds_.resize(shot.count);
  skip_.assign(shot.count, 1);
  for (size_t row = 0; row < shot.count; ++row) {
    const float* pose = shot.world_from_box + 12 * row;
    if (!all_finite(pose, 12)) continue;
    const Field* field = shot.field[row] < 0 ? nullptr : &look_->fields[shot.field[row]];
    Affine box = Affine::from_rows(pose);
    Mesh mesh = shot.mesh[row] < 0 ? Mesh{} : shot.meshes[shot.mesh[row]];
    // A look that was baked with no skin has a shape of its own for each bone.
    if (const Skin* skin = shot.skin_of(row); skin && (!field || !field->has_distances)) {
      const Skin::Piece& piece = skin->pieces[shot.joint[row]];
      if (piece.nodes.empty()) continue;
      mesh = {piece.nodes.data(), piece.corners.data(), piece.one_sided};
      box = box * piece.box_from_piece;
    }
    Affine on_stage = box;
    on_stage.origin = box.origin - view.world_from_camera.origin;
    const auto box_from_stage = invert_box(on_stage);
    if (!box_from_stage) continue;
    skip_[row] = 0;
    Part& part = parts[row];
    part.has_field = field && (mesh.nodes || field->has_distances), part.mesh = mesh;
    part.traits = shot.traits[row];
    part.clay = roots(shot.colors + 3 * row), part.tint = roots(shot.tints + 3 * row);

    Double3 middle{1, 1, 1}, scale{1, 1, 1};
    if (part.has_field) {
      const auto& [shape, extent] = std::tie(field->levels[0].shape, field->extent);
      part.grids[0] = field->levels[0], part.level_scale = 1, part.latent = field->latent;
      part.bricks = field->bricks, part.overstep = kOverstep;
      middle = Double3{shape[0] - 1.0, shape[1] - 1.0, shape[2] - 1.0} * 0.5;
      scale = {middle.x / extent[0], middle.y / extent[1], middle.z / extent[2]};
      const auto tile = [&](int k) { return field->tiles[k] ? shape[k] - 1.0f : 0.0f; };
      part.tile = {tile(0), tile(1), tile(2)};
    }
    world_from_bounds_[row] = Matrix(part.marched() ? box * field->box_from_bounds : box);
    const Affine grid_from_stage = Affine::scaling(scale) * *box_from_stage;
    part.local_from_stage = Matrix(part.marched() ? grid_from_stage : *box_from_stage);
    part.half = part.marched() ? narrow(middle) : Float3{1, 1, 1};
    part.grid_scale = part.marched() ? Float3{1, 1, 1} : narrow(scale);
    part.grid_offset = narrow(middle);

    const auto& [a, b, c] = grid_from_stage.axes;
    const double voxel = std::sqrt(3 / (dot(a, a) + dot(b, b) + dot(c, c)));
    part.voxel = part.marched() ? float(voxel) : 0;
    const Float3 transposed[3] = {narrow(a * voxel), narrow(b * voxel), narrow(c * voxel)};
    std::memcpy(part.normal_to_stage, transposed, sizeof transposed);
  }
}

// The sun's view is orthographic, and covers just where casters and visible parts overlap in it.
void Staging::place_sun(const ShotArrays& shot) {
  const Double3 back = widen(daylight.to_sun);
  shadows = daylight.shadow > 0 && length(back) > 0.5;
  if (!shadows) return;
  const float fade = std::max(daylight.shadow_fades_to - daylight.shadow_fades_from, 1e-3f);
  const bool fades = daylight.shadow_fades_to > 0;
  shadow_at_eye = fades ? daylight.shadow_fades_to / fade : 1;
  shadow_a_metre = fades ? -1 / fade : 0;
  const Double3 right =
      normalized(cross(std::abs(back.y) < 0.9 ? Double3{0, 1, 0} : Double3{1, 0, 0}, back));
  const Double3 up = cross(back, right);
  const Affine sunward_from_stage = inverse({{right, up, back}, {}});

  Bounds casters, receivers;
  const auto cover = [&](Bounds& all, size_t row) {
    all.cover(sunward_from_stage * stage_from_box(bounds(row)));
  };
  for (const Footprint& box : bins_.visible()) {
    if (shadow_at_eye + shadow_a_metre * box.nearest > 0) cover(receivers, box.row);
  }
  for (size_t row = 0; row < shot.count; ++row) {
    skip_[row] |= shot.traits[row].casts_shadow == 0;
    if (!skip_[row]) cover(casters, row);
  }
  const double x0 = std::max(casters.low.x, receivers.low.x);
  const double x1 = std::min(casters.high.x, receivers.high.x);
  const double y0 = std::max(casters.low.y, receivers.low.y);
  const double y1 = std::min(casters.high.y, receivers.high.y);
  shadows = x0 < x1 && y0 < y1;
  if (!shadows) return;

  const double top = casters.high.z + 1, depth = top - casters.low.z + 1;
  const Double3 eye = right * ((x0 + x1) / 2) + up * ((y0 + y1) / 2) + back * top;
  const Double3 at = eye + view.world_from_camera.origin;
  const double pose[12] = {right.x, up.x, back.x,  at.x, right.y, up.y,
                           back.y,  at.y, right.z, up.z, back.z,  at.z};
  double clip[16] = {};
  clip[0] = 2 / (x1 - x0), clip[5] = 2 / (y1 - y0), clip[10] = -2 / depth, clip[11] = -1;
  clip[15] = 1;
  sun_bins_.build(View(kSunSide, kSunSide, pose, clip), bounds(0), shot.count,
                  {kSunTile, kSunTile, skip_.data()});
  sun_bins = sun_bins_;
  Affine to_pixels = Affine::scaling({kSunSide / (x1 - x0), -kSunSide / (y1 - y0), -1});
  to_pixels.origin = {kSunSide / 2, kSunSide / 2, 0};
  sun_from_stage = Matrix(to_pixels * inverse({{right, up, back}, eye}));
}

void Staging::place_lamps(std::span<const Lamp> all) {
  lamps_.clear();
  for (Lamp lamp : all) {
    lamp.position = narrow(widen(lamp.position) - view.world_from_camera.origin);
    const double aim = length(widen(lamp.direction));
    if (aim > 0) lamp.direction = narrow(widen(lamp.direction) * (1 / aim));
    if (lamp.range > 0 && std::isfinite(length(widen(lamp.position)))) lamps_.push_back(lamp);
  }
  const auto gap = [](const Lamp& lamp) { return length(widen(lamp.position)) - lamp.range; };
  std::stable_sort(lamps_.begin(), lamps_.end(),
                   [&](const Lamp& a, const Lamp& b) { return gap(a) < gap(b); });
  lamps = std::span(lamps_).first(std::min(lamps_.size(), kMostLamps));
}

void Staging::place_decals(std::span<const DecalPose> all) {
  decals_.clear();
  for (const DecalPose& decal : all) {
    if (!all_finite(decal.world_from_box, 12)) continue;
    const Affine in_view = view.camera_from_world * Affine::from_rows(decal.world_from_box);
    const Affine box = stage_from_box(decal.world_from_box);
    if (BoxFaces(box).flat || footprint_of(view, in_view, 0).pixels().empty()) continue;
    decals_.push_back({Matrix(inverse(box)), narrow(normalized(box.axes[1])), int(decal.picture)});
  }
  decals = decals_;
}

}  // namespace statecast
