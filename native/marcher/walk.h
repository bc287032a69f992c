// Sphere tracing (Hart, 1996) through fields' signed distances. For kernel files only.
//
// Each step waits on a read that often misses the cache. So all the rays of a crowd ask for their
// bricks in one tight loop, where the misses overlap, and then all take their steps. A ray carries
// what it needs of its field, so one crowd serves many parts.
#pragma once

#include "marcher/crowd.h"
#include "marcher/stage.h"
#include "shared/rays.h"

STATECAST_KERNELS_BEGIN

inline constexpr float kPenumbra = 0.03f;    // Metres
inline constexpr float kLongestWalk = 1e4f;  // Voxels

STATECAST_INLINE F lerp(F a, F b, F fraction) { return mul_add(b - a, fraction, a); }

STATECAST_INLINE F byte_at(I words, int byte) {
  return to_float((I)((U)words >> unsigned(8 * byte) & 255u));
}

template <class Visit, class... Lanes>
STATECAST_INLINE void visit_all(const Visit& visit, Lanes&... lanes) {
  (visit(lanes), ...);
}

// Rays in their fields' grids, with the voxel for their unit of length.
struct Walk {
  U brick, corner;  // Of its cell. `Walks` reads the first as a column.
  U first, x_step, y_step;
  F3 point, direction;
  F left, overstep;
  I ray;  // In its bundle.

  template <class Visit>
  STATECAST_INLINE void each(const Visit& visit) {
    visit_all(visit, brick, corner, first, x_step, y_step, point.x, point.y, point.z, direction.x,
              direction.y, direction.z, left, overstep, ray);
  }

  // Returns how much of the ray parameter a voxel is.
  STATECAST_INLINE F start(const Part& part, const Rays& local, Interval within, int packet) {
    const F length = sqrt(dot(local.direction, local.direction)), t_a_voxel = 1.0f / length;
    point = point_at(local, within.near) + splat(part.half);
    direction = local.direction * t_a_voxel;
    left = min((within.far - within.near) * length, kLongestWalk);
    first = splat(part.bricks.first), overstep = splat(part.overstep);
    x_step = splat(part.bricks.x_step), y_step = splat(part.bricks.y_step);
    ray = lane_index() + packet * kLanes;
    return t_a_voxel;
  }

  // A point that rounding has put just outside its grid gives what lies beyond next to no weight.
  STATECAST_INLINE void find_cell() {
    corner = U{};
    const auto split = [&](F at) __attribute__((always_inline)) {
      const I cell = to_int(at), whole = to_int(mul_add(to_float(cell), 1.0f / kBrickCells, 0.1f));
      corner = corner << 2u | (((U)cell + (U)whole) & 3u);  // The cell less three of the whole.
      return (U)whole;
    };
    brick = first + split(point.x) * x_step;
    brick += split(point.y) * y_step;
    brick += split(point.z);
  }

  // From the cell's two faces. The bytes are interpolated before they are decoded
  // (`encode_distance` in model.py); their scale is concave, so that can only shorten a step.
  STATECAST_INLINE F distance(WordPair faces) const {
    const I low = faces.first, high = faces.second;
    const auto fraction = [](F at) { return at - to_float(to_int(at)); };
    const F x = fraction(point.x), y = fraction(point.y), z = fraction(point.z);
    const auto edge = [&](int byte) { return lerp(byte_at(low, byte), byte_at(high, byte), x); };
    const F code = lerp(lerp(edge(0), edge(1), z), lerp(edge(2), edge(3), z), y);
    return max(mul_add(code, 1.0f / 32, -4.0f), mul_add(code, 0.5f, -94.0f));
  }
};

// What walks found.
struct Answer {
  I ray, part;
  F value;

  template <class Visit>
  STATECAST_INLINE void each(const Visit& visit) {
    visit_all(visit, ray, part, value);
  }
};

struct Step {
  Mask goes_on, answers;
  Answer answer;
};

