// statecast_neural._marcher. Every size and index is checked here, so that kernels can trust them.

#include <memory>
#include <mutex>

#include "marcher/canvas.h"
#include "marcher/light.h"
#include "marcher/read_kit.h"
#include "marcher/read_look.h"
#include "marcher/read_skin.h"
#include "marcher/upload.h"
#include "shared/python.h"

namespace py = pybind11;

namespace statecast {
namespace {

struct OwnedLook {
  Look look;
  std::mutex mutex;
  std::map<Device*, std::pair<std::unique_ptr<DeviceArena>, const Tables*>> copies;

  explicit OwnedLook(py::handle source, py::handle kit) { read_look(source, kit, look); }

  // It is sent once, when a view first needs it there.
  const Tables* on(Device& device) {
    const std::lock_guard lock(mutex);
    auto& [memory, tables] = copies[&device];
    if (!tables) tables = upload(*(memory = std::make_unique<DeviceArena>(device)), look);
    return tables;
  }

  py::tuple locate(py::handle fields, py::handle points) const {
    const auto count = py::ssize_t(py::len(fields));
    const int32_t* which = borrow<const int32_t>(fields, {count}, "fields");
    const float* at = borrow<const float>(points, {count, 3}, "points");
    py::array_t<int32_t> rows({count, py::ssize_t{8}});
    py::array_t<float> weights({count, py::ssize_t{8}});
    int32_t* row = rows.mutable_data();
    float* weight = weights.mutable_data();
    py::gil_scoped_release release;
    for (py::ssize_t i = 0; i < count; ++i, at += 3) {
      require(size_t(which[i]) < look.fields.size() && look.fields[which[i]].rows, "no such field");
      const Field& field = look.fields[which[i]];
      const Corners corners = field.levels[0].corners(look.words, {at[0], at[1], at[2]});
      const float scale = 1 / std::max(corners.total, 1e-30f);
      for (int k = 0; k < 8; ++k) {
        *row++ = int32_t(std::min(corners.rows[k], field.first_row + field.rows - 1));
        *weight++ = corners.weights[k] * scale;
      }
    }
    py::gil_scoped_acquire acquire;
    return py::make_tuple(rows, weights);
  }
};

// table[rows[i, k]] += weights[i, k] * values[i]. torch's `index_add_` is many times slower on rows
// this short.
void splat_rows(py::array table, py::array rows, py::handle weights, py::handle values) {
  require(table.ndim() == 2 && rows.ndim() == 2, "table and rows must have two axes");
  const py::ssize_t length = table.shape(0), width = table.shape(1);
  const py::ssize_t count = rows.shape(0), fan = rows.shape(1);
  float* sums = borrow<float>(table, {length, width}, "table");
  const int32_t* row = borrow<const int32_t>(rows, {count, fan}, "rows");
  const float* weight = borrow<const float>(weights, {count, fan}, "weights");
  const float* value = borrow<const float>(values, {count, width}, "values");
  py::gil_scoped_release release;
  for (py::ssize_t i = 0; i < count; ++i, value += width) {
    for (py::ssize_t k = 0; i + 4 < count && k < fan; ++k) {
      __builtin_prefetch(sums + std::clamp<py::ssize_t>(row[4 * fan + k], 0, length) * width, 1);
    }
    for (py::ssize_t k = 0; k < fan; ++k, ++row, ++weight) {
      require(*row >= 0 && *row < length, "a row is outside the table");
      for (py::ssize_t c = 0; c < width; ++c) sums[*row * width + c] += *weight * value[c];
    }
  }
}

// A view of some planes that keeps `owner` alive, so that it stays safe to read after a resize.
template <class Value, class Owner>
py::array view_planes(const Planes<Value>& planes, int first, int count, int width, int height,
                      const std::shared_ptr<Owner>& owner) {
  const py::capsule keeper(new std::shared_ptr<Owner>(owner),
                           [](void* held) { delete static_cast<std::shared_ptr<Owner>*>(held); });
  std::vector<size_t> shape{size_t(count), size_t(height), size_t(width)};
  return py::array_t<Value>(shape, {4 * planes.area, size_t(4 * planes.stride), size_t(4)},
                            planes.at(first), keeper);
}

ShotArrays read_shot(py::dict arrays, const Look& look) {
  ShotArrays shot;
  const auto count = py::ssize_t(shot.count = py::len(arrays["field"]));
  shot.world_from_box = borrow<const float>(arrays["world_from_box"], {count, 3, 4}, "poses");
  shot.colors = borrow<const float>(arrays["colors"], {count, 3}, "colors");
  shot.tints = borrow<const float>(arrays["tints"], {count, 3}, "tints");
  shot.places = arrays["places"].cast<bool>();
  shot.field = borrow<const int32_t>(arrays["field"], {count}, "field");
  shot.mesh = borrow<const int32_t>(arrays["mesh"], {count}, "mesh");
  shot.skin = borrow<const int32_t>(arrays["skin"], {count}, "skin");
  shot.joint = borrow<const int32_t>(arrays["joint"], {count}, "joint");
  shot.ids = borrow<const uint32_t>(arrays["ids"], {count}, "ids");
  for (py::handle skin : arrays["skins"]) shot.skins.push_back(&skin.cast<const Skin&>());
  shot.traits = rows_of<Traits>(arrays["traits"], "traits");
  require(shot.traits.size() == shot.count, "every part needs traits");
  for (py::handle mesh : arrays["meshes"]) shot.meshes.push_back(mesh_of(mesh));
  copy_floats(shot.daylight, arrays["daylight"], {sizeof(Daylight) / 4}, "daylight");
  shot.lamps = rows_of<Lamp>(arrays["lamps"], "lamps");
  shot.decals = rows_of<DecalPose>(arrays["decals"], "decals");
  for (size_t row = 0; row < shot.count; ++row) {
    require(shot.field[row] < int(look.fields.size()), "no such field");
    require(shot.mesh[row] < int(shot.meshes.size()), "no such mesh");
    require(shot.skin[row] < int(shot.skins.size()), "no such skin");
    const Skin* skin = shot.skin_of(row);
    require(!skin || size_t(shot.joint[row]) < skin->pieces.size(), "no such joint");
  }
  for (const DecalPose& decal : shot.decals) {
    require(decal.picture >= 0 && decal.picture < float(look.decals.size()), "no such decal");
  }
  if (arrays.contains("finishes")) read_dressing(arrays, look, shot);
  return shot;
}

struct HostCanvas : private Arena, Canvas {
  explicit HostCanvas(const View& view)
      : Canvas(view.width, view.height, [this]<class Value>(Value*& values, size_t count) {
          values = make<Value>(count).data();
        }) {
    guide = make<float>(kGuideChannels * guide_area()).data();
  }
};

struct Probe : Planes<float> {
  std::vector<float> memory;

