// The device that stands in for a GPU. Its work is done by the time that a call returns.
#include <cstring>
#include <new>

#include "shared/device.h"

namespace statecast::emulated {
namespace {

class EmulatedDevice final : public Device {
 public:
  bool is_cuda() const override { return false; }
  std::string description() const override { return "the GPU's kernels, run on the CPU"; }

  void* allocate(size_t bytes) override {
    // Fresh pages are zero, which would hide a kernel that reads what nothing wrote.
    return std::memset(::operator new(padded(bytes), kAlignment), 0xa5, padded(bytes));
  }
  void release(void* block) noexcept override { ::operator delete(block, kAlignment); }

  void upload(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void download(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }
  void zero(void* block, size_t bytes) override { std::memset(block, 0, bytes); }

  void synchronize() override {}
  void hand_over(uintptr_t) override {}

 private:
  static constexpr std::align_val_t kAlignment{256};
};

}  // namespace

Device& this_device() {
  static EmulatedDevice device;
  return device;
}

}  // namespace statecast::emulated
