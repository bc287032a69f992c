// Launching kernels on a device (device.h). For DEVICE sources only.
//
// A kernel is a struct of plain values and device pointers, with a const call operator that is
// marked STATECAST_INLINE. Its threads meet only through the atomics below: with no shared memory
// and no barriers, a loop on the CPU does exactly what the GPU does.
#pragma once

#include "shared/device.h"
#include "shared/isa.h"

#if defined(__CUDACC__)
#include "shared/cuda_calls.h"
#else
#include "shared/pool.h"
#endif

STATECAST_KERNELS_BEGIN

// Adds to a uint32_t or a uint64_t, and returns what it held.
template <class Count>
STATECAST_INLINE Count atomic_add(Count* count, std::type_identity_t<Count> more) {
#if defined(__CUDA_ARCH__)
  using Word = std::conditional_t<sizeof(Count) == 4, unsigned, unsigned long long>;
  return atomicAdd(reinterpret_cast<Word*>(count), Word(more));
#else
  return __atomic_fetch_add(count, more, __ATOMIC_RELAXED);
#endif
}

namespace launching {

inline constexpr uint32_t kBlock = 128;  // Threads.
// A warp is 8 x 4 pixels, whose rays mostly meet the same things.
inline constexpr int kBlockWidth = 8, kBlockHeight = kBlock / kBlockWidth;

template <class Kernel>
inline constexpr bool kCanBePassed = std::is_trivially_copyable_v<Kernel> && sizeof(Kernel) <= 4000;

#if defined(__CUDACC__)
// As a grid constant, a kernel is read in place, where each thread would otherwise copy it.
template <class Kernel>
__global__ void __launch_bounds__(kBlock)
    run(const __grid_constant__ Kernel kernel, uint32_t count) {
  const uint32_t index = blockIdx.x * kBlock + threadIdx.x;
  if (index < count) kernel(index);
}

template <class Kernel>
__global__ void __launch_bounds__(kBlock)
    run_pixels(const __grid_constant__ Kernel kernel, int width, int height) {
  const int x = blockIdx.x * kBlockWidth + threadIdx.x, y = blockIdx.y * kBlockHeight + threadIdx.y;
  if (x < width && y < height) kernel(x, y);
}
#endif

}  // namespace launching

// Calls kernel(index) for each index below `count`, in any order. All of them finish before
// anything later in the queue starts.
template <class Kernel>
void launch(uint32_t count, const Kernel& kernel) {
  using namespace launching;
  static_assert(kCanBePassed<Kernel>);
  if (count == 0) return;
  const uint32_t blocks = (count - 1) / kBlock + 1;
#if defined(__CUDACC__)
  const OnFirstGpu on;
  run<<<blocks, kBlock, 0, STATECAST_QUEUE>>>(kernel, count);
  check(cudaGetLastError(), "launch a kernel");
#else
  // Each block runs backwards, so that a kernel which counts on an order fails here too.
  parallel_for(blocks, [&](size_t block) {
    const uint32_t first = uint32_t(block) * kBlock;
    for (uint32_t index = first + std::min(kBlock, count - first); index-- > first;) kernel(index);
  });
#endif
}

// Calls kernel(x, y) for each pixel.
template <class Kernel>
void launch_pixels(int width, int height, const Kernel& kernel) {
  using namespace launching;
  static_assert(kCanBePassed<Kernel>);
  if (width <= 0 || height <= 0) return;
#if defined(__CUDACC__)
  const OnFirstGpu on;
  const dim3 blocks((width - 1) / kBlockWidth + 1, (height - 1) / kBlockHeight + 1);
  const dim3 threads(kBlockWidth, kBlockHeight);
  run_pixels<<<blocks, threads, 0, STATECAST_QUEUE>>>(kernel, width, height);
  check(cudaGetLastError(), "launch a kernel");
#else
  const auto at = [width, kernel = &kernel](uint32_t i) { (*kernel)(i % width, i / width); };
  launch(uint32_t(width) * height, at);
#endif
}

STATECAST_KERNELS_END
