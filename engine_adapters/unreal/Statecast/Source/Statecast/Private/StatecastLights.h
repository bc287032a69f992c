// The sun, lamps, sky light and fog of a world, as the scene's environment.
#pragma once

#include "StatecastConvert.h"
#include "UObject/ObjectKey.h"

class USceneComponent;

class FStatecastLights {
 public:
  // It ignores a component that gives no light.
  void Notice(const USceneComponent& Component);
  // Past the limit of lamps, those nearest to `Eye` are kept.
  sc::wire::Environment Read(const FVector& Eye);

 private:
  std::set<FObjectKey> Components;
};
