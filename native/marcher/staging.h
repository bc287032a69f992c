// Sets a stage up from a shot's arrays, and owns what the stage points to.
#pragma once

#include <vector>

#include "marcher/stage.h"
#include "shared/bins.h"

namespace statecast {

// Arrays with a row for each part, and what the rest of the state comes to.
struct ShotArrays {
  size_t count;
  const float* world_from_box;
  const float* colors;
  const float* tints;
  const int32_t* field;  // -1 is clay.
  const int32_t* mesh;   // -1 is none.
  const int32_t* skin;   // -1 is none.
  const int32_t* joint;  // Of that skin.
  const uint32_t* ids;
  std::span<const Traits> traits;
  std::vector<Mesh> meshes;
  std::vector<const Skin*> skins;
  Daylight daylight;
  bool places;  // Whether this is the level that the look's places belong to.
  std::span<const Lamp> lamps;
  std::span<const DecalPose> decals;
  std::span<const Finish> finishes;      // Empty if the look has no kit, as are the rest.
  std::vector<const Triangle*> normals;  // At the corners of each mesh's triangles, or null.
  std::span<const HaloPose> halos;
  const float* world_from_halo = nullptr;
  Weather weather{};

  const Skin* skin_of(size_t row) const { return skin[row] < 0 ? nullptr : skins[skin[row]]; }
};

class Staging : public Stage {
 public:
  static constexpr size_t kMostLamps = 64;  // The nearest ones light the frame.
  // Past this many, the skins that look smallest are drawn as rigid pieces.
  static constexpr size_t kMostBentTriangles = 200'000;

  // It keeps its buffers from one shot to the next.
  void set(const Look& look, const View& view, const ShotArrays& shot);

 private:
  // A skinned mesh in its pose.
  struct Figure {
    const Skin* skin;
    double size;            // How large it looks.
    std::vector<int> rows;  // For each joint, as are the next two.
    std::vector<Matrix> joints;
    std::vector<BentPiece> pieces;
    std::vector<Matrix> blended;  // For each vertex, as are the points.
    std::vector<Float3> points;
  };

  void place_parts(const ShotArrays& shot);
  void dress_parts(const ShotArrays& shot);
  void place_halos(const ShotArrays& shot);
  void find_figures(const ShotArrays& shot);
  void bend_figures(const ShotArrays& shot);
  void bend(const ShotArrays& shot, Figure& figure);
  void place_sun(const ShotArrays& shot);
  void place_lamps(std::span<const Lamp> all);
  void place_decals(std::span<const DecalPose> all);
  Affine stage_from_box(const float* world_from_box) const;
  const float* bounds(size_t row) const {
    return reinterpret_cast<const float*>(world_from_bounds_.data() + row);
  }

  const Look* look_;
  std::vector<Part> parts_;
  Bins bins_, sun_bins_, halo_bins_;
  std::vector<Lamp> lamps_;
  std::vector<Decal> decals_;
  std::vector<Halo> halos_;
  std::vector<Matrix> world_from_bounds_;
  std::vector<uint8_t> skip_;
  std::vector<Figure> figures_;
  size_t figure_count_ = 0;
};

}  // namespace statecast
