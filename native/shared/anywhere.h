// Function qualifiers. Whatever a kernel calls needs one of these (or to be constexpr, or a lambda
// within such a function), so that nvcc compiles it for the GPU as well as for the host.
#pragma once

#if defined(__CUDACC__)
#define STATECAST_ANYWHERE __host__ __device__
#else
#define STATECAST_ANYWHERE
#endif

#define STATECAST_INLINE STATECAST_ANYWHERE inline __attribute__((always_inline))

#define STATECAST_PRAGMA(text) _Pragma(#text)
#if defined(__CUDA_ARCH__)
#define STATECAST_UNROLL(times) STATECAST_PRAGMA(unroll times)
#elif defined(__CUDACC__)
#define STATECAST_UNROLL(times)
#else
#define STATECAST_UNROLL(times) STATECAST_PRAGMA(GCC unroll times)
#endif
