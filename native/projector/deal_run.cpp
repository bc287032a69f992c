// Bounds a run of boxes on screen, a box to a lane, and deals them to tiles by a counting sort.
//
// The bounds are in single precision, widened by more than it can round. A box for which that
// would be loose, or that the near plane cuts, is bounded on its own in double precision.
#include "projector/quads.h"
#include "projector/tiling.h"

STATECAST_KERNELS_BEGIN
namespace {

constexpr int kMostCopies = 8;
constexpr float kRounding = 3e-6f;  // Of the sum of the sizes of a result's terms.
constexpr float kLeastMargin = 0.01f, kMostMargin = 0.5f;  // Pixels.

// A linear measure of points that are given from the eye, in world axes.
struct Gauge {
  Float3 per_metre;
  float offset, steepest;

  Gauge(Double3 slope, double offset)
      : per_metre(narrow(slope)),
        offset(float(offset)),
        steepest(float(std::max({std::abs(slope.x), std::abs(slope.y), std::abs(slope.z)}))) {}
};

// What a gauge reads at the centres of boxes, and what each half-axis adds.
struct Reading {
  F centre, axes[3], error;

  STATECAST_INLINE Reading(const Gauge& gauge, const F* pose, F size) {
    const F3 slope = splat(gauge.per_metre);
    for (int i = 0; i < 3; ++i) axes[i] = dot(slope, {pose[i], pose[4 + i], pose[8 + i]});
    centre = dot(slope, {pose[3], pose[7], pose[11]}) + gauge.offset;
    error = mul_add(size, gauge.steepest, std::abs(gauge.offset)) * kRounding;
  }

  STATECAST_INLINE F reach() const { return abs(axes[0]) + abs(axes[1]) + abs(axes[2]); }

  STATECAST_INLINE F corner(int i) const {
    F sum = centre;
    for (int k = 0; k < 3; ++k) sum = i >> k & 1 ? sum + axes[k] : sum - axes[k];
    return sum;
  }
};

struct Lens {
  Float3 eye, eye_rest;  // Their sum has twice the precision.
  Gauge x, y, w, depth;  // A pixel position is (x / w, y / w).

  explicit Lens(const View& view) : Lens(view, view.pixel_from_camera * view.camera_from_world) {}
  Lens(const View& view, const Affine& pixel_from_world)
      : eye(narrow(view.world_from_camera.origin)),
        eye_rest(narrow(view.world_from_camera.origin - widen(eye))),
        x(pixel_from_world.transposed({1, 0, 0}), view.pixel_from_camera.origin.x),
        y(pixel_from_world.transposed({0, 1, 0}), view.pixel_from_camera.origin.y),
        w(pixel_from_world.transposed({0, 0, 1}), view.pixel_from_camera.origin.z),
        depth(view.camera_from_world.transposed({0, 0, -1}), 0) {}
};

struct Bounds {
  F nearest;
  I x0, y0, x1, y1;
  Mask seen, unsure;  // A box with a NaN or infinite number is unsure.
};

STATECAST_INLINE Bounds bound(const View& view, const Lens& lens, const float* poses) {
  F pose[12], size{};
  load_poses(pose, [poses](int lane) { return poses + 12 * lane; });
  pose[3] = pose[3] - lens.eye.x - lens.eye_rest.x;
  pose[7] = pose[7] - lens.eye.y - lens.eye_rest.y;
  pose[11] = pose[11] - lens.eye.z - lens.eye_rest.z;
  for (const F& entry : pose) size += abs(entry);

  const Reading depth(lens.depth, pose, size);
  const F reach = depth.reach() + depth.error, nearest = depth.centre - reach;
  const Mask finite = size + reach < 1e18f;
  const Mask beyond = (depth.centre + reach < float(view.near)) | (nearest > float(view.far));
  if (all(finite & beyond)) return {F{}, I{}, I{}, I{}, I{}, Mask{}, Mask{}};

  const Reading x(lens.x, pose, size), y(lens.y, pose, size), w(lens.w, pose, size);
  F x0 = splat(kInfinity), y0 = x0, x1 = -x0, y1 = -x0;
  STATECAST_UNROLL(8)
  for (int i = 0; i < 8; ++i) {
    const F scale = 1.0f / w.corner(i), across = x.corner(i) * scale, down = y.corner(i) * scale;
    x0 = min(x0, across), x1 = max(x1, across), y0 = min(y0, down), y1 = max(y1, down);
  }
  const F least_w = w.centre - w.reach() - w.error;
  const F error = mul_add(w.error, float(std::max(view.width, view.height)), max(x.error, y.error));
  const F margin = error / least_w + kLeastMargin;
  const Mask sure = (nearest >= float(view.near)) & (least_w > 1e-18f) & (margin < kMostMargin);
  // The first pixel whose centre lies past a position.
  const auto past = [](F at, int side) { return to_int(clamp(at + 0.5f, 0, float(side))); };
  Bounds bounds{nearest,
                past(x0 - margin, view.width),
                past(y0 - margin, view.height),
                past(x1 + margin, view.width),
                past(y1 + margin, view.height),
                finite & sure & ~beyond,
                ~(finite & (sure | beyond))};
  bounds.seen &= (bounds.x0 < bounds.x1) & (bounds.y0 < bounds.y1);
  return bounds;
}

// Whether the velocities and colours of a row of lanes are all finite.
STATECAST_INLINE bool is_sound(const Parts& parts, size_t row) {
  F zero{};
  for (const float* values : {parts.velocities + 3 * row, parts.colors + 3 * row}) {
    for (int i = 0; i < 3; ++i) zero = mul_add(load(values + i * kLanes), 0.0f, zero);
  }
  return all(zero == 0.0f);
}

// A copy of a box, on its way to a tile.
struct Card {
  uint32_t row;
  float nearest;
  uint32_t low, high;  // Corners, as y << 16 | x.
  uint32_t tile;

