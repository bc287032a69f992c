// One source, several instruction sets.
//
// A kernel file is compiled once for each instruction set (see KERNELS in CMakeLists.txt). Its code
// stands between STATECAST_KERNELS_BEGIN and STATECAST_KERNELS_END, after every #include, which
// puts it in that set's own namespace and turns the instructions on for those functions alone. The
// file as a whole has no -mavx2: the linker keeps one copy of each inline function, and an AVX2
// copy of std::vector's would crash the portable path on an older processor.
//
//   draw.h       namespace statecast { STATECAST_DECLARE_KERNEL(void draw(const Job& job)) }
//   draw.cpp     STATECAST_KERNELS_BEGIN  void draw(const Job& job) {...}  STATECAST_KERNELS_END
//   any caller   STATECAST_DISPATCH(draw)(job);
#pragma once

#include <cstdlib>
#include <string_view>

#include "shared/anywhere.h"

#if defined(__clang__)
#define STATECAST_TARGET_BEGIN(features) \
  STATECAST_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define STATECAST_TARGET_END STATECAST_PRAGMA(clang attribute pop)
#else
#define STATECAST_TARGET_BEGIN(features) \
  STATECAST_PRAGMA(GCC push_options) STATECAST_PRAGMA(GCC target(features))
#define STATECAST_TARGET_END STATECAST_PRAGMA(GCC pop_options)
#endif

#if defined(__CUDACC__)
#define STATECAST_KERNELS_BEGIN namespace statecast::cuda {
#define STATECAST_KERNELS_END }
#elif defined(STATECAST_TARGET_DEVICE)
#define STATECAST_KERNELS_BEGIN namespace statecast::emulated {
#define STATECAST_KERNELS_END }
#elif defined(STATECAST_TARGET_AVX512)
#define STATECAST_KERNELS_BEGIN                                                          \
  STATECAST_TARGET_BEGIN(                                                                \
      "avx2,fma,bmi,bmi2,avx512f,avx512dq,avx512bw,avx512vl,avx512vbmi,avx512vpopcntdq") \
  namespace statecast::avx512 {
#define STATECAST_KERNELS_END \
  }                           \
  STATECAST_TARGET_END
#elif defined(STATECAST_TARGET_AVX2)
#define STATECAST_KERNELS_BEGIN STATECAST_TARGET_BEGIN("avx2,fma") namespace statecast::avx2 {
#define STATECAST_KERNELS_END \
  }                           \
  STATECAST_TARGET_END
#else
#define STATECAST_KERNELS_BEGIN namespace statecast::portable {
#define STATECAST_KERNELS_END }
#endif

#define STATECAST_DECLARE_KERNEL(...) \
  namespace portable {                \
  __VA_ARGS__;                        \
  }                                   \
  namespace avx2 {                    \
  __VA_ARGS__;                        \
  }                                   \
  namespace avx512 {                  \
  __VA_ARGS__;                        \
  }

#if defined(STATECAST_HAS_X86_KERNELS)
#define STATECAST_DISPATCH(kernel)                                               \
  (::statecast::isa() == ::statecast::Isa::kAvx512 ? ::statecast::avx512::kernel \
   : ::statecast::isa() == ::statecast::Isa::kAvx2 ? ::statecast::avx2::kernel   \
                                                   : ::statecast::portable::kernel)
#else
#define STATECAST_DISPATCH(kernel) (::statecast::portable::kernel)
#endif

namespace statecast {

// Each needs all that those before it need.
enum class Isa { kPortable, kAvx2, kAvx512 };
inline constexpr const char* kIsaNames[] = {"portable", "avx2", "avx512"};

inline Isa widest_isa() {
#if defined(STATECAST_HAS_X86_KERNELS)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::kPortable;
  // These two came last (Ice Lake, Zen 4). Earlier processors slow their clocks for wide lanes.
  const bool wide = __builtin_cpu_supports("avx512vbmi") &&
                    __builtin_cpu_supports("avx512vpopcntdq") &&
                    __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return wide ? Isa::kAvx512 : Isa::kAvx2;
#else
  return Isa::kPortable;
#endif
}

// Settled on first use. STATECAST_ISA in the environment may name a narrower one.
inline Isa isa() {
  static const Isa chosen = [] {
    const char* forced = std::getenv("STATECAST_ISA");
    for (int i = 0; forced && i < int(widest_isa()); ++i) {
      if (std::string_view(forced) == kIsaNames[i]) return Isa(i);
    }
    return widest_isa();
  }();
  return chosen;
}

inline const char* instruction_set() { return kIsaNames[int(isa())]; }

}  // namespace statecast
