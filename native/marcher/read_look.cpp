#include "marcher/read_look.h"

#include <pybind11/stl.h>

#include "marcher/read_kit.h"
#include "shared/python.h"

namespace py = pybind11;

namespace statecast {
namespace {

// How much of each table is taken.
struct Extents {
  size_t distances = 0, words = 1, rows = 0;

  void add(py::handle field, const Grid& grid) {
    if (!field.attr("distance").is_none()) distances += grid.size();
    words += (grid.size() + 31) / 32, rows += py::len(field.attr("material"));
    require(distances < 1u << 31 && words < 1u << 28 && rows < 1u << 30, "impossibly many voxels");
  }
};

Grid grid_of(py::handle field) {
  const Grid grid{field.attr("grid").attr("shape").cast<std::array<int, 3>>()};
  const auto [nx, ny, nz] = grid.shape;
  require(std::min({nx, ny, nz}) >= 2 && double(nx) * ny * nz <= 1 << 28, "impossible grid");
  return grid;
}

// Returns how many vertices have material.
uint32_t rank_vertices(const uint8_t* bytes, size_t length, uint32_t first_row, Word* words) {
  uint32_t row = first_row;
  for (size_t at = 0; at < length; at += 4) {
    uint32_t bits = 0;
    std::memcpy(&bits, bytes + at, std::min<size_t>(4, length - at));
    *words++ = {bits, row | (at + 4 < length && bytes[at + 4] & 1 ? Word::kNext : 0)};
    row += std::popcount(bits);
  }
  return row - first_row;
}

Grid read_level(py::handle source, Look& look, Extents& taken) {
  Grid grid = grid_of(source);
  grid.first_word = int(taken.words);
  const auto bytes = py::ssize_t(grid.size() + 7) / 8;
  const uint32_t rows =
      rank_vertices(borrow<const uint8_t>(source.attr("occupied"), {bytes}, "occupied"), bytes,
                    uint32_t(taken.rows), &look.words[taken.words]);
  std::copy_n(borrow<const uint8_t>(source.attr("material"), {rows, kChannels}, "material"),
              size_t(rows) * kChannels, &look.materials[taken.rows * kChannels]);
  taken.add(source, grid);
  return grid;
}

Field read_field(py::handle source, Look& look, Extents& taken, Brickwork& bricks) {
  Field field{};
  field.extent = source.attr("grid").attr("extent").cast<std::array<double, 3>>();
  field.tiles = source.attr("grid").attr("tiles").cast<std::array<bool, 3>>();
  field.box_from_bounds = Affine::scaling({field.extent[0], field.extent[1], field.extent[2]});
  if (const py::object bounds = source.attr("bounds"); !bounds.is_none()) {
    field.box_from_bounds = Affine::from_rows(borrow<const float>(bounds, {3, 4}, "bounds"));
  }
  copy_floats(field.latent, source.attr("latent"), {kLatents}, "latent");
  field.has_distances = !source.attr("distance").is_none();
  field.first_row = uint32_t(taken.rows);
  field.levels = {read_level(source, look, taken)};
  field.rows = uint32_t(taken.rows) - field.first_row;
  if (field.has_distances) {
    const auto [nx, ny, nz] = field.levels[0].shape;
    const uint8_t* values =
        borrow<const uint8_t>(source.attr("distance"), {nx, ny, nz}, "distance");
    field.bricks = bricks.add(values, {nx, ny, nz});
  }
  return field;
}

void read_fields(const py::list& fields, Look& look) {
  Extents all, taken;
  for (py::handle field : fields) {
    all.add(field, grid_of(field));
    require(py::len(field.attr("coarser")) < 16, "too many levels");
    for (py::handle level : field.attr("coarser")) all.add(level, grid_of(level));
  }
  look.words = look.arena.make<Word>(all.words);
  look.materials = look.arena.make<uint8_t>((all.rows + 2) * kChannels);
  Brickwork bricks;
  for (py::handle field : fields) look.fields.push_back(read_field(field, look, taken, bricks));
  look.bricks = look.arena.copy(bricks.list),
  look.distances = look.arena.copy(bricks.distances, kBrickBytes);
  for (size_t i = 0; i < fields.size(); ++i) {
    for (py::handle level : fields[i].attr("coarser")) {
      look.fields[i].levels.push_back(read_level(level, look, taken));
    }
  }
}

void read_decals(const py::list& decals, Look& look) {
  look.decals = look.arena.make<DecalPicture>(decals.size());
  for (size_t i = 0; i < decals.size(); ++i) {
    DecalPicture& picture = look.decals[i];
    copy_floats(picture.color, decals[i].attr("color"), {kDecalSide, kDecalSide, 4}, "color");
    copy_floats(picture.fade, decals[i].attr("fade"), {kDecalKnots}, "fade");
    copy_floats(picture.facing, decals[i].attr("facing"), {kDecalKnots}, "facing");
  }
}

void read_lighting(py::handle from, Lighting& to) {
  copy_floats(to.strengths, from.attr("strengths"), {4}, "strengths");
  copy_floats(to.ambient, from.attr("ambient"), {3}, "ambient");
  copy_floats(to.hidden, from.attr("hidden"), {kShaderHidden, kShaderInputs + 1}, "hidden");
  copy_floats(to.output, from.attr("output"), {kShaderOutputs, kShaderHidden + 1}, "output");
  copy_floats(to.tone, from.attr("tone"), {kToneKnots}, "tone");
  copy_floats(to.grade, from.attr("grade"), {3, 4}, "grade");
  copy_floats(to.edge_squarings, from.attr("edge_squarings"), {1}, "edge_squarings");
  require(*to.edge_squarings >= 0 && *to.edge_squarings <= 3, "impossible edge_squarings");
}

void read_places(py::handle source, Look& look) {
  Places& places = look.places;
  const py::array array = source.attr("values");
  const float* values =
      borrow<const float>(array, {kAnyLength, kAnyLength, kAnyLength, kChannels}, "places");
  require(array.size() < 1 << 28, "impossible places");
  for (int k = 0; k < 3; ++k) places.shape[k] = int(array.shape(k));
  require(std::ranges::min(places.shape) >= 2, "impossible places");
  const auto [x, y, z] = source.attr("origin").cast<std::array<double, 3>>();
  places.origin = {x, y, z}, places.step = source.attr("step").cast<float>();
  places.values = look.arena.make<float>(array.size());
  std::copy_n(values, array.size(), places.values.data());
}

void read_sky(py::handle sky, Look& look) {
  const int side = look.sky_side = int(py::len(sky));
  require(side >= 2 && side <= 8192, "impossible sky");
  const uint8_t* rgb = borrow<const uint8_t>(sky, {side, side, 3}, "sky");
  look.sky = look.arena.make<uint32_t>(size_t(side) * side);
  for (uint32_t& texel : look.sky) texel = rgb[0] | rgb[1] << 8 | rgb[2] << 16, rgb += 3;
}

}  // namespace

void read_look(py::handle source, py::handle kit, Look& look) {
  if (!kit.is_none()) read_kit(kit, look);
  read_fields(py::list(source.attr("fields").attr("values")()), look);
  read_decals(py::list(source.attr("decals").attr("values")()), look);
  read_lighting(source.attr("lighting"), look.lighting);
  if (const py::object sky = source.attr("sky"); !sky.is_none()) read_sky(sky, look);
  if (const py::object places = source.attr("places"); !places.is_none()) read_places(places, look);
}

}  // namespace statecast
