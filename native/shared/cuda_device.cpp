// The first GPU. The runtime is linked statically and looks for the driver on its first call, so a
// module that holds this file loads on a machine that has neither.
#include <algorithm>
#include <cstring>
#include <mutex>

#include "shared/cuda_calls.h"

namespace statecast::cuda {
namespace {

__global__ void do_nothing() {}

void require_gpu() {
  int driver = 0, count = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    throw DeviceError("no NVIDIA driver is installed");
  }
  check(cudaGetDeviceCount(&count), "find a GPU");
  if (count == 0) throw DeviceError("there is no NVIDIA GPU");
}

class CudaDevice final : public Device {
 public:
  CudaDevice() {
    require_gpu();
    const OnFirstGpu on;
    cudaDeviceProp gpu;
    check(cudaGetDeviceProperties(&gpu, 0), "describe the GPU");
    description_ = std::string(gpu.name) + ", compute capability " + std::to_string(gpu.major) +
                   "." + std::to_string(gpu.minor);
    do_nothing<<<1, 1, 0, STATECAST_QUEUE>>>();
    check(cudaGetLastError(), "run this build's kernels (install Statecast again on this machine)");

    cudaMemPoolProps where{};
    where.allocType = cudaMemAllocationTypePinned;
    where.location.type = cudaMemLocationTypeDevice;
    check(cudaMemPoolCreate(&pool_, &where), "make a memory pool");
    uint64_t kept = kKeptBytes;
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept), "size its pool");
    for (Staging& staging : stagings_) {
      check(cudaMallocHost(&staging.bytes, kStagingBytes), "pin memory");
      check(cudaEventCreateWithFlags(&staging.sent, cudaEventDisableTiming), "make an event");
    }
    check(cudaEventCreateWithFlags(&handed_, cudaEventDisableTiming), "make an event");
  }

  bool is_cuda() const override { return true; }
  std::string description() const override { return description_; }

  void* allocate(size_t bytes) override {
    const OnFirstGpu on;
    void* block;
    check(cudaMallocFromPoolAsync(&block, padded(bytes), pool_, STATECAST_QUEUE), "allocate");
    return block;
  }

  // It fails only after an error that has been reported, or as the process ends.
  void release(void* block) noexcept override {
    const OnFirstGpu on;
    if (block && cudaFreeAsync(block, STATECAST_QUEUE) != cudaSuccess) cudaGetLastError();
  }

  // A copy from ordinary memory may wait for the queue, so bytes pass through pinned memory. They
  // go in pieces, so that one crosses the bus while the next is being staged.
  void upload(void* to, const void* from, size_t bytes) override {
    const OnFirstGpu on;
    const std::lock_guard lock(mutex_);
    for (size_t done = 0; done < bytes;) {
      const size_t size = std::min(bytes - done, size_t(kPieceBytes));
      void* staged = std::memcpy(stage(size), static_cast<const char*>(from) + done, size);
      check(cudaMemcpyAsync(static_cast<char*>(to) + done, staged, size, cudaMemcpyHostToDevice,
                            STATECAST_QUEUE),
            "upload");
      done += size;
    }
  }

  void download(void* to, const void* from, size_t bytes) override {
    const OnFirstGpu on;
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, STATECAST_QUEUE), "download");
    synchronize();
  }

  void zero(void* block, size_t bytes) override {
    const OnFirstGpu on;
    check(cudaMemsetAsync(block, 0, bytes, STATECAST_QUEUE), "clear memory");
  }

  void synchronize() override {
    const OnFirstGpu on;
    check(cudaStreamSynchronize(STATECAST_QUEUE), "finish its work");
  }

  void hand_over(uintptr_t stream) override {
    const OnFirstGpu on;
    const std::lock_guard lock(mutex_);
    check(cudaEventRecord(handed_, STATECAST_QUEUE), "mark its queue");
    check(cudaStreamWaitEvent(reinterpret_cast<cudaStream_t>(stream), handed_), "order streams");
  }

 private:
  static constexpr size_t kKeptBytes = size_t(1) << 30;  // Of freed memory, for later frames.
  static constexpr size_t kStagingBytes = 16 << 20, kPieceBytes = 1 << 20;

  struct Staging {
    char* bytes;
    cudaEvent_t sent;
  };

  // The host waits here only if it is a whole staging buffer ahead of the GPU.
  char* stage(size_t bytes) {
    if (used_ + bytes > kStagingBytes) {
      check(cudaEventRecord(stagings_[current_].sent, STATECAST_QUEUE), "mark its queue");
      check(cudaEventSynchronize(stagings_[1 - current_].sent), "finish an upload");
      current_ = 1 - current_, used_ = 0;
    }
    char* start = stagings_[current_].bytes + used_;
    used_ += padded(bytes);
    return start;
  }

  std::string description_;
  cudaMemPool_t pool_;
  std::mutex mutex_;  // For all that follows.
  Staging stagings_[2];
  size_t current_ = 0, used_ = 0;
  cudaEvent_t handed_;
};

}  // namespace

Device& this_device() {
  static CudaDevice& device = *new CudaDevice;  // Arrays may outlive static destructors.
  return device;
}

}  // namespace statecast::cuda