  explicit Probe(const View& view) : Planes(kProbePlanes, view.width, view.height), memory(size) {
    values = memory.data();
  }
};

class Marcher {
 public:
  explicit Marcher(std::shared_ptr<OwnedLook> look) : look_(std::move(look)) {}

  py::tuple draw(py::handle camera, py::dict arrays, bool antialias, bool guide) {
    const View view = view_of(camera);
    const ShotArrays shot = read_shot(arrays, look_->look);
    {
      py::gil_scoped_release release;
      if (!canvas_ || canvas_->width != view.width || canvas_->height != view.height) {
        canvas_ = std::make_shared<HostCanvas>(view);
      }
      stage_.set(look_->look, view, shot);
      STATECAST_DISPATCH(draw)(stage_, *canvas_, antialias);
      if (guide) STATECAST_DISPATCH(make_guide)(stage_, *canvas_);
    }
    Canvas& c = *canvas_;
    const py::array color = view_planes(c.floats, c.color, 3, c.width, c.height, canvas_);
    return py::make_tuple(
        color, view_planes(c.floats, Canvas::kDepth, 1, c.width, c.height, canvas_)[py::int_(0)],
        view_planes(c.integers, Canvas::kPart, 1, c.width, c.height, canvas_)[py::int_(0)],
        py::array_t<float>({kGuideChannels, c.guide_height, c.guide_width}, c.guide, color));
  }

