// statecast._projector. Users' input is validated in Python; the checks here only keep a caller's
// mistake from reading or writing out of bounds.
#include <pybind11/stl.h>

#include "projector/build_bvh.h"
#include "projector/dlpack.h"
#include "projector/paint.h"
#include "projector/project.h"
#include "projector/recycler.h"
#include "shared/isa.h"
#include "shared/python.h"

namespace py = pybind11;
using namespace py::literals;

namespace statecast {
namespace {

using Shape = std::initializer_list<py::ssize_t>;

template <class Element>
const Element* field(py::handle boxes, const char* name, Shape shape) {
  return borrow<const Element>(boxes.attr(name), shape, name);
}

// With a device, they are `DeviceArray`s.
Maps maps_of(const py::dict& targets, py::ssize_t height, py::ssize_t width, const Device* device) {
  const auto find = [&]<class Element>(Element*& map, const char* name, Shape shape) {
    map = device ? borrow_on<Element>(*device, targets[name], shape, name)
                 : borrow<Element>(targets[name], shape, name);
  };
  Maps maps{};
  find(maps.identity, "identity", {height, width});
  find(maps.semantic, "semantic", {height, width});
  find(maps.direction, "direction", {height, width});
  find(maps.depth, "depth", {height, width});
  if (targets.contains("part")) find(maps.part, "part", {height, width});
  if (targets.contains("bone")) find(maps.bone, "bone", {height, width});
  if (targets.contains("normal")) find(maps.normal, "normal", {height, width, 3});
  if (targets.contains("local")) find(maps.local, "local", {height, width, 3});
  if (targets.contains("motion")) find(maps.motion, "motion", {height, width, 2});
  return maps;
}

py::array_t<uint32_t> project_boxes(py::handle boxes, const py::dict& meshes, py::handle camera,
                                    py::handle previous_world_from_box, py::handle previous_camera,
                                    const py::dict& targets, int threads,
                                    const std::string& device_name) {
  Device* device = device_name == "cpu" ? nullptr : &device_named(device_name);
  std::vector<Mesh> by_kind(meshes.empty() ? 0 : py::len(boxes.attr("kind_names")));
  for (const auto& [kind, mesh] : meshes) {
    by_kind.at(kind.cast<size_t>()) = device ? mesh_on(*device, mesh) : mesh_of(mesh);
  }
  const py::ssize_t n = py::len(boxes);
  const Parts parts{size_t(n),
                    field<uint32_t>(boxes, "ids", {n}),
                    field<float>(boxes, "world_from_box", {n, 3, 4}),
                    borrow<const float>(previous_world_from_box, {n, 3, 4}, "the previous poses"),
                    field<float>(boxes, "velocities", {n, 3}),
                    field<float>(boxes, "colors", {n, 3}),
                    field<uint32_t>(boxes, "bones", {n}),
                    field<uint32_t>(boxes, "category_index", {n}),
                    field<uint32_t>(boxes, "kind_index", {n}),
                    by_kind};
  const View view = view_of(camera);
  Affine camera_axes = view.world_from_camera;
  for (Double3& axis : camera_axes.axes) axis = normalized(axis);
  const Job job{parts,
                view,
                previous_camera.is(camera) ? view : view_of(previous_camera),
                camera_axes,
                maps_of(targets, view.height, view.width, device),
                threads};
  std::vector<uint32_t> left_out;
  {
    py::gil_scoped_release released;
    left_out = device ? project_on(*device, job) : project(job);
  }
  return py::array_t<uint32_t>(left_out.size(), left_out.data());
}

// An array that takes over a vector's memory.
template <class Element, class Record>
py::array_t<Element> adopt(std::vector<Record>&& records, Shape shape) {
  auto* kept = new std::vector<Record>(std::move(records));
  const py::capsule owner(kept, [](void* p) { delete static_cast<std::vector<Record>*>(p); });
  return py::array_t<Element>(shape, reinterpret_cast<const Element*>(kept->data()), owner);
}

py::tuple build_mesh(const py::array& vertices, const py::array& triangles) {
  const float* points = borrow<const float>(vertices, {kAnyLength, 3}, "vertices");
  const uint32_t* indices = borrow<const uint32_t>(triangles, {kAnyLength, 3}, "triangles");
  const py::ssize_t point_count = vertices.shape(0), count = triangles.shape(0);
  if (count == 0) throw py::value_error("there are no triangles");
  Bvh bvh;
  {
    py::gil_scoped_release released;
    const auto corner = [&](py::ssize_t i) {
      if (indices[i] >= point_count) throw std::out_of_range("a triangle names a missing vertex");
      const float* p = points + 3 * size_t(indices[i]);
      return Float3{p[0], p[1], p[2]};
    };
    std::vector<Triangle> corners(count);
    for (py::ssize_t i = 0; i < count; ++i) {
      corners[i] = {corner(3 * i), corner(3 * i + 1), corner(3 * i + 2)};
    }
    bvh = build_bvh(corners);
  }
  const py::ssize_t node_count = bvh.nodes.size();
  return py::make_tuple(adopt<uint32_t>(std::move(bvh.nodes), {node_count, 8}),
                        adopt<float>(std::move(bvh.triangles), {count, 3, 3}),
                        adopt<uint32_t>(std::move(bvh.order), {count}));
}

py::array recycled_array(const py::dtype& dtype, const std::vector<py::ssize_t>& shape) {
  static Recycler& recycler = *new Recycler;  // Arrays may outlive static destructors.
  size_t size = dtype.itemsize();
  for (const py::ssize_t side : shape) size *= side;
  Block* block = recycler.take(size).release();
  const py::capsule owner(
      block, [](void* p) { recycler.give_back(std::unique_ptr<Block>(static_cast<Block*>(p))); });
  return py::array(dtype, shape, block->data, owner);
}

py::array paint_keys(const py::array& keys, py::handle normals, std::array<float, 3> light) {
  const uint32_t* key_data = borrow<const uint32_t>(keys, {kAnyLength, kAnyLength}, "keys");
  const py::ssize_t height = keys.shape(0), width = keys.shape(1);
  const float* normal_data =
      normals.is_none() ? nullptr : borrow<const float>(normals, {height, width, 3}, "normals");
  py::array rgb = recycled_array(py::dtype::of<uint8_t>(), {height, width, 3});
  auto* pixels = static_cast<uint8_t*>(rgb.mutable_data());
  {
    py::gil_scoped_release released;
    paint(key_data, normal_data, {light[0], light[1], light[2]}, height * width, pixels);
  }
  return rgb;
}

void require_same_size(const DeviceMemory& memory, const py::array& array) {
  require(size_t(array.nbytes()) == memory.bytes && (array.flags() & py::array::c_style),
          "the array has the wrong size or strides");
}

void bind_devices(py::module_& module) {
  using Memory = std::shared_ptr<DeviceMemory>;
  const py::call_guard<py::gil_scoped_release> unlocked;
  translate_device_errors();
#if defined(STATECAST_HAS_CUDA)
  module.attr("has_cuda") = true;
#else
  module.attr("has_cuda") = false;
#endif
  module.def(
      "describe_device", [](std::string name) { return device_named(name).description(); },
      unlocked);
  module.def("synchronize", [](std::string name) { device_named(name).synchronize(); }, unlocked);
  py::class_<DeviceMemory, Memory>(module, "DeviceMemory")
      .def(py::init([](std::string name, size_t bytes) {
        return std::make_shared<DeviceMemory>(device_named(name), bytes);
      }))
      .def_property_readonly("address", [](DeviceMemory& memory) { return uintptr_t(memory.data); })
      .def("upload",
           [](DeviceMemory& memory, const py::array& source) {
             require_same_size(memory, source);
             const void* from = source.data();
             py::gil_scoped_release released;
             memory.device.upload(memory.data, from, memory.bytes);
           })
      .def("download",
           [](DeviceMemory& memory, py::array target) {
             require_same_size(memory, target);
             void* to = target.mutable_data();
             py::gil_scoped_release released;
             memory.device.download(to, memory.data, memory.bytes);
           })
      .def("hand_over",
           [](DeviceMemory& memory, uintptr_t stream) { memory.device.hand_over(stream); })
      .def("lend", [](Memory memory, std::vector<int64_t> shape, uint8_t code, uint8_t bits,
                      bool versioned) {
        return versioned ? dlpack::lend<dlpack::Versioned>(memory, shape, code, bits)
                         : dlpack::lend<dlpack::Legacy>(memory, shape, code, bits);
      });
}

}  // namespace
}  // namespace statecast

PYBIND11_MODULE(_projector, module) {
  using namespace statecast;
  module.doc() = "The kernels behind statecast.projector.";
  bind_devices(module);
  module.def("instruction_set", instruction_set);
  module.def("project", project_boxes, py::kw_only(), "boxes"_a, "meshes"_a, "camera"_a,
             "previous_world_from_box"_a, "previous_camera"_a, "targets"_a, "threads"_a,
             "device"_a);
  module.def("build_bvh", build_mesh, "vertices"_a, "triangles"_a);
  module.def("recycled_array", recycled_array, "dtype"_a, "shape"_a);
  module.def("paint", paint_keys, "keys"_a, "normals"_a = py::none(),
             "light"_a = std::array<float, 3>{0, 1, 0});
}
