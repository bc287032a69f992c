#include "statecast/checks.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace statecast {
namespace {

// Whether it is UTF-8 of at most `most` characters.
bool is_text(const std::string& text, size_t most) {
  constexpr uint32_t kLeast[4] = {0, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < text.size(); --most) {
    const uint8_t lead = static_cast<uint8_t>(text[at++]);
    const int more = (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    if (most == 0 || (lead & 0xc0) == 0x80 || lead > 0xf4) return false;
    uint32_t code = lead & (more ? 0x3fu >> more : 0x7fu);
    for (int i = 0; i < more; ++i) {  // The string's closing zero ends one that is cut short.
      if ((text[at] & 0xc0) != 0x80) return false;
      code = code << 6 | (text[at++] & 0x3fu);
    }
    if (code < kLeast[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return false;
  }
  return true;
}

bool is_color(const wire::Floats& color) { return color.empty() || are_sound(color, 3); }

bool is_direction(const wire::Floats& v) {
  return are_sound(v, 3) && std::abs(v[0]) + std::abs(v[1]) + std::abs(v[2]) > 1e-9f;
}

bool is_within(float number, float most = 1e12f) {
  return is_sound(number) && number >= 0 && number <= most;
}

template <class T, class Test>
bool all_packed(const wire::Bytes& triples, Test test) {
  if (triples.empty() || triples.size() % 12) return false;
  for (size_t at = 0; at < triples.size(); at += sizeof(T)) {
    T item;
    std::memcpy(&item, &triples[at], sizeof(T));
    if (!test(item)) return false;
  }
  return true;
}

}  // namespace

wire::Attribute Value::named(const std::string& name) const {
  wire::Attribute attribute;
  attribute.name = name;
  if (auto* flag = std::get_if<bool>(&held)) attribute.flag = *flag;
  if (auto* integer = std::get_if<int64_t>(&held)) attribute.integer = *integer;
  if (auto* number = std::get_if<double>(&held)) attribute.number = *number;
  if (auto* text = std::get_if<std::string>(&held)) attribute.text = *text;
  return attribute;
}

// By its bits, because games are built with fast maths, which assumes that NaN never happens.
bool is_sound(float number) {
  uint32_t bits;
  std::memcpy(&bits, &number, sizeof bits);
  return (bits & 0x7fffffff) <= 0x5368d4a5;
}

bool are_sound(const wire::Floats& numbers, size_t count) {
  return numbers.size() == count && std::all_of(numbers.begin(), numbers.end(), is_sound);
}

std::string as_text(std::string bytes) {
  if (!is_text(bytes, bytes.size())) {
    std::replace_if(bytes.begin(), bytes.end(), [](char byte) { return byte & 0x80; }, '?');
  }
  return bytes;
}

const char* name_fault(const std::string& name) {
  return is_text(name, 1024) ? nullptr : "a name must be UTF-8 of at most 1,024 characters";
}

const char* attribute_fault(const std::string& name, const Value& value) {
  const auto* text = std::get_if<std::string>(&value.held);
  if (text && !is_text(*text, 65'536)) return "a text must be UTF-8 of at most 65,536 characters";
  return name_fault(name);
}

const char* camera_fault(const wire::Camera& camera) {
  const uint64_t pixels = uint64_t{camera.width} * camera.height;
  if (!pixels || std::max(camera.width, camera.height) > 8192 || pixels > 7680 * 4320) {
    return "a frame has from 1 to 8,192 pixels a side, and at most 7680x4320 in all";
  }
  const wire::Floats &m = camera.world_from_camera, &clip = camera.clip_from_camera;
  if (!are_sound(m, 12) || !are_sound(clip, 16)) return "a camera needs 12 and 16 finite numbers";
  const float volume = m[0] * (m[5] * m[10] - m[6] * m[9]) - m[1] * (m[4] * m[10] - m[6] * m[8]) +
                       m[2] * (m[4] * m[9] - m[5] * m[8]);
  const bool is_singular = volume == 0 || clip[0] * clip[5] == clip[1] * clip[4] ||
                           clip[10] * clip[15] == clip[11] * clip[14];
  return is_singular ? "a camera is singular" : nullptr;
}

const char* kind_fault(const wire::Kind& kind) {
  if (!is_color(kind.color)) return "a colour needs three finite numbers";
  if (kind.proxy) {
    const size_t count = kind.proxy->vertices.size() / 12;
    const auto is_in_box = [](float x) { return is_within(std::abs(x), 1); };
    if (!all_packed<float>(kind.proxy->vertices, is_in_box) ||
        !all_packed<uint32_t>(kind.proxy->triangles, [&](uint32_t i) { return i < count; })) {
      return "a proxy needs vertices within [-1, 1], and triangles that name them";
    }
  }
  return name_fault(kind.key) ? name_fault(kind.key) : name_fault(kind.label);
}

const char* environment_fault(const wire::Environment& environment) {
  if (std::max(environment.lamps.size(), environment.decals.size()) > kMostNamed) {
    return "an environment has at most 1,024 lamps and 1,024 decals";
  }
  bool ok = is_color(environment.ambient) && is_color(environment.background);
  if (const auto& sun = environment.sun) {
    ok = ok && is_direction(sun->direction) && is_color(sun->color) && is_within(sun->shadow, 1) &&
         is_within(sun->shadow_fades_from) && is_within(sun->shadow_fades_to);
  }
  if (const auto& fog = environment.fog)
    ok = ok && are_sound(fog->color, 3) && is_within(fog->density);
  for (const wire::Lamp& lamp : environment.lamps) {
    ok = ok && are_sound(lamp.position, 3) && is_color(lamp.color) && is_within(lamp.range) &&
         is_sound(lamp.decay) && is_within(lamp.cone_degrees, 180) &&
         (lamp.direction.empty() || is_direction(lamp.direction));
  }
  for (const wire::Decal& decal : environment.decals) {
    ok = ok && !name_fault(decal.kind) && are_sound(decal.world_from_box, 12);
  }
  return ok ? nullptr : "a light has a number that is missing, out of range or not finite";
}

}  // namespace statecast
