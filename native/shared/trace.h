// Packets of rays against a triangle hierarchy (bvh.h). The lanes may start and point anywhere, and
// walk the tree together. For kernel files only.
//
// The triangle test follows Woop, Benthin and Wald's watertight one: each corner is sheared into a
// plane in which the ray is the origin. A corner lands on the same spot for every triangle that
// shares it, so neighbours agree on which side of an edge the ray passes.
#pragma once

#include "shared/bvh.h"
#include "shared/rays.h"

STATECAST_KERNELS_BEGIN

struct MeshHit {
  Mask found;
  F t;         // Where nothing is found, the far end of the interval.
  F3 normal;   // Unit length in the mesh's space, facing the ray; zero where nothing is found.
  I triangle;  // Into `Mesh::triangles`.
};

namespace tracing {

// One axis of the test against a node: t = bound * step + offset.
struct Axis {
  F step, low_offset, high_offset;
};

STATECAST_INLINE Axis prepare_axis(F origin, F direction) {
  const F step = 1.0f / copysign(max(abs(direction), 1e-20f), direction);
  // Nodes grow by more than either test can round, so that they lose no hit.
  const F margin = mul_add(abs(origin), 1e-6f, 1e-6f);
  return {step, -(origin + margin) * step, -(origin - margin) * step};
}

STATECAST_INLINE Interval clip(Interval within, const Axis& axis, float low, float high) {
  const F a = mul_add(axis.step, low, axis.low_offset);
  const F b = mul_add(axis.step, high, axis.high_offset);
  return {max(min(a, b), within.near), min(max(a, b), within.far)};
}

// Two vectors across the ray. They drop its longest axis, which may differ from lane to lane.
struct Shear {
  F3 u, v;
};

STATECAST_INLINE Shear prepare_shear(F3 d) {
  const F x = abs(d.x), y = abs(d.y), z = abs(d.z), zero{}, one = splat(1.0f);
  const Mask along_x = (x >= y) & (x >= z), along_y = y >= z;
  const F3 s = d * (-1.0f / select(along_x, d.x, select(along_y, d.y, d.z)));
  return {
      select(along_x, F3{s.y, one, zero}, select(along_y, F3{zero, s.z, one}, F3{one, zero, s.x})),
      select(along_x, F3{s.z, zero, one}, select(along_y, F3{one, s.x, zero}, F3{zero, one, s.y}))};
}

// The lanes whose line passes through the triangle.
STATECAST_INLINE Mask pierces(const Triangle& triangle, F3 origin, const Shear& shear) {
  const F3 a = splat(triangle.a) - origin, b = splat(triangle.b) - origin;
  const F3 c = splat(triangle.c) - origin;
  const F au = dot(a, shear.u), bu = dot(b, shear.u), cu = dot(c, shear.u);
  const F av = dot(a, shear.v), bv = dot(b, shear.v), cv = dot(c, shear.v);
  // Not fused: an edge must give exactly the opposite number when it is taken the other way.
  const F ab = au * bv - av * bu, bc = bu * cv - bv * cu, ca = cu * av - cv * au;
  // All three are zero for a triangle seen edge on, which is a miss.
  return (min(min(ab, bc), ca) >= 0.0f) ^ (max(max(ab, bc), ca) <= 0.0f);
}

template <bool kClosest>
STATECAST_INLINE MeshHit trace(const Mesh& mesh, const Rays& rays, Interval within, Mask active) {
  MeshHit hit{Mask{}, within.far, F3{}, I{}};
  active &= within.near <= within.far;
  if (!any(active)) return hit;
  const auto& [origin, direction] = rays;
  const Axis x = prepare_axis(origin.x, direction.x), y = prepare_axis(origin.y, direction.y);
  const Axis z = prepare_axis(origin.z, direction.z);
  const Shear shear = prepare_shear(direction);
  const int leader = first_lane(active);  // Its direction orders the children.
  const bool falls[3] = {direction.x[leader] < 0, direction.y[leader] < 0, direction.z[leader] < 0};

  uint32_t stack[kBvhDepth + 1];
  int waiting = 0;
  for (uint32_t index = 0;;) {
    const BvhNode& node = mesh.nodes[index];
    Interval inside = clip({within.near, hit.t}, x, node.low.x, node.high.x);
    inside = clip(clip(inside, y, node.low.y, node.high.y), z, node.low.z, node.high.z);
    const Mask entered = active & (inside.near <= inside.far);
    if (any(entered)) {
      if (node.count == 0) {
        stack[waiting++] = node.first + !falls[node.axis];
        index = node.first + falls[node.axis];
        continue;
      }
      for (uint32_t i = node.first; i < node.first + node.count; ++i) {
        const Triangle& triangle = mesh.triangles[i];
        Mask found = entered & pierces(triangle, origin, shear);
        if (!any(found)) continue;
        const Double3 a = widen(triangle.a);
        const Double3 area = cross(widen(triangle.b) - a, widen(triangle.c) - a);
        const F3 normal = splat(narrow(kClosest ? statecast::normalized(area) : area));
        const F slope = dot(normal, direction);
        const F t = dot(normal, splat(triangle.a) - origin) / slope;
        found &= (t >= within.near) & (t <= hit.t) & (slope != 0.0f);
        if (mesh.one_sided) found &= kClosest ? slope < 0.0f : slope > 0.0f;
        hit.found |= found;
        if constexpr (kClosest) {
          hit.t = select(found, t, hit.t);
          hit.normal = select(found, normal * copysign(splat(1.0f), -slope), hit.normal);
          hit.triangle = select(found, splat(int32_t(i)), hit.triangle);
        } else {
          active &= ~found;
          if (!any(active)) return hit;
        }
      }
    }
    if (waiting == 0) return hit;
    index = stack[--waiting];
  }
}

}  // namespace tracing

// The first hit of each active lane with near <= t <= far. Rays are in the box's coordinates.
STATECAST_ANYWHERE inline MeshHit closest_hit(const Mesh& mesh, const Rays& rays,
                                              const Interval& within, Mask active) {
  return tracing::trace<true>(mesh, rays, within, active);
}

// The active lanes that hit anything with near <= t <= far. These rays run towards a light, so a
// one-sided triangle stops those that come from behind it.
STATECAST_ANYWHERE inline Mask any_hit(const Mesh& mesh, const Rays& rays, const Interval& within,
                                       Mask active) {
  return tracing::trace<false>(mesh, rays, within, active).found;
}

STATECAST_KERNELS_END
