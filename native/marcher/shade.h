// From a surface to its colour on screen. statecast_neural/bake/shader.py is the same in torch, and
// a test holds the two together. For kernel files only.
#pragma once

#include "marcher/outdoors.h"

STATECAST_KERNELS_BEGIN

// The knot below `at`, which runs from 0 to 1, and the fraction of the way to the next.
struct Knot {
  I below;
  F fraction;

  STATECAST_INLINE Knot(F at, int knots) {
    const F scaled = clamp(at, 0, 1) * float(knots - 1);
    below = min(to_int(scaled), splat(knots - 2));
    fraction = scaled - to_float(below);
  }

  // `offsets` and `step` are in bytes.
  STATECAST_INLINE F read(const void* curve, I offsets = I{}, int step = 4) const {
    offsets += below * step;
    if (step == 4) {
      const auto [low, high] = gather_pair(curve, offsets);
      return lerp(from_bits(low), from_bits(high), fraction);
    }
    return lerp(gather_float(curve, offsets), gather_float(curve, offsets + step), fraction);
  }
};

STATECAST_INLINE F3 under_decals(const Tables& look, const Lit& s) {
  const Mask covered = s.decal >= 0;
  if (!any(covered)) return s.root;
  const DecalPicture* pictures = look.decals.data();
  const I picture = (s.decal & covered) * int(sizeof(DecalPicture));
  const auto knot = [](F at, int knots) { return Knot(mul_add(at, 0.5f, 0.5f), knots); };
  const Knot x = knot(s.decal_point.x, kDecalSide), z = knot(s.decal_point.z, kDecalSide);
  constexpr int kTexel = 4 * sizeof(float), kLine = kDecalSide * kTexel;
  const auto channel = [&](int c) {
    const I line = picture + x.below * kLine + c * int(sizeof(float));
    return lerp(z.read(pictures, line, kTexel), z.read(pictures, line + kLine, kTexel), x.fraction);
  };
  const F opacity = channel(3) * knot(s.decal_point.y, kDecalKnots).read(pictures->fade, picture) *
                    knot(s.decal_facing, kDecalKnots).read(pictures->facing, picture);
  const F3 root{channel(0), channel(1), channel(2)};
  return select(covered, mul_add(root - s.root, opacity, s.root), s.root);
}

// Each input is loaded once for a block of outputs, whose sums then run side by side.
template <int kBlock, int kOutputs, int kInputs>
STATECAST_INLINE void layer(const float (&weights)[kOutputs][kInputs + 1], const F (&in)[kInputs],
                            F (&out)[kOutputs]) {
  static_assert(kOutputs % kBlock == 0);
  for (int first = 0; first < kOutputs; first += kBlock) {
    F sums[kBlock];
    for (int o = 0; o < kBlock; ++o) sums[o] = splat(weights[first + o][kInputs]);
    STATECAST_UNROLL(2)
    for (int i = 0; i < kInputs; ++i) {
      STATECAST_UNROLL(16)
      for (int o = 0; o < kBlock; ++o) sums[o] = mul_add(in[i], weights[first + o][i], sums[o]);
    }
    for (int o = 0; o < kBlock; ++o) out[first + o] = sums[o];
  }
}

STATECAST_INLINE F squared(F value, int times) {
  for (int i = 0; i < times; ++i) value *= value;
  return value;
}

STATECAST_INLINE F3 to_display(const Lighting& lighting, F3 radiance) {
  const auto toned = [&](F value) {
    value = clamp(value, 1e-4f, 1e9f);
    return Knot(sqrt(value / (1.0f + value)), kToneKnots).read(lighting.tone);
  };
  const F r = toned(radiance.x), g = toned(radiance.y), b = toned(radiance.z);
  const auto graded = [&](const float* row) {
    return clamp(mul_add(r, row[0], mul_add(g, row[1], mul_add(b, row[2], row[3]))), 0, 1);
  };
  return {graded(lighting.grade[0]), graded(lighting.grade[1]), graded(lighting.grade[2])};
}

// The share of a light that a rough surface mirrors, beside Lambert's: GGX microfacets (Walter et
// al., 2007), with Hammon's shadowing and Schlick's Fresnel term. `learned` is the roughness, and
// the strengths of a clear coat and of a metal.
STATECAST_INLINE F3 highlight(const Lit& s, F3 to_light, F3 albedo, const F* learned) {
  const F alpha = squared(mul_add(learned[0] / (1.0f + abs(learned[0])), 0.45f, 0.6f), 1);
  const F3 half = normalized(to_light + s.view);
  const F n_l = max(dot(s.normal, to_light), 0.02f), n_v = max(dot(s.normal, s.view), 0.02f);
  const F n_h = max(dot(s.normal, half), 0.0f), turned = 1.0f - dot(half, s.view);
  const F peak = alpha / mul_add(n_h * n_h, mul_add(alpha, alpha, splat(-1.0f)), splat(1.0f));
  const F lobe = 0.5f * peak * peak / lerp(2.0f * n_l * n_v, n_l + n_v, alpha);
  const F coat = mul_add(squared(turned, 2) * turned, 0.96f, 0.04f) * learned[1];
  return mul_add(albedo, learned[2], F3{coat, coat, coat}) * lobe;
}

