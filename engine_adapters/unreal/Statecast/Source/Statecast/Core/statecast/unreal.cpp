#include "statecast/unreal.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "statecast/hmac.h"
#include "statecast/protobuf.h"

namespace statecast::unreal {
namespace {

// Statecast's axis i is Unreal's axis kAxis[i], times kSign[i].
constexpr size_t kAxis[3] = {1, 2, 0};
constexpr double kSign[3] = {1, 1, -1};
// A point of Statecast's camera space, times these, is in Unreal's view space.
constexpr double kViewScale[4] = {100, 100, -100, 1};
constexpr double kLeastExtent = 0.05, kFarthest = 1e6;

float narrow(double number) { return static_cast<float>(number); }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return (c >= 'a' && c <= 'z') || (c & 0x80); }

}  // namespace

Bounds Bounds::between(const Vector& low, const Vector& high) {
  const auto half = [](double from, double to) { return std::max((to - from) / 2, kLeastExtent); };
  return {{(low.x + high.x) / 2, (low.y + high.y) / 2, (low.z + high.z) / 2},
          {half(low.x, high.x), half(low.y, high.y), half(low.z, high.z)}};
}

Bounds Bounds::around(const std::vector<Vector>& points) {
  Vector low = points.empty() ? Vector() : points[0], high = low;
  for (const Vector& p : points) {
    low = {std::min(low.x, p.x), std::min(low.y, p.y), std::min(low.z, p.z)};
    high = {std::max(high.x, p.x), std::max(high.y, p.y), std::max(high.z, p.z)};
  }
  return between(low, high);
}

wire::Floats to_direction(const Vector& v) { return {narrow(v.y), narrow(v.z), narrow(-v.x)}; }
wire::Floats to_point(const Vector& p) { return to_direction({p.x / 100, p.y / 100, p.z / 100}); }

wire::Camera to_camera(const Lens& lens) {
  wire::Camera camera;
  camera.width = lens.width;
  camera.height = lens.height;
  const wire::Floats eye = to_point(lens.origin);
  for (size_t row = 0; row < 3; ++row) {
    for (size_t column = 0; column < 3; ++column) {
      const double entry = lens.view_rotation[kAxis[row]][column];
      camera.world_from_camera.push_back(narrow(kSign[row] * kSign[column] * entry));
    }
    camera.world_from_camera.push_back(eye[row]);
  }
  // Clip space has any scale. This one makes a perspective w metres.
  const double scale = lens.projection[2][3] != 0 ? 0.01 : 1;
  for (size_t row = 0; row < 4; ++row) {
    for (size_t column = 0; column < 4; ++column) {
      const auto& from = lens.projection[column];
      const double entry = row == 2 ? from[3] - 2 * from[2] : from[row];  // z / w from -1 to 1.
      camera.clip_from_camera.push_back(narrow(scale * kViewScale[column] * entry));
    }
  }
  return camera;
}

Lens to_lens(const wire::Camera& camera) {
  const wire::Floats &pose = camera.world_from_camera, &clip = camera.clip_from_camera;
  Lens lens{camera.width, camera.height, {-100.0 * pose[11], 100.0 * pose[3], 100.0 * pose[7]}};
  lens.view_rotation[3][3] = 1;
  for (size_t row = 0; row < 3; ++row) {
    for (size_t column = 0; column < 3; ++column) {
      lens.view_rotation[kAxis[row]][column] = kSign[row] * kSign[column] * pose[4 * row + column];
    }
  }
  const double scale = clip[14] != 0 ? 100 : 1;
  for (size_t row = 0; row < 4; ++row) {
    for (size_t column = 0; column < 4; ++column) {
      const double entry = clip[4 * row + column], w = clip[12 + column];
      lens.projection[column][row] =
          scale / kViewScale[column] * (row == 2 ? (w - entry) / 2 : entry);
    }
  }
  return lens;
}

Matrix to_matrix(const wire::Floats& transform) {
  Matrix matrix{};
  matrix[3][3] = 1;
  for (size_t row = 0; row < 3; ++row) {
    for (size_t column = 0; column < 3; ++column) {
      matrix[kAxis[column]][kAxis[row]] = kSign[row] * kSign[column] * transform[4 * row + column];
    }
    matrix[3][kAxis[row]] = 100 * kSign[row] * transform[4 * row + 3];
  }
  return matrix;
}

