// Copies of a look and of its stages on a device.
#pragma once

#include <map>

#include "marcher/stage.h"
#include "shared/device.h"

namespace statecast {

const Tables* upload(DeviceArena& arena, const Tables& look);

// A mesh is sent once, and stays while each stage uses it. It is known by its address, so the last
// stage's meshes must stay alive on the host until the next stage has been sent.
class StageUploader {
 public:
  // The copy holds for as long as `arena` does, or until the next call.
  Stage upload(DeviceArena& arena, const Stage& stage, const Tables* look);

 private:
  struct Copy {
    std::shared_ptr<DeviceArena> memory;
    const void* values;
  };

  // `count()` is called only if they are new.
  template <class Value, class Count>
  const Value* keep(Device& device, const Value* values, const Count& count);
  void upload_mesh(DeviceArena& arena, Part& part);

  std::map<const void*, Copy> kept_, earlier_;
  std::map<const Matrix*, std::span<const Matrix>> poses_;  // Of this stage's skins.
};

}  // namespace statecast
