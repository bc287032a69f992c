// Device memory that Python holds, and lends to other libraries through DLPack. The structs repeat
// the layout of DLPack 1.0, which is a stable interface.
#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <vector>

#include "shared/device.h"

namespace statecast {

struct DeviceMemory {
  Device& device;
  const size_t bytes;
  void* const data;

  DeviceMemory(Device& device, size_t bytes)
      : device(device), bytes(bytes), data(device.allocate(bytes)) {}
  DeviceMemory(const DeviceMemory&) = delete;
  ~DeviceMemory() { device.release(data); }
};

namespace dlpack {

inline constexpr int32_t kCpu = 1, kCuda = 2;

struct Tensor {
  void* data;
  int32_t device_type, device_index;
  int32_t dimensions;
  uint8_t type_code, type_bits;
  uint16_t type_lanes;
  int64_t *shape, *strides;  // Strides count elements.
  uint64_t byte_offset;
};

struct Versioned {
  static constexpr const char* kCapsule = "dltensor_versioned";

  uint32_t major = 1, minor = 0;
  void* owner;
  void (*deleter)(Versioned*);
  uint64_t flags = 0;
  Tensor tensor;
};

struct Legacy {
  static constexpr const char* kCapsule = "dltensor";

  Tensor tensor;
  void* owner;
  void (*deleter)(Legacy*);
};

// It holds nothing of Python's, because a borrower may return it on any thread, at any time.
template <class Managed>
struct Loan {
  Managed managed{};
  std::shared_ptr<DeviceMemory> memory;
  std::vector<int64_t> shape, strides;
};

template <class Managed>
pybind11::capsule lend(std::shared_ptr<DeviceMemory> memory, const std::vector<int64_t>& shape,
                       uint8_t type_code, uint8_t type_bits) {
  auto loan = std::make_unique<Loan<Managed>>();
  loan->memory = memory, loan->shape = loan->strides = shape;
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) loan->strides[axis] = stride;
  if (size_t(stride) * type_bits / 8 != memory->bytes) {
    throw pybind11::value_error("the shape and type do not fit the memory");
  }
  loan->managed.tensor = {.data = memory->data,
                          .device_type = memory->device.is_cuda() ? kCuda : kCpu,
                          .device_index = 0,
                          .dimensions = int32_t(shape.size()),
                          .type_code = type_code,
                          .type_bits = type_bits,
                          .type_lanes = 1,
                          .shape = loan->shape.data(),
                          .strides = loan->strides.data(),
                          .byte_offset = 0};
  loan->managed.owner = loan.get();
  loan->managed.deleter = [](Managed* managed) {
    delete static_cast<Loan<Managed>*>(managed->owner);
  };
  // A borrower renames the capsule. One that keeps its name was never taken.
  const pybind11::capsule capsule(&loan->managed, Managed::kCapsule, [](PyObject* capsule) {
    if (!PyCapsule_IsValid(capsule, Managed::kCapsule)) return;
    auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::kCapsule));
    managed->deleter(managed);
  });
  loan.release();
  return capsule;
}

}  // namespace dlpack
}  // namespace statecast