// Finds the ray parameter at which rays first pass from outside to inside. One that starts inside
// sees out, as it does through the back faces of a mesh.
struct SightWalk : Walk {
  I row;
  F t, t_a_voxel;
  // A ray that has crossed a surface goes back to where the line between its last two distances
  // puts it, for one more read. Then `stride` is negative, and `left` is the second of them.
  F before, stride;

  template <class Visit>
  STATECAST_INLINE void each(const Visit& visit) {
    Walk::each(visit), visit_all(visit, row, t, t_a_voxel, before, stride);
  }

  SightWalk() = default;
  STATECAST_INLINE SightWalk(const Part& part, uint32_t index, const Rays& local, Interval within,
                             int packet) {
    t_a_voxel = start(part, local, within, packet);
    row = splat(int32_t(index)), t = within.near, before = stride = F{};
  }

  STATECAST_INLINE Step step(F distance) {
    const Mask settling = stride < 0.0f;
    const Mask crossed = ~settling & (distance <= 0.0f) & (before > 0.0f);
    const F after = select(settling, left, distance);
    const F per_distance = stride / max(before - after, 1e-9f);
    const F other = select(distance > 0.0f, after, before);
    const F to_surface = per_distance * other * distance / (distance - other);
    const F found = mul_add(select(distance != other, to_surface, F{}), t_a_voxel, t);

    const Mask goes_on = crossed | (~settling & (left > 0.0f));
    const F move = select(crossed, per_distance * distance, min(abs(distance) + overstep, left));
    point = mul_add(direction, move, point), t = mul_add(move, t_a_voxel, t);
    left = select(crossed, distance, left - move);
    stride = select(crossed, -stride, move), before = select(crossed, before, distance);
    return {goes_on, settling, {ray, row, found}};
  }
};

// Finds how narrowly rays to the sun clear a field, from 0 (blocked) to 1 (by a whole penumbra).
struct SunWalk : Walk {
  F clearance, penumbra, widest, slack;

  template <class Visit>
  STATECAST_INLINE void each(const Visit& visit) {
    Walk::each(visit), visit_all(visit, clearance, penumbra, widest, slack);
  }

  // The penumbra starts at half of `lift`, the height from which the rays set out, so that a
  // surface does not shade itself.
  SunWalk() = default;
  STATECAST_INLINE SunWalk(const Part& part, const Rays& local, Interval within, F lift,
                           int packet) {
    const F along = within.near / start(part, local, within, packet);
    clearance = splat(1.0f), penumbra = mul_add(along, 0.2f, lift * (0.5f / part.voxel));
    widest = min(splat(kPenumbra / part.voxel), 2.0f);              // A grid's margin is no wider.
    slack = part.finish.is_piece ? 0.4f * min(widest, 1.0f) : F{};  // Or leaves close every gap.
  }

  STATECAST_INLINE Step step(F distance) {
    clearance = clamp(min((distance + slack) / min(penumbra, widest), clearance), 0, 1);
    const F move = abs(distance) + overstep;
    point = mul_add(direction, move, point), left -= move;
    penumbra = mul_add(move, 0.2f, penumbra);
    const Mask goes_on = (left > 0.0f) & (clearance > 0.0f);
    return {goes_on, ~goes_on & (clearance < 1.0f), {ray, I{}, clearance}};
  }
};