Matrix to_axes(const Lens& lens) {
  const Matrix& m = lens.view_rotation;
  const auto axis = [&](size_t i) { return Matrix::value_type{m[0][i], m[1][i], m[2][i], 0}; };
  return {axis(2), axis(0), axis(1), {lens.origin.x, lens.origin.y, lens.origin.z, 1}};
}

std::optional<std::array<double, 2>> to_screen(const Lens& lens, const Vector& point) {
  const Vector& eye = lens.origin;
  const Vector seen =
      transformed({point.x - eye.x, point.y - eye.y, point.z - eye.z}, lens.view_rotation);
  const Vector clip = transformed(seen, lens.projection);
  const double w = seen.z * lens.projection[2][3] + lens.projection[3][3];
  if (w <= 0) return {};
  return {{(1 + clip.x / w) / 2, (1 - clip.y / w) / 2}};
}

void move_camera_instead(wire::Capture& capture) {
  const wire::Floats staged = std::exchange(capture.staged_from_world, {});
  if (staged.empty()) return;
  wire::Floats moved(12);
  for (size_t i = 0; i < 12; ++i) {
    for (size_t k = 0; k < 3; ++k) {  // A rotation's inverse is its transpose.
      const float shift = i % 4 == 3 ? staged[4 * k + 3] : 0;
      moved[i] +=
          staged[4 * k + i / 4] * (capture.camera->world_from_camera[4 * k + i % 4] - shift);
    }
  }
  capture.camera->world_from_camera = moved;
}

bool needs_proxy(const Bounds& bounds, const Vector& scale) {
  const auto is_long = [](double extent) { return std::abs(extent) > 400 ? 1 : 0; };
  const Vector& e = bounds.extent;
  return is_long(e.x * scale.x) + is_long(e.y * scale.y) + is_long(e.z * scale.z) >= 2;
}

wire::Proxy to_proxy(const std::vector<Vector>& vertices, const wire::Handles& triangles,
                     const Bounds& bounds) {
  const Vector &c = bounds.centre, &e = bounds.extent;
  wire::Floats in_box;
  for (const Vector& v : vertices) {
    for (double each : {(v.y - c.y) / e.y, (v.z - c.z) / e.z, (c.x - v.x) / e.x}) {
      in_box.push_back(narrow(std::clamp(each, -1.0, 1.0)));
    }
  }
  wire::Proxy proxy;
  proxy.vertices = wire::packed(in_box);
  proxy.triangles = wire::packed(triangles);
  return proxy;
}

wire::Handles grid_triangles(uint32_t side, const std::vector<bool>& is_hole) {
  wire::Handles triangles;
  for (uint32_t a = 0; a + side + 1 < side * side; ++a) {
    const uint32_t b = a + 1, c = a + side, d = c + 1;
    if (b % side == 0 || is_hole[a] || is_hole[b] || is_hole[c] || is_hole[d]) continue;
    triangles.insert(triangles.end(), {a, d, b, a, c, d});
  }
  return triangles;
}

void to_depth(const Lens& lens, std::vector<float>& depth) {
  const double slope = lens.projection[2][2], offset = lens.projection[3][2];
  const double farthest = slope < 0 ? std::min(-0.999 * offset / slope, kFarthest) : kFarthest;
  for (float& each : depth) {
    each = is_sound(each) && each < farthest ? each / 100 : std::numeric_limits<float>::infinity();
  }
}

std::string to_category(const std::string& asset_name) {
  std::string name = asset_name, words;
  for (std::string prefix : {"BP_", "SM_", "SK_", "SKM_"}) {
    if (name.rfind(prefix, 0) == 0) name.erase(0, prefix.size());
  }
  if (name.size() > 2 && name.compare(name.size() - 2, 2, "_C") == 0) name.resize(name.size() - 2);
  char before = '_';
  for (size_t i = 0; i < name.size(); before = name[i++]) {
    const char c = name[i];
    if (!is_upper(c) && !is_lower(c)) continue;
    const bool goes_on = is_lower(c) ? is_lower(before) || is_upper(before)
                                     : is_upper(before) && !is_lower(name[i + 1]);
    if (!goes_on && !words.empty()) words += ' ';
    words += is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return words.empty() ? "thing" : words;
}

std::string to_key(const std::string& description) {
  std::string key;
  for (char byte : hmac_sha256("kind", description).substr(0, 8)) {
    for (int shift : {4, 0}) key += "0123456789abcdef"[static_cast<uint8_t>(byte) >> shift & 15];
  }
  return key;
}

}  // namespace statecast::unreal
