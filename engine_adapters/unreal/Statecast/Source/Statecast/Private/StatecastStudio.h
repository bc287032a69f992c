// Presses keys and takes Unreal's own pictures, for `statecast bake`.
#pragma once

#include "Engine/TextureRenderTarget2D.h"
#include "StatecastWorld.h"
#include "UObject/StrongObjectPtr.h"
#include "statecast/studio.h"

class FStatecastStudio : public sc::Studio {
 public:
  // The world of the present tick.
  TWeakObjectPtr<UStatecastWorld> Level;

  virtual std::string hold(const sc::wire::Input& Input) override;
  virtual std::string photograph(sc::wire::Capture& Capture, sc::Photograph& Result) override;
  virtual std::string include(const sc::wire::Names& Scenes) override;

 private:
  // Kept, because no garbage is collected while the game stands still for a survey.
  TStrongObjectPtr<UTextureRenderTarget2D> ColorTarget, DepthTarget;
  std::set<std::string> Held;
  int32 Included = 0;
};
