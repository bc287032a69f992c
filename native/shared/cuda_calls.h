// Calling the CUDA runtime. For files that nvcc compiles.
#pragma once

#include <cuda_runtime.h>

#include "shared/device.h"

namespace statecast::cuda {

// The queue is the legacy default stream. Each extension module has its own copy of the runtime,
// and torch has another, but this stream is the same in all of them.
#define STATECAST_QUEUE cudaStreamLegacy

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Else the next launch would be blamed for it.
  throw DeviceError(std::string("CUDA failed to ") + doing + ": " + cudaGetErrorString(status));
}

// A thread's current GPU is shared with every library in the process, so it is put back.
class OnFirstGpu {
 public:
  OnFirstGpu() {
    if (cudaGetDevice(&before_) == cudaSuccess && before_ != 0) cudaSetDevice(0);
  }
  OnFirstGpu(const OnFirstGpu&) = delete;
  ~OnFirstGpu() {
    if (before_ != 0) cudaSetDevice(before_);
  }

 private:
  int before_ = 0;
};

}  // namespace statecast::cuda
