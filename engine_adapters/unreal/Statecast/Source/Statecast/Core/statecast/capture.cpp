// The client of a game that was started for capture: it obeys commands, or photographs real play.
// Between commands it keeps the game's thread, so that nothing in the game can move.
#include <cmath>
#include <utility>

#include "statecast/client.h"

namespace statecast {
namespace {

constexpr double kAbandonedSeconds = 10;

// The same vertical view with square pixels, at another size.
wire::Camera reframed(wire::Camera camera, uint32_t width, uint32_t height) {
  const double widening = double{1} * camera.width * height / (double{1} * camera.height * width);
  for (size_t i = 0; i < 4; ++i) camera.clip_from_camera[i] *= static_cast<float>(widening);
  camera.width = width;
  camera.height = height;
  return camera;
}

}  // namespace

void Client::direct() {
  if (ticks_left_ && --ticks_left_ == 0) {
    send_update(false);
    send_done(step_, {});
  }
  const auto photographs_play = [this] { return welcome_.capture_interval > 0; };
  for (double active_at = now(); !ticks_left_ && !has_quit_ && !photographs_play();) {
    if (!commands_.empty()) {
      wire::Command command = std::move(commands_.front());
      commands_.pop_front();
      obey(command);
      active_at = now();
    } else if (!session_ && now() - active_at > kAbandonedSeconds) {
      complain("started for capture, but no service is giving commands");
      quit(1);
    } else {
      poll(0.2);
    }
  }
  if (!photographs_play()) return;
  commands_.clear();
  if (!session_ || link_.is_backed_up()) return;
  send_update(false);
  if (photographed_at_ && time_ - *photographed_at_ < welcome_.capture_interval) return;
  for (const View& view : views_) {
    wire::Capture capture;
    capture.camera = view.camera;
    capture.view = view.id;
    capture.color = capture.depth = true;
    const std::string error = photograph(0, capture);
    if (!error.empty()) complain(error.c_str());
    photographed_at_ = time_;
  }
}

void Client::obey(wire::Command& command) {
  std::string error;
  if (command.step) {
    error = begin_step(command.id, *command.step);
    if (ticks_left_) return;
  } else if (command.include) {
    error = studio_->include(command.include->scenes);
  } else if (command.quit) {
    quit(0);
  } else if (!command.capture) {
    error = "this adapter does not know the command";
  }
  send_update(false);
  if (command.capture) {
    error = photograph(command.id, std::move(*command.capture));
    if (error.empty()) return;
  }
  send_done(command.id, std::move(error));
}

std::string Client::begin_step(uint64_t command, const wire::Step& step) {
  const wire::Input input = step.input.value_or(wire::Input());
  const wire::Names& known = options_.actions;
  for (const wire::Action& action : input.actions) {
    if (std::find(known.begin(), known.end(), action.name) == known.end()) {
      return "the game has no action named '" + action.name + "'";
    }
  }
  std::string error = studio_->hold(input);
  step_ = command;
  ticks_left_ = error.empty() ? step.ticks : 0;
  return error;
}

std::string Client::photograph(uint64_t command, wire::Capture capture) {
  if (capture.underlay) return "this adapter draws nothing over a frame";
  wire::Camera& camera = capture.camera ? *capture.camera : capture.camera.emplace();
  if (camera.world_from_camera.empty() && camera.width && camera.height) {
    const auto own = std::find_if(views_.begin(), views_.end(),
                                  [&](const View& view) { return view.id == capture.view; });
    if (own == views_.end()) return "the game has no view " + std::to_string(capture.view);
    camera = reframed(own->camera, camera.width, camera.height);
  }
  if (const char* fault = camera_fault(camera)) return fault;
  if (!capture.staged_from_world.empty() && !are_sound(capture.staged_from_world, 12)) {
    return "staged_from_world needs 12 finite numbers";
  }
  const size_t pixels = size_t{camera.width} * camera.height;
  Photograph result;
  if (std::string error = studio_->photograph(capture, result); !error.empty()) return error;
  if ((capture.color && result.rgb.size() != 3 * pixels) ||
      (capture.depth && result.depth.size() != pixels)) {
    return "the engine's picture does not have the camera's size";
  }
  std::vector<wire::Bytes> parts;
  if (capture.color) parts.push_back(std::move(result.rgb));
  if (capture.depth)
    parts.emplace_back(reinterpret_cast<const char*>(result.depth.data()), 4 * pixels);
  wire::ClientMessage message;
  wire::Captured& captured = message.captured.emplace();
  captured.command = command;
  captured.tick = tick_;
  captured.depth = capture.depth ? wire::kDepthFloat32 : 0;
  captured.capture = std::move(capture);
  link_.send(session_, std::move(message), std::move(parts));
  return {};
}

void Client::send_done(uint64_t command, std::string error) {
  wire::ClientMessage message;
  message.done = wire::Done{command, std::move(error)};
  link_.send(session_, std::move(message));
}

}  // namespace statecast
