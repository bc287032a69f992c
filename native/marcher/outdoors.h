// Light under a kit's own sky, which follows the sun. statecast_neural/kit/weather.py has the same
// sky for the path tracer, and a test holds the two together. For kernel files only.
#pragma once

#include "marcher/surroundings.h"

STATECAST_KERNELS_BEGIN

STATECAST_INLINE F3 mix(F3 a, F3 b, F share) { return mul_add(b - a, share, a); }

// With neither clouds nor hills. `way` has unit length.
STATECAST_INLINE F3 clear_sky(const Stage& stage, F3 way) {
  const Weather& weather = stage.weather;
  const F low = 1.0f - clamp(way.y, 0, 1), lower = low * low * low;
  const F apart = 1.0f - dot(way, splat(stage.daylight.to_sun));
  const F3 air = mix(splat(weather.zenith), splat(weather.horizon), lower * lower);
  return mul_add(splat(weather.glow), 1.0f / mul_add(apart, 14.0f, 1.0f), air);
}

STATECAST_ANYWHERE inline F3 outdoor_sky(const Stage& stage, F3 way) {
  const Weather& weather = stage.weather;
  const Covering& clouds = stage.look->kit.clouds;
  const auto read = [&](F scale, F(&channels)[kChannels]) {
    RowReads<2> reads;
    plan_texels(reads, splat(clouds.side), splat(clouds.first), way.x * scale, way.z * scale, I{},
                splat(1.0f));
    reads.sum(stage.look->kit.texels.data(), channels);
  };
  const F3 clear = clear_sky(stage, way);
  const F disc = eased((dot(way, splat(stage.daylight.to_sun)) - 0.9993f) * 2000.0f);
  F t[kChannels];
  read(1.0f / (clouds.period * (max(way.y, 0.0f) + 0.22f)), t);
  const F3 cloud = mix(mix(clear, splat(weather.cloud), splat(0.42f)), splat(weather.cloud), t[1]);
  F3 color = mul_add(splat(weather.glow), 12.0f * disc, clear);
  color = mix(color, cloud, t[0] * eased(way.y * 7.0f - 0.1f));
  if (!any(way.y < 0.13f)) return color;
  read(0.3f / sqrt(max(way.x * way.x + way.z * way.z, 1e-6f)), t);
  const auto ridge = [&](F height, float density) {
    const F below = height - way.y;
    const F mist = density * (1.0f - 0.45f * clamp(below * 14.0f, 0, 1));
    color = mix(color, mix(clear, splat(weather.land), mist), eased(mul_add(below, 250.0f, 0.5f)));
  };
  ridge(t[2] * 0.12f, 0.45f), ridge(t[3] * 0.06f, 0.75f);
  return color;
}

// How much of the sky the things nearby leave open to these points.
STATECAST_ANYWHERE inline F under_halos(const Stage& stage, const Sight& sight, const Lit& s) {
  F open = splat(1.0f);
  const TileLists& bins = stage.halo_bins;
  for (const uint32_t entry : bins.entries(bins.tile_at(sight.pixels.x0, sight.pixels.y0))) {
    const Footprint& box = bins[entry];
    if (!any((sight.depth > box.nearest) & (sight.part >= 0))) break;
    if (intersect(box.pixels(), sight.pixels).empty()) continue;
    const Halo& halo = stage.halos[box.row];
    const F3 p = carry(halo.box_from_stage, s.position);
    const Mask inside = (max(max(abs(p.x), abs(p.y)), abs(p.z)) < 1.0f) & (s.owner != halo.owner);
    if (!any(inside)) continue;
    constexpr float kMiddle = (kHaloSide - 1) / 2.0f;
    const F x = clamp(mul_add(p.x, kMiddle, kMiddle), 0, kHaloSide - 1.001f);
    const F z = clamp(mul_add(p.z, kMiddle, kMiddle), 0, kHaloSide - 1.001f);
    const uint8_t* picture = &stage.look->kit.halos[size_t(halo.picture) * kHaloSide * kHaloSide];
    const auto line = [&](int below) {
      const I pair = gather(picture, (to_int(z) + below) * kHaloSide + to_int(x));
      return lerp(byte_at(pair, 0), byte_at(pair, 1), x - floor(x));
    };
    const F hidden = lerp(line(0), line(1), z - floor(z)) * (1.0f - p.y * p.y) * (1.0f / 255);
    open *= select(inside, 1.0f - hidden, splat(1.0f));
  }
  return open;
}