  Footprint footprint() const {
    return {row, nearest, uint16_t(low), uint16_t(low >> 16), uint16_t(high), uint16_t(high >> 16)};
  }
};

// Writes the box's cards, and returns their end.
STATECAST_INLINE Card* deal(Card* cards, const TileGrid& grid, Card card, Run& run) {
  const PixelRect tiles = grid.cells_of(card.footprint().pixels());
  if ((tiles.x1 - tiles.x0) * (tiles.y1 - tiles.y0) > kMostCopies) {
    run.large.push_back(card.footprint());
    return cards;
  }
  for (int y = tiles.y0; y < tiles.y1; ++y) {
    for (int x = tiles.x0; x < tiles.x1; ++x) card.tile = y * grid.columns() + x, *cards++ = card;
  }
  return cards;
}

Card* deal_exactly(Card* cards, const Job& job, const TileGrid& grid, uint32_t row, Run& run) {
  if (job.parts.is_broken(row)) {
    run.left_out.push_back(job.parts.ids[row]);
    return cards;
  }
  const Footprint box = footprint_of(job.view, job.parts.world_from_box, row);
  if (box.pixels().empty()) return cards;
  const auto corner = [](uint32_t x, uint32_t y) { return y << 16 | x; };
  return deal(cards, grid, {row, box.nearest, corner(box.x0, box.y0), corner(box.x1, box.y1), 0},
              run);
}

}  // namespace

void deal_run(const Job& job, const TileGrid& grid, uint32_t first, uint32_t end, Run& run) {
  thread_local std::vector<Card> threads_deck;
  std::vector<Card>& deck = threads_deck;
  run.large.clear(), run.left_out.clear();
  const Lens lens(job.view);
  size_t count = 0;
  for (uint32_t row = first; row < end; row += kLanes) {
    if (deck.size() < count + kLanes * kMostCopies) deck.resize(2 * count + kLanes * kMostCopies);
    Card* cards = deck.data() + count;
    unsigned unsure = (1u << std::min<uint32_t>(kLanes, end - row)) - 1;
    if (row + kLanes <= end && is_sound(job.parts, row)) {
      const Bounds box = bound(job.view, lens, job.parts.pose(row));
      const I column = box.x0 >> grid.shift_x, line = box.y0 >> grid.shift_y;
      const Mask alone =
          ((box.x1 - 1) >> grid.shift_x == column) & ((box.y1 - 1) >> grid.shift_y == line);
      const U low = (U)(box.y0 << 16 | box.x0), high = (U)(box.y1 << 16 | box.x1);
      const U tile = (U)(line * grid.columns() + column);
      const auto card = [&](int lane) {
        return Card{row + lane, box.nearest[lane], low[lane], high[lane], tile[lane]};
      };
      for (unsigned left = bitmask(box.seen & alone); left; left &= left - 1) {
        *cards++ = card(std::countr_zero(left));
      }
      for (unsigned left = bitmask(box.seen & ~alone); left; left &= left - 1) {
        cards = deal(cards, grid, card(std::countr_zero(left)), run);
      }
      unsure = bitmask(box.unsure);
    }
    for (; unsure; unsure &= unsure - 1) {
      cards = deal_exactly(cards, job, grid, row + std::countr_zero(unsure), run);
    }
    count = cards - deck.data();
  }

  // Each tile's counter first marks its end, and filling from the back walks it to its start.
  const std::span<const Card> cards(deck.data(), count);
  run.starts.assign(grid.tile_count() + 1, 0);
  for (const Card& card : cards) ++run.starts[card.tile];
  std::inclusive_scan(run.starts.begin(), run.starts.end(), run.starts.begin());
  if (run.small.size() < count) run.small.resize(count);
  for (const Card& card : cards) run.small[--run.starts[card.tile]] = card.footprint();
}

STATECAST_KERNELS_END
