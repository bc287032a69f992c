// The maps that are computed on request, from the part and depth that each pixel of a tile kept.
#include "projector/tile.h"

namespace statecast {
namespace {

// Calls write(offset in the tile, index in the frame, x, y) for each pixel.
template <class Write>
void for_each_pixel(const Job& job, const Tile& tile, Write write) {
  const PixelRect rect = tile.pixels;
  const size_t width = job.view.width;
  for (int y = rect.y0; y < rect.y1; ++y) {
    const int start = tile.offset(rect.x0, y) - rect.x0;
    for (int x = rect.x0; x < rect.x1; ++x) write(start + x, y * width + x, x, y);
  }
}

// Carries points of the part that was last asked for. Neighbouring pixels mostly share one.
struct PartSpace {
  uint32_t part = 0;
  Affine box_from_camera{}, previous_pixel_from_box{};

  void choose(const Job& job, uint32_t wanted) {
    if (wanted == part) return;
    part = wanted;
    const size_t start = 12 * size_t(part - 1);
    Affine box = job.view.camera_from_world * Affine::from_rows(job.parts.world_from_box + start);
    if (const BoxFaces faces(box); faces.flat) {
      // Any axis across a flat box gives its points the coordinate zero.
      box.axes[faces.largest] = normalized(faces.normals[faces.largest]);
    }
    box_from_camera = inverse(box);
    const View& before = job.previous_view;
    previous_pixel_from_box =
        before.pixel_from_camera *
        (before.camera_from_world * Affine::from_rows(job.parts.previous_world_from_box + start));
  }
};

void write_local_and_motion(const Job& job, const Tile& tile) {
  const Maps& maps = job.maps;
  PartSpace space;
  for_each_pixel(job, tile, [&](int from, size_t to, int x, int y) {
    Float3 local{};
    float right = 0, down = 0;
    if (tile.part[from] != 0) {
      space.choose(job, tile.part[from]);
      const Double3 point =
          space.box_from_camera.point(job.view.unproject(x + 0.5, y + 0.5, tile.depth[from]));
      local = narrow(point);
      // A point that was behind the camera, or in a NaN pose, came from no pixel.
      const Double3 was = space.previous_pixel_from_box.point(point);
      if (was.z > 0 && std::isfinite(was.x + was.y + was.z)) {
        right = float(x + 0.5 - was.x / was.z), down = float(y + 0.5 - was.y / was.z);
      }
    }
    if (maps.local) {
      maps.local[3 * to] = std::clamp(local.x, -1.0f, 1.0f);
      maps.local[3 * to + 1] = std::clamp(local.y, -1.0f, 1.0f);
      maps.local[3 * to + 2] = std::clamp(local.z, -1.0f, 1.0f);
    }
    if (maps.motion) maps.motion[2 * to] = right, maps.motion[2 * to + 1] = down;
  });
}

}  // namespace

void write_surface_maps(const Job& job, const Tile& tile) {
  const Maps& maps = job.maps;
  if (maps.part) {
    for_each_pixel(job, tile,
                   [&](int from, size_t to, int, int) { maps.part[to] = tile.part[from]; });
  }
  if (maps.bone) {
    for_each_pixel(job, tile, [&](int from, size_t to, int, int) {
      maps.bone[to] = tile.part[from] != 0 ? job.parts.bones[tile.part[from] - 1] : 0;
    });
  }
  if (maps.normal) {
    for_each_pixel(job, tile, [&](int from, size_t to, int, int) {
      for (int k = 0; k < 3; ++k) maps.normal[3 * to + k] = tile.normal[k][from];
    });
  }
  if (maps.local || maps.motion) write_local_and_motion(job, tile);
}

}  // namespace statecast
