// What an engine must do for `statecast bake`, which plans the survey and sends it as commands.
#pragma once

#include "statecast/messages.h"

namespace statecast {

struct Photograph {
  wire::Bytes rgb;           // sRGB, top row first, if `Capture.color`.
  std::vector<float> depth;  // Metres along the view, infinite for the sky, if `Capture.depth`.
};

// Each returns why it failed, or an empty string.
class Studio {
 public:
  virtual ~Studio() = default;

  // Holds these actions, and releases all others. They are among `Options::actions`.
  virtual std::string hold(const wire::Input& input) = 0;
  // The engine's own picture, without the HUD. `capture` has a whole camera. Change it to say what
  // was done, such as further parts that could not be hidden.
  virtual std::string photograph(wire::Capture& capture, Photograph& result) = 0;
  // Adds things that the game would spawn only later, out of its way.
  virtual std::string include(const wire::Names& scenes) = 0;
};

}  // namespace statecast
