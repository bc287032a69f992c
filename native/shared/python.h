// Views of Statecast's Python objects, for bindings. They borrow the arrays: keep the objects alive
// for as long as the views are used.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstring>
#include <initializer_list>
#include <span>
#include <string>
#include <type_traits>

#include "shared/bvh.h"
#include "shared/device.h"
#include "shared/view.h"

namespace statecast {

inline constexpr pybind11::ssize_t kAnyLength = -1;

// The elements of an array that has exactly this type and shape. It never copies.
template <class Element>
Element* borrow(pybind11::handle object, std::initializer_list<pybind11::ssize_t> shape,
                const char* name) {
  using Array = pybind11::array_t<std::remove_const_t<Element>, pybind11::array::c_style>;
  const auto refuse = [name] {
    return pybind11::value_error(std::string(name) + " has the wrong type, shape or strides");
  };
  if (!pybind11::isinstance<Array>(object)) throw refuse();
  auto array = pybind11::reinterpret_borrow<Array>(object);
  const auto fits = [](auto wanted, auto given) { return wanted == kAnyLength || wanted == given; };
  if (!std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim(), fits)) {
    throw refuse();
  }
  if constexpr (std::is_const_v<Element>) {
    return array.data();
  } else {
    return array.mutable_data();
  }
}

// The elements of a `statecast.device.DeviceArray`, for kernels on that device. An element may be
// a struct of `Number`s.
template <class Element, class Number = std::remove_const_t<Element>>
Element* borrow_on(const Device& device, pybind11::handle array,
                   std::initializer_list<pybind11::ssize_t> shape, const char* name) {
  const auto given = array.attr("shape").cast<pybind11::tuple>();
  const auto fits = [](auto wanted, pybind11::handle side) {
    return wanted == kAnyLength || wanted == side.cast<pybind11::ssize_t>();
  };
  if (&device_named(array.attr("device").cast<std::string>()) != &device ||
      !pybind11::dtype::of<Number>().equal(array.attr("dtype")) || shape.size() != given.size() ||
      !std::equal(shape.begin(), shape.end(), given.begin(), fits)) {
    throw pybind11::value_error(std::string(name) + " has the wrong type, shape or device");
  }
  return reinterpret_cast<Element*>(array.attr("address").cast<uintptr_t>());
}

// Call it once in each module that uses a device.
inline void translate_device_errors() {
  pybind11::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const DeviceError& error) {
      const auto errors = pybind11::module_::import("statecast.errors");
      pybind11::set_error(errors.attr("DeviceError"), error.what());
    }
  });
}

inline void require(bool condition, const char* message) {
  if (!condition) throw pybind11::value_error(message);
}

template <class Target>
void copy_floats(Target& target, pybind11::handle array,
                 std::initializer_list<pybind11::ssize_t> shape, const char* name) {
  std::memcpy(&target, borrow<const float>(array, shape, name), sizeof target);
}

// Of a float array with a column for each of a struct's numbers.
template <class Row>
std::span<const Row> rows_of(pybind11::handle array, const char* name) {
  const float* values = borrow<const float>(array, {kAnyLength, sizeof(Row) / 4}, name);
  return {reinterpret_cast<const Row*>(values), pybind11::len(array)};
}

// From a `statecast.Camera`.
inline View view_of(pybind11::handle camera) {
  return View(camera.attr("width").cast<int>(), camera.attr("height").cast<int>(),
              borrow<const double>(camera.attr("world_from_camera"), {4, 4}, "world_from_camera"),
              borrow<const double>(camera.attr("clip_from_camera"), {4, 4}, "clip_from_camera"));
}

// From a `Proxy.mesh`.
inline Mesh mesh_of(pybind11::handle mesh) {
  const auto* nodes = borrow<const uint32_t>(mesh.attr("nodes"), {kAnyLength, 8}, "nodes");
  const auto* corners = borrow<const float>(mesh.attr("corners"), {kAnyLength, 3, 3}, "corners");
  return {reinterpret_cast<const BvhNode*>(nodes), reinterpret_cast<const Triangle*>(corners),
          mesh.attr("one_sided").cast<bool>()};
}

// From a `Proxy.mesh_on(device)`.
inline Mesh mesh_on(const Device& device, pybind11::handle mesh) {
  const auto* nodes =
      borrow_on<const BvhNode, uint32_t>(device, mesh.attr("nodes"), {kAnyLength, 8}, "nodes");
  const auto* triangles =
      borrow_on<const Triangle, float>(device, mesh.attr("corners"), {kAnyLength, 3, 3}, "corners");
  return {nodes, triangles, mesh.attr("one_sided").cast<bool>()};
}

}  // namespace statecast
