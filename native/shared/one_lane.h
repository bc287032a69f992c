// A vector of one lane, for devices, where a thread takes the place of a lane. It follows the rules
// of the vector extensions, so that a kernel means the same on both: a comparison gives all ones or
// all zeros, a cast keeps the bits, and a scalar operand is broadcast. It has no `?:`; use
// `select`.
#pragma once

#include <cstdint>
#include <cstring>

#include "shared/isa.h"

#define STATECAST_ARITHMETIC(op)                                                             \
  friend STATECAST_INLINE Lane operator op(Lane a, Lane b) { return T(a.value op b.value); } \
  friend STATECAST_INLINE Lane& operator op## = (Lane & a, Lane b) { return a = a op b; }
#define STATECAST_COMPARISON(op)                                      \
  friend STATECAST_INLINE Lane<int32_t> operator op(Lane a, Lane b) { \
    return a.value op b.value ? -1 : 0;                               \
  }

STATECAST_KERNELS_BEGIN

template <class T>
struct Lane {
  T value;

  Lane() = default;
  STATECAST_INLINE constexpr Lane(T value) : value(value) {}
  template <class Other>
  STATECAST_INLINE explicit Lane(Lane<Other> other) {
    std::memcpy(&value, &other.value, sizeof value);
  }

  STATECAST_INLINE T& operator[](int) { return value; }
  STATECAST_INLINE T operator[](int) const { return value; }
  STATECAST_INLINE Lane operator-() const { return T(-value); }
  STATECAST_INLINE Lane operator~() const { return T(~value); }

  // clang-format off
  STATECAST_ARITHMETIC(+) STATECAST_ARITHMETIC(-) STATECAST_ARITHMETIC(*) STATECAST_ARITHMETIC(/)
  STATECAST_ARITHMETIC(%) STATECAST_ARITHMETIC(&) STATECAST_ARITHMETIC(|) STATECAST_ARITHMETIC(^)
  STATECAST_ARITHMETIC(<<) STATECAST_ARITHMETIC(>>)
  STATECAST_COMPARISON(==) STATECAST_COMPARISON(!=) STATECAST_COMPARISON(<)
  STATECAST_COMPARISON(<=) STATECAST_COMPARISON(>) STATECAST_COMPARISON(>=)
  // clang-format on
};

STATECAST_KERNELS_END

#undef STATECAST_ARITHMETIC
#undef STATECAST_COMPARISON
