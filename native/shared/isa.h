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

#if !defined(STATECAST_TARGET_AVX2)
#define STATECAST_KERNELS_BEGIN namespace statecast::portable {
#define STATECAST_KERNELS_END }
#elif defined(__clang__)
#define STATECAST_KERNELS_BEGIN                                                 \
  _Pragma(                                                                      \
      "clang attribute push(__attribute__((target(\"avx2,fma\"))), apply_to = " \
      "function)") namespace statecast::avx2 {
#define STATECAST_KERNELS_END \
  }                           \
  _Pragma("clang attribute pop")
#else
#define STATECAST_KERNELS_BEGIN \
  _Pragma("GCC push_options") _Pragma("GCC target(\"avx2,fma\")") namespace statecast::avx2 {
#define STATECAST_KERNELS_END \
  }                           \
  _Pragma("GCC pop_options")
#endif

#define STATECAST_DECLARE_KERNEL(...) \
  namespace portable {                \
  __VA_ARGS__;                        \
  }                                   \
  namespace avx2 {                    \
  __VA_ARGS__;                        \
  }

#if defined(STATECAST_HAS_AVX2)
#define STATECAST_DISPATCH(kernel) \
  (::statecast::uses_avx2() ? ::statecast::avx2::kernel : ::statecast::portable::kernel)
#else
#define STATECAST_DISPATCH(kernel) (::statecast::portable::kernel)
#endif

#define STATECAST_INLINE inline __attribute__((always_inline))

namespace statecast {

// Settled on first use. STATECAST_ISA=portable in the environment forces the portable kernels.
inline bool uses_avx2() {
#if defined(STATECAST_HAS_AVX2)
  static const bool chosen = [] {
    const char* forced = std::getenv("STATECAST_ISA");
    if (forced && std::string_view(forced) == "portable") return false;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  }();
  return chosen;
#else
  return false;
#endif
}

inline const char* instruction_set() { return uses_avx2() ? "avx2" : "portable"; }

}  // namespace statecast
