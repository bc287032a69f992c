// Rays that are under way, packed so that no lane idles. For kernel files only.
//
// Neighbouring rays need very different numbers of steps, so a packet that waits for its slowest
// ray wastes most of its lanes. A crowd holds each number of each ray in a column, and closes the
// gaps that finished rays leave.
#pragma once

#include <array>
#include <bit>

#include "shared/lanes.h"

STATECAST_KERNELS_BEGIN

// Moves the lanes of a mask to the front. It writes a whole vector.
struct Packer {
  I order;
  int count;

  STATECAST_INLINE explicit Packer(Mask mask) {
    const unsigned bits = bitmask(mask);
    count = std::popcount(bits);
#if defined(STATECAST_TARGET_AVX512)
    order = (I)_mm512_maskz_compress_epi32(__mmask16(bits), (__m512i)lane_index());
#elif defined(STATECAST_TARGET_DEVICE)
    order = I{};
#else
    static constexpr auto kOrders = [] {
      std::array<uint32_t, 1 << kLanes> orders{};
      for (unsigned set = 0; set < orders.size(); ++set) {
        for (int lane = kLanes; lane--;) {
          if (set >> lane & 1) orders[set] = orders[set] << 4 | lane;
        }
      }
      return orders;
    }();
    order = (I)(splat(kOrders[bits]) >> (U)(lane_index() * 4)) & 15;
#endif
  }

  STATECAST_INLINE void write(int32_t* to, I lanes) const {
#if defined(STATECAST_TARGET_AVX512)
    store(to, (I)_mm512_permutexvar_epi32((__m512i)order, (__m512i)lanes));
#elif defined(STATECAST_TARGET_AVX2)
    store(to, (I)_mm256_permutevar8x32_epi32((__m256i)lanes, (__m256i)order));
#else
    for (int lane = 0; lane < kLanes; ++lane) to[lane] = lanes[order[lane]];
#endif
  }
};

// A `Packet` is a struct of nothing but lanes, and has `each(visit)` to go through them.
template <class Packet, int kCapacity>
struct Crowd {
  static constexpr int kColumns = sizeof(Packet) / sizeof(I);
  // Room for a last whole vector, and so that columns do not compete for one cache set.
  static constexpr int kLength = kCapacity + kLanes;

  alignas(sizeof(I)) int32_t columns[kColumns][kLength];
  int count = 0;

  STATECAST_INLINE void add(Packet packet, Mask lanes) { count += put(count, packet, lanes); }

  // Returns how many were written.
  STATECAST_INLINE int put(int at, Packet packet, Mask lanes) {
    const Packer packer(lanes);
    int column = 0;
    packet.each([&](auto& values) __attribute__((always_inline)) {
      packer.write(columns[column++] + at, (I)values);
    });
    return packer.count;
  }

  // Lanes past `count` hold leftovers.
  STATECAST_INLINE Packet get(int at) const {
    Packet packet;
    int column = 0;
    packet.each([&](auto& values) __attribute__((always_inline)) {
      std::memcpy(&values, columns[column++] + at, sizeof values);
    });
    return packet;
  }
};

STATECAST_KERNELS_END