// Light reaches a surface in ten ways, whose weights are fitted to path-traced frames.
STATECAST_ANYWHERE inline F3 outdoor_radiance(const Stage& stage, const Sight& sight,
                                              const Lit& s) {
  const Daylight& day = stage.daylight;
  const F3 to_sun = splat(day.to_sun), sun = splat(day.sun), sky = splat(day.ambient);
  const F3 albedo = s.root * s.root;
  const F n_l = dot(s.normal, to_sun), lit = max(n_l, 0.0f) * s.sunlit;
  const F clearing = under_halos(stage, sight, s), open = s.open * clearing;
  const F up = mul_add(s.normal.y, 0.5f, 0.5f), nook = s.open * (1.0f - s.open);
  const F smooth = lit * (1.0f - s.scatter), behind_eye = dot(s.view, to_sun) + 1.0f;
  const F3 on_ground = mul_add(sun, max(to_sun.y, 0.0f), sky);
  const F3 terms[kLightTerms] = {
      sun * (smooth * s.open),                    // Straight from the sun, in the open
      sun * (smooth * (1.0f - s.open)),           // and in nooks, where small shadows fall.
      sun * (s.sunlit * s.scatter),               // Onto facets too small to see,
      sun * (s.sunlit * s.scatter * behind_eye),  // which hide their shadows from one side.
      sky * (open * up),                          // From the sky,
      on_ground * (open * (1.0f - up)),           // from the ground,
      on_ground * (s.open - open),                // and from neighbours.
      sun * albedo * (nook * (n_l + 1.0f)),       // From its own sunlit parts,
      on_ground * albedo * (1.0f - s.open),       // and from deep within it.
      sun *
          (open * (1.0f - up) * (n_l + 1))};  // The ground on its sunny side is not in its shadow.
  F3 light = s.lamps;
  for (int k = 0; k < kLightTerms; ++k)
    light = light + terms[k] * splat(stage.look->kit.weights[k]);
  F3 radiance = albedo * F3{max(light.x, 0.0f), max(light.y, 0.0f), max(light.z, 0.0f)};

  if (const Mask coated = s.roughness > 0.0f; any(coated)) {
    const F n_v = clamp(dot(s.normal, s.view), 0.02f, 1), grazing = (1.0f - n_v) * (1.0f - n_v);
    const F mirrors = mul_add(grazing * grazing * (1.0f - n_v), 1.0f - s.roughness, splat(0.04f));
    // Ripples that a pixel averages away still spread its highlight.
    const F alpha = min(mul_add(s.pixel, 0.5f, max(s.roughness, 0.05f)), s.roughness + 0.08f);
    const F3 half = normalized(to_sun + s.view);
    const F n_h = max(dot(s.normal, half), 0.0f), turned = 1.0f - dot(half, s.view);
    const F peak = alpha / mul_add(n_h * n_h, alpha * alpha - 1.0f, splat(1.0f));
    const F fresnel = mul_add(turned * turned * turned * turned * turned, 0.96f, 0.04f);
    const F lobe = 0.5f * peak * peak / lerp(2.0f * lit * n_v, lit + n_v, alpha + 0.01f);
    F3 bounced = s.normal * (2.0f * n_v) - s.view;
    const F skyward = eased(bounced.y / s.roughness + 0.5f);
    bounced.y = max(bounced.y, 0.0f) + s.roughness;
    const F3 mirrored =
        mix(on_ground * splat(0.12f), clear_sky(stage, normalized(bounced)), skyward);
    const F3 glossy = mix(radiance, mirrored * open, mirrors);
    radiance = select(coated, mul_add(sun, lobe * fresnel * lit, glossy), radiance);
  }
  const F clear = 1.0f / (1.0f + s.haze * mul_add(s.haze, 0.5f, 1.0f));
  return mix(splat(day.fog), radiance, clear);
}

STATECAST_KERNELS_END
