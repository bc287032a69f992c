#include "marcher/read_kit.h"

#include <pybind11/stl.h>

#include "shared/python.h"

namespace py = pybind11;

namespace statecast {
namespace {

Covering read_covering(py::handle source, std::vector<uint8_t>& texels) {
  Covering covering{};
  covering.side = int(py::len(source.attr("texels")));
  require(std::has_single_bit(unsigned(covering.side)) && covering.side <= 4096 &&
              texels.size() < size_t(1) << 32,
          "impossible covering");
  covering.first = int(texels.size() / 8);
  const py::object pyramid = source.attr("pyramid")();
  const int count = (4 * covering.side * covering.side - 1) / 3;
  const uint8_t* line = borrow<const uint8_t>(pyramid, {count, 8}, "pyramid");
  for (int side = covering.side; side > 0; side /= 2, ++covering.levels) {
    for (int y = 0; y < side; ++y, line += 8 * side) {
      for (const int length : {side, 1}) texels.insert(texels.end(), line, line + 8 * length);
    }
  }
  covering.period = source.attr("period").cast<float>();
  const auto [r, g, b] = source.attr("mottled").cast<std::array<float, 3>>();
  covering.mottled = {r, g, b};
  return covering;
}

}  // namespace

void read_kit(py::handle source, Look& look) {
  Kit& kit = look.kit;
  std::vector<uint8_t> texels;
  for (py::handle each : source["coverings"]) look.coverings.push_back(read_covering(each, texels));
  if (!source["clouds"].is_none()) kit.clouds = read_covering(source["clouds"], texels);
  kit.texels = look.arena.copy(texels);
  const uint8_t* halos =
      borrow<const uint8_t>(source["halos"], {kAnyLength, kHaloSide, kHaloSide}, "halos");
  kit.halo_count = py::len(source["halos"]);
  const size_t bytes = kit.halo_count * kHaloSide * kHaloSide;
  kit.halos = look.arena.make<uint8_t>(bytes + 4);
  std::copy_n(halos, bytes, kit.halos.data());
  copy_floats(kit.weights, source["weights"], {kLightTerms, 3}, "weights");
}

void read_dressing(py::handle arrays, const Look& look, ShotArrays& shot) {
  shot.finishes = rows_of<Finish>(arrays["finishes"], "finishes");
  require(shot.finishes.size() == shot.count, "every part needs a finish");
  const auto is_row = [](float owner) { return owner >= 0 && owner <= 1 << 24; };
  for (const Finish& finish : shot.finishes) {
    require(finish.covering < float(look.coverings.size()), "no such covering");
    require(is_row(finish.owner), "no such owner");
  }
  const py::list meshes = arrays["meshes"], normals = arrays["normals"];
  require(meshes.size() == normals.size(), "every mesh needs normals, or None");
  for (size_t i = 0; i < meshes.size(); ++i) {
    const auto count = py::ssize_t(py::len(meshes[i].attr("corners")));
    const float* values =
        normals[i].is_none() ? nullptr : borrow<const float>(normals[i], {count, 3, 3}, "normals");
    shot.normals.push_back(reinterpret_cast<const Triangle*>(values));
  }
  shot.halos = rows_of<HaloPose>(arrays["halos"], "halos");
  shot.world_from_halo = borrow<const float>(
      arrays["world_from_halo"], {py::ssize_t(shot.halos.size()), 3, 4}, "world_from_halo");
  for (const HaloPose& halo : shot.halos) {
    require(halo.picture >= 0 && halo.picture < float(look.kit.halo_count) && is_row(halo.owner),
            "no such halo");
  }
  copy_floats(shot.weather, arrays["weather"], {sizeof(Weather) / 12, 3}, "weather");
}

}  // namespace statecast