  py::array_t<uint8_t> finish(py::handle correction) {
    require(canvas_ != nullptr, "nothing has been drawn");
    Canvas& c = *canvas_;
    const float* values =
        correction.is_none()
            ? nullptr
            : borrow<const float>(correction, {kCorrectionChannels, c.guide_height, c.guide_width},
                                  "correction");
    py::array_t<uint8_t> rgb({c.height, c.width, 3});
    uint8_t* pixels = rgb.mutable_data();
    {
      py::gil_scoped_release release;
      STATECAST_DISPATCH(finish)(c, values, pixels);
    }
    return rgb;
  }

  py::array probe(py::handle camera, py::dict arrays) {
    const View view = view_of(camera);
    const ShotArrays shot = read_shot(arrays, look_->look);
    {
      py::gil_scoped_release release;
      const Planes<float> wanted(kProbePlanes, view.width, view.height);
      if (probe_.use_count() != 1 || probe_->stride != wanted.stride ||
          probe_->size != wanted.size) {
        probe_ = std::make_shared<Probe>(view);
      }
      stage_.set(look_->look, view, shot);
      STATECAST_DISPATCH(probe)(stage_, *probe_);
    }
    return view_planes(*probe_, 0, kProbePlanes, view.width, view.height, probe_);
  }

 private:
  std::shared_ptr<OwnedLook> look_;
  Staging stage_;
  std::shared_ptr<HostCanvas> canvas_;
  std::shared_ptr<Probe> probe_;
};

// Its results are written to `DeviceArray`s.
class DeviceMarcher {
 public:
  DeviceMarcher(std::shared_ptr<OwnedLook> look, const std::string& device)
      : device_(device_named(device)), look_(std::move(look)) {}

  void draw(py::handle camera, py::dict arrays, bool antialias, py::handle depth, py::handle part,
            py::handle guide) {
    const View view = view_of(camera);
    const ShotArrays shot = read_shot(arrays, look_->look);
    if (!canvas_ || canvas_->width != view.width || canvas_->height != view.height) {
      canvas_.reset(), memory_.emplace(device_);
      canvas_.emplace(view.width, view.height, [this]<class Value>(Value*& values, size_t count) {
        values = memory_->zeros<Value>(count);
      });
    }
    Canvas& c = *canvas_;
    float* depths = borrow_on<float>(device_, depth, {c.height, c.width}, "depth");
    int32_t* parts = borrow_on<int32_t>(device_, part, {c.height, c.width}, "part");
    c.guide = guide.is_none()
                  ? nullptr
                  : borrow_on<float>(device_, guide,
                                     {kGuideChannels, c.guide_height, c.guide_width}, "guide");
    const py::object earlier = std::exchange(meshes_, arrays);  // See `StageUploader`.
    py::gil_scoped_release release;
    DeviceArena arena(device_);
    Stage stage;
    try {
      stage_.set(look_->look, view, shot);
      stage = uploader_.upload(arena, stage_, look_->on(device_));
    } catch (...) {
      uploader_ = {};
      throw;
    }
    STATECAST_ON_DEVICE(device_, draw)(stage, c, antialias, depths, parts);
    if (c.guide) STATECAST_ON_DEVICE(device_, make_guide)(stage, c);
  }

  void finish(py::handle correction, py::handle rgb) {
    require(canvas_.has_value(), "nothing has been drawn");
    const Canvas& c = *canvas_;
    const float* values =
        correction.is_none()
            ? nullptr
            : borrow_on<const float>(device_, correction,
                                     {kCorrectionChannels, c.guide_height, c.guide_width},
                                     "correction");
    uint8_t* pixels = borrow_on<uint8_t>(device_, rgb, {c.height, c.width, 3}, "rgb");
    py::gil_scoped_release release;
    STATECAST_ON_DEVICE(device_, finish)(c, values, pixels);
  }

