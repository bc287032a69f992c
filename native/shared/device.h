// A device, as the host sees it: memory that only kernels read, and one queue of work. There are
// two. "cuda" is the first GPU. "emulated" runs the same launches on the CPU, so that the logic of
// kernels is tested on every machine.
//
// Every call but `download` and `synchronize` only joins the queue, and returns at once. Freeing
// does too, so memory may be let go as soon as the last kernel that reads it has been launched.
// Any thread may call. To launch kernels, see launch.h.
//
//   draw.h       namespace statecast { STATECAST_DECLARE_ON_DEVICES(void draw(const Job& job)) }
//   draw.cpp     (a DEVICE source in CMakeLists.txt, written like a kernel file: see isa.h)
//   any caller   STATECAST_ON_DEVICE(device, draw)(job);
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#define STATECAST_DECLARE_ON_DEVICES(...) \
  namespace emulated {                    \
  __VA_ARGS__;                            \
  }                                       \
  namespace cuda {                        \
  __VA_ARGS__;                            \
  }

#if defined(STATECAST_HAS_CUDA)
#define STATECAST_ON_DEVICE(device, function) \
  ((device).is_cuda() ? ::statecast::cuda::function : ::statecast::emulated::function)
#else
#define STATECAST_ON_DEVICE(device, function) ((void)(device), ::statecast::emulated::function)
#endif

namespace statecast {

struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Device {
 public:
  virtual bool is_cuda() const = 0;
  virtual std::string description() const = 0;

  // The contents are arbitrary. Blocks start and end on multiples of 256 bytes.
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* block) noexcept = 0;

  // `from` may change as soon as this returns.
  virtual void upload(void* to, const void* from, size_t bytes) = 0;
  virtual void download(void* to, const void* from, size_t bytes) = 0;
  virtual void zero(void* block, size_t bytes) = 0;

  virtual void synchronize() = 0;
  // Makes another library's stream wait for the queue. The host does not wait.
  virtual void hand_over(uintptr_t stream) = 0;

 protected:
  static constexpr size_t padded(size_t bytes) { return (bytes / 256 + 1) * 256; }
  ~Device() = default;
};

// Throws DeviceError, with the reason, if that device cannot be used here.
STATECAST_DECLARE_ON_DEVICES(Device& this_device())

inline Device& device_named(std::string_view name) {
  if (name == "emulated") return emulated::this_device();
  if (name != "cuda") throw DeviceError("there is no device named " + std::string(name));
#if defined(STATECAST_HAS_CUDA)
  return cuda::this_device();
#else
  throw DeviceError(
      "Statecast was built without CUDA: put nvcc (12 or later) on PATH, and install it again");
#endif
}

// Owns memory on a device, and frees it all at once. Keep one for a look, or make one for a frame:
// the device recycles blocks.
class DeviceArena {
 public:
  explicit DeviceArena(Device& device) : device_(device) {}
  DeviceArena(const DeviceArena&) = delete;
  ~DeviceArena() {
    for (void* block : blocks_) device_.release(block);
  }

  Device& device() const { return device_; }

  template <class Value>
  Value* make(size_t count) {
    static_assert(std::is_trivially_copyable_v<Value>);
    blocks_.push_back(nullptr);  // First, so that a failure here leaks nothing.
    return static_cast<Value*>(blocks_.back() = device_.allocate(count * sizeof(Value)));
  }

  template <class Value>
  Value* zeros(size_t count) {
    Value* values = make<Value>(count);
    device_.zero(values, count * sizeof(Value));
    return values;
  }

  // Null stays null.
  template <class Value>
  Value* copy(const Value* on_host, size_t count) {
    if (!on_host) return nullptr;
    Value* values = make<Value>(count);
    device_.upload(values, on_host, count * sizeof(Value));
    return values;
  }

  template <class Range>
  auto copy(const Range& on_host) {
    return std::span(copy(on_host.data(), on_host.size()), on_host.size());
  }

 private:
  Device& device_;
  std::vector<void*> blocks_;
};

}  // namespace statecast
