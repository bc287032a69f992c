// A frame, on the CPU (tiling.h) or on a device. A tile depends on no other, so the number of
// threads cannot change a map.
#include "projector/project.h"

#include "projector/tiling.h"

namespace statecast {
namespace {

// Every tile visits every run, so there are few. A shorter run is not worth waking a thread for.
constexpr size_t kMostRuns = 32, kShortestRun = 4096;
constexpr size_t kLongestTask = 10;  // Tiles.

struct Workspace {
  Run runs[kMostRuns];
  std::vector<Footprint> large;
  Bins bins;
  std::vector<size_t> shares;
};

// The first tile of each task, then the end. A task ends by waiting for its writes to reach memory,
// so the first are long. The last are short, so that threads finish together.
void share_out(size_t tiles, size_t threads, std::vector<size_t>& starts) {
  starts.assign(1, 0);
  while (const size_t left = tiles - starts.back()) {
    starts.push_back(starts.back() + std::clamp<size_t>(left / (4 * threads), 1, kLongestTask));
  }
}

}  // namespace

std::vector<uint32_t> project(const Job& job) {
  thread_local Workspace callers_workspace;
  Workspace& workspace = callers_workspace;  // The workers must see this one, not their own.
  const size_t count = job.parts.count;
  const std::span runs(workspace.runs, std::clamp<size_t>(count / kShortestRun, 1, kMostRuns));
  const TileGrid grid(job.view, kTileWidth, kTileHeight);
  const auto deal = STATECAST_DISPATCH(deal_run);
  const auto start = [&](size_t run) { return uint32_t(count * run / runs.size()); };
  parallel_for(
      runs.size(), [&](size_t i) { deal(job, grid, start(i), start(i + 1), runs[i]); },
      job.threads);

  std::vector<uint32_t> left_out;
  workspace.large.clear();
  for (const Run& run : runs) {
    workspace.large.insert(workspace.large.end(), run.large.begin(), run.large.end());
    left_out.insert(left_out.end(), run.left_out.begin(), run.left_out.end());
  }
  workspace.bins.build(grid, workspace.large);
  const auto draw = STATECAST_DISPATCH(draw_tiles);
  const std::vector<size_t>& starts = workspace.shares;
  share_out(grid.tile_count(), job.threads > 0 ? job.threads : core_count(), workspace.shares);
  parallel_for(
      starts.size() - 1,
      [&](size_t i) { draw(job, workspace.bins, runs, starts[i], starts[i + 1]); }, job.threads);
  return left_out;
}

std::vector<uint32_t> project_on(Device& device, const Job& job) {
  // The host looks for broken boxes itself, since asking the device would mean waiting for it.
  const Parts& parts = job.parts;
  const int count = int(parts.count);
  std::vector<uint32_t> left_out;
  std::vector<uint8_t> broken;
  if (!all_finite(parts.world_from_box, 12 * count) || !all_finite(parts.velocities, 3 * count) ||
      !all_finite(parts.colors, 3 * count)) {
    for (int row = 0; row < count; ++row) {
      if (broken.emplace_back(parts.is_broken(row))) left_out.push_back(parts.ids[row]);
    }
  }
  STATECAST_ON_DEVICE(device, draw_on_device)(job, broken.empty() ? nullptr : broken.data());
  return left_out;
}

}  // namespace statecast