// The two faces, across X, of a cell in each of these bricks. A face is four bytes, Z fastest.
STATECAST_INLINE WordPair read_faces(const uint8_t* distances, const uint32_t* bricks, U corner) {
#if defined(STATECAST_TARGET_AVX512)
  // One shuffle picks all eight out of a brick.
  const U low = corner * 0x01010101u + 0x05040100u, high = low + 0x10101010u;
  __m512i halves[2] = {_mm512_unpacklo_epi32((__m512i)low, (__m512i)high),
                       _mm512_unpackhi_epi32((__m512i)low, (__m512i)high)};
  STATECAST_UNROLL(16)
  for (int lane = 0; lane < kLanes; ++lane) {
    __m512i& half = halves[lane >> 1 & 1];
    const __mmask64 place = 0xffull << 8 * (lane / 4 * 2 + lane % 2);
    half = _mm512_mask_permutexvar_epi8(half, place, half,
                                        _mm512_load_si512(distances + bricks[lane]));
  }
  return {(I)_mm512_shuffle_ps((F)halves[0], (F)halves[1], 0x88),
          (I)_mm512_shuffle_ps((F)halves[0], (F)halves[1], 0xdd)};
#else
  const auto face = [&](int offset) __attribute__((always_inline)) {
    const I vertex = (I)(load(bricks) + corner) + offset;
    if constexpr (kLanes == 1) {
      const uint8_t* at = distances + vertex[0];
      return splat(int32_t(at[0] | at[1] << 8 | at[4] << 16 | uint32_t(at[5]) << 24));
    } else {
      const auto [near, far] = gather_pair(distances, vertex);
      return (near & 0xffff) | (I)((U)far << 16u);
    }
  };
  return {face(0), face(16)};
#endif
}

// Walks of one sort. Each answer is handed to hear(ray, part, value).
template <class AnyWalk, class Hear>
class Walks {
 public:
  STATECAST_INLINE Walks(const Tables& look, const Hear& hear)
      : bricks_(look.bricks), distances_(look.distances.data()), hear_(hear) {}

  STATECAST_INLINE void add(AnyWalk walk, Mask lanes) {
    find_cell(walk);
    if constexpr (kLanes == 1) {
      walk_alone(walk);
    } else {
      if (crowd_.count + kLanes > kCapacity) thin_to(kCapacity / 2);
      crowd_.add(walk, lanes);
    }
  }

  // Until no more than this many are still walking.
  STATECAST_INLINE void thin_to(int count) {
    if constexpr (kLanes > 1) {
      while (crowd_.count > count) take_turn();
    }
  }

 private:
  static constexpr int kCapacity = kLanes == 1 ? 1 : 20 * kLanes;

  // A ray that has gone astray reads some other brick, but never past the last.
  STATECAST_INLINE void find_cell(AnyWalk& walk) const {
    walk.find_cell();
    const U last = splat(uint32_t(bricks_.size() - 1));
    walk.brick = select(walk.brick < last, walk.brick, last);
  }

  STATECAST_INLINE void walk_alone(AnyWalk walk) {
    for (;; find_cell(walk)) {
      const F distance =
          walk.distance(read_faces(distances_, &bricks_[walk.brick[0]], walk.corner));
      const auto [goes_on, answers, answer] = walk.step(distance);
      if (any(answers)) hear_(answer.ray[0], answer.part[0], answer.value[0]);
      if (!any(goes_on)) return;
    }
  }

  __attribute__((noinline)) void take_turn() {
    const int count = crowd_.count;
    const uint32_t* list = bricks_.data();
    const uint8_t* distances = distances_;
    uint32_t bricks[kCapacity + kLanes];
    STATECAST_UNROLL(8)
    for (int at = 0; at < count; ++at) {
      bricks[at] = list[uint32_t(crowd_.columns[0][at])];
      __builtin_prefetch(distances + bricks[at]);
    }
    store(bricks + count, U{});
    Crowd<Answer, kCapacity> answers;
    int kept = 0, heard = 0;
    for (int at = 0; at < count; at += kLanes) {
      AnyWalk walk = crowd_.get(at);
      const Step step =
          walk.step(walk.distance(read_faces(distances, bricks + at, walk.corner & 63u)));
      const Mask real = lane_index() < count - at;
      find_cell(walk);
      kept += crowd_.put(kept, walk, step.goes_on & real);
      heard += answers.put(heard, step.answer, step.answers & real);
    }
    crowd_.count = kept;
    const auto& [rays, parts, values] = answers.columns;
    for (int i = 0; i < heard; ++i) hear_(rays[i], parts[i], std::bit_cast<float>(values[i]));
  }

  std::span<const uint32_t> bricks_;
  const uint8_t* distances_;
  Hear hear_;
  Crowd<AnyWalk, kCapacity> crowd_;
};

STATECAST_KERNELS_END