 private:
  Device& device_;
  std::shared_ptr<OwnedLook> look_;
  Staging stage_;
  StageUploader uploader_;
  py::object meshes_;
  std::optional<DeviceArena> memory_;
  std::optional<Canvas> canvas_;
};

class Light {
 public:
  // The flat constants of `LightUNet.to_onnx`, in its order.
  explicit Light(py::list constants) {
    constexpr int kLevels = LightWeights::kLevels, kGroup = Convolution::kGroup;
    constexpr auto& widths = LightWeights::kWidths;
    static_assert(widths[0] == kGroup && 4 * kCorrectionChannels == kGroup);
    require(constants.size() == 4 * kLevels + 4, "the network has other layers");
    size_t next = 0;
    const auto take = [&](int size) {
      return borrow<const float>(constants[next++], {size}, "a constant");
    };
    const auto layer = [&](int inputs, int outputs, int side) {
      const float* weights = take(outputs * inputs * side * side);
      return Convolution(weights, take(outputs), outputs, inputs, side);
    };
    network_.first = layer(kGuideChannels, kGroup, 2);
    for (int i = 0; i < kLevels - 1; ++i) network_.down[i] = layer(widths[i], widths[i + 1], 3);
    take(4);  // The scales of a doubling.
    for (int i = kLevels - 2; i >= 0; --i) network_.up[i] = layer(widths[i + 1], widths[i], 3);
    network_.mix = layer(kGroup, kGroup, 3), network_.last = layer(kGroup, kGroup, 1);
    const float* bounds = take(kCorrectionChannels);
    for (int c = 0; c < kGroup; ++c) network_.bounds[c] = bounds[c / 4];
  }

  py::array_t<float> correct(py::array guide) {
    const float* in = borrow<const float>(guide, {kGuideChannels, kAnyLength, kAnyLength}, "guide");
    for (const auto side : {guide.shape(1), guide.shape(2)}) {
      require(side > 0 && side <= 1 << 16 && side % LightWeights::kMultiple == 0,
              "a guide's sides must be multiples of 16");
    }
    const int height = int(guide.shape(1)), width = int(guide.shape(2));
    py::array_t<float> correction({kCorrectionChannels, height, width});
    float* out = correction.mutable_data();
    {
      py::gil_scoped_release release;
      const std::lock_guard lock(mutex_);  // Views share a look's network.
      STATECAST_DISPATCH(run_light)(network_, in, width, height, scratch_, out);
    }
    return correction;
  }

 private:
  LightWeights network_;
  std::mutex mutex_;
  std::vector<float> scratch_;
};

}  // namespace
}  // namespace statecast

PYBIND11_MODULE(_marcher, module) {
  using namespace statecast;
  py::class_<OwnedLook, std::shared_ptr<OwnedLook>>(module, "Look")
      .def(py::init<py::handle, py::handle>())
      .def("locate", &OwnedLook::locate);
  py::class_<Skin>(module, "Skin").def(py::init(&read_skin));
  py::class_<Marcher>(module, "Marcher")
      .def(py::init<std::shared_ptr<OwnedLook>>())
      .def("draw", &Marcher::draw)
      .def("finish", &Marcher::finish)
      .def("probe", &Marcher::probe);
  py::class_<DeviceMarcher>(module, "DeviceMarcher")
      .def(py::init<std::shared_ptr<OwnedLook>, const std::string&>())
      .def("draw", &DeviceMarcher::draw)
      .def("finish", &DeviceMarcher::finish);
  py::class_<Light>(module, "Light").def(py::init<py::list>()).def("correct", &Light::correct);
  translate_device_errors();
  module.def("splat", &splat_rows);
  module.def("instruction_set", &instruction_set);
}