STATECAST_INLINE F3 shade(const Stage& stage, const Sight& sight, const Lit& s) {
  const Lighting& lighting = stage.look->lighting;
  if (stage.look->kit.outdoors()) return to_display(lighting, outdoor_radiance(stage, sight, s));
  const Daylight& day = stage.daylight;
  const F3 to_sun = splat(day.to_sun), root = under_decals(*stage.look, s);
  const F n_l = dot(s.normal, to_sun), n_v = dot(s.normal, s.view);
  const F n_h = dot(s.normal, normalized(to_sun + s.view));

  F learned[kShaderOutputs] = {};
  if (any(s.learned)) {
    const F inputs[kShaderInputs] = {n_l,
                                     n_v,
                                     n_h,
                                     squared(max(n_h, 0.0f), 4),
                                     squared(1.0f - clamp(n_v, 0, 1), 2),
                                     dot(to_sun, s.view),
                                     s.normal.y,
                                     2.0f * n_v * s.normal.y - s.view.y,
                                     s.sunlit,
                                     (root.x + root.y + root.z) * (1.0f / 3),
                                     s.features[0] + s.place[6],
                                     s.features[1] + s.place[7],
                                     s.latent[0],
                                     s.latent[1],
                                     s.latent[2],
                                     s.latent[3]};
    F hidden[kShaderHidden];
    layer<8>(lighting.hidden, inputs, hidden);
    for (F& unit : hidden) unit = max(unit, 0.0f);
    layer<13>(lighting.output, hidden, learned);
    for (F& value : learned) value = select(s.learned, value, F{});
  }

  for (int c = 0; c < 3; ++c) learned[c] += s.place[c], learned[6 + c] += s.place[3 + c];

  const F3 sun = splat(day.sun) * (s.sunlit * lighting.strengths.sun);
  const F3 ambient =
      mul_add(splat(day.ambient), splat(lighting.strengths.ambient), splat(lighting.ambient));
  const F3 gain{1.0f + learned[0], 1.0f + learned[1], 1.0f + learned[2]};
  F3 light = ambient * gain * gain * s.open + F3{learned[4], learned[4], learned[4]};
  light = mul_add(sun, max(n_l, 0.0f) + learned[3], light);
  light = mul_add(s.lamps, splat(lighting.strengths.lamps), light);
  F3 gloss = mul_add(sun, learned[5], F3{learned[6], learned[7], learned[8]});
  gloss = mul_add(s.glints, 4.0f * learned[9], gloss);
  const F3 albedo = root * root;
  F3 radiance = mul_add(gloss, splat(0.25f), albedo * light);
  if (any(s.sunlit > 0.0f)) {
    radiance = mul_add(sun * highlight(s, to_sun, albedo, learned + 10), max(n_l, 0.0f), radiance);
  }
  if (any(dot(s.to_lamps, s.to_lamps) > 0.0f)) {
    const F3 mirrored = highlight(s, normalized(s.to_lamps), albedo, learned + 10);
    radiance = mul_add(s.lamps * mirrored, splat(lighting.strengths.lamps), radiance);
  }
  const F haze = s.haze * std::abs(lighting.strengths.fog);
  const F clear = 1.0f / (1.0f + haze * (1.0f + haze * mul_add(haze, 1.0f / 6, 0.5f)));
  return to_display(lighting, mul_add(radiance - splat(day.fog), clear, splat(day.fog)));
}

// The sky is stored as it is shown, on an unfolded octahedron. A ray sees it in the direction of
// its point at a depth of one metre, so that parallel rays too see a whole sky, as they do in
// Godot.
STATECAST_INLINE F3 sky(const Stage& stage, F3 direction) {
  const Tables& look = *stage.look;
  if (look.kit.outdoors())
    return to_display(look.lighting, outdoor_sky(stage, normalized(direction)));
  if (look.sky.empty()) return to_display(look.lighting, splat(stage.daylight.background));
  const F3 d = direction * (1.0f / (abs(direction.x) + abs(direction.y) + abs(direction.z)));
  const Mask above = d.y >= 0.0f;
  const F u = select(above, d.x, copysign(1.0f - abs(d.z), d.x));
  const F v = select(above, d.z, copysign(1.0f - abs(d.x), d.z));
  const Knot column(mul_add(u, 0.5f, 0.5f), look.sky_side),
      row(mul_add(v, 0.5f, 0.5f), look.sky_side);
  const I at = (row.below * look.sky_side + column.below) * 4;
  const uint32_t *top = look.sky.data(), *bottom = top + look.sky_side;
  const WordPair upper = gather_pair(top, at), lower = gather_pair(bottom, at);
  const auto channel = [&](int k) {
    return lerp(lerp(byte_at(upper.first, k), byte_at(upper.second, k), column.fraction),
                lerp(byte_at(lower.first, k), byte_at(lower.second, k), column.fraction),
                row.fraction) *
           (1.0f / 255);
  };
  return {channel(0), channel(1), channel(2)};
}

STATECAST_KERNELS_END
