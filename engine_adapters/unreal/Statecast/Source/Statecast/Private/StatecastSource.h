// One component that is drawn, and the parts that stand for it in the scene.
#pragma once

#include "StatecastShapes.h"
#include "UObject/WeakObjectPtrTemplates.h"

enum class EVisibilityBasedAnimTickOption : uint8;

struct FStatecastSource {
  TWeakObjectPtr<UPrimitiveComponent> Component;
  const UObject* Asset = nullptr;  // Only compared.
  const FStatecastShape* Shape = nullptr;
  EStatecastForm Form = EStatecastForm::Unknown;
  bool bIsPosed = false;     // A static component is not read again while this holds.
  bool bOwnsEntity = false;  // It is not its actor's.
  uint32 Entity = 0;
  sc::wire::Handles Parts;  // One for each instance, or else for each piece.
  // What a skinned component had, before it was made to move its bones unseen.
  std::optional<std::pair<EVisibilityBasedAnimTickOption, bool>> OwnTicking;

  // Brings its parts up to date. False if the component has gone or has another mesh.
  bool Pose(sc::Scene& Scene, const AActor* Viewer);
  void KeepBonesMoving(bool bKeep);
  void Release(sc::Scene& Scene);
  // Of a part's mesh, in the world.
  FTransform TransformOf(const UPrimitiveComponent& Own, size_t Index) const;
};
