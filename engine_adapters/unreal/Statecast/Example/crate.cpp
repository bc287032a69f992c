// Turns a crate for a second in front of `statecast serve`, and saves the last frame.
#include <cmath>
#include <cstdio>
#include <fstream>

#include "statecast/client.h"

int main() {
  statecast::Options options;
  options.lockstep = true;  // A game would leave this off, and never wait.
  options.read_environment();
  statecast::Client client(options);

  statecast::Scene& scene = client.scene();
  const uint32_t crate = scene.add_part(scene.spawn("crate"), {});

  statecast::View view;
  view.camera = {640,
                 360,
                 {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0},
                 {0.9f, 0, 0, 0, 0, 1.6f, 0, 0, 0, 0, -1, -0.1f, 0, 0, -1, 0}};

  for (int tick = 0; tick < 60; ++tick) {
    const float time = tick / 60.0f, c = std::cos(time), s = std::sin(time);
    scene.move(crate, {c, 0, s, 0, 0, 1, 0, -2, -s, 0, c, -8});
    for (const statecast::Notice& notice : client.tick(time, {view})) {
      if (notice.type == notice.kFailed) std::fprintf(stderr, "%s\n", notice.message.c_str());
    }
  }

  const auto frame = client.frame();
  if (!frame) {
    std::fprintf(stderr, "no frame came from `statecast serve` at %s\n", options.endpoint.c_str());
    return 1;
  }
  std::puts("writing crate.ppm");
  std::ofstream("crate.ppm", std::ios::binary) << "P6 640 360 255\n" << frame->pixels;
}
