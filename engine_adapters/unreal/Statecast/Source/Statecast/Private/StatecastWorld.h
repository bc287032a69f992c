#pragma once

#include <memory>

#include "CoreMinimal.h"
#include "StatecastLights.h"
#include "StatecastSource.h"
#include "Subsystems/WorldSubsystem.h"

#include "StatecastWorld.generated.h"

class ULevel;

// What is known of one actor.
struct FStatecastActor {
  FObjectKey Key;
  std::vector<FStatecastSource> Sources;
  uint32 Entity = 0;  // Given when it first has a mesh, or is spoken of.
  std::string Category;
  EStatecastFate Fate = EStatecastFate::Automatic;
  FObjectKey Marks;  // The Statecast component that has been read.
};

/** Finds a world's meshes and lights, and keeps a scene in step with them. */
UCLASS()
class UStatecastWorld : public UWorldSubsystem {
  GENERATED_BODY()

 public:
  virtual void Deinitialize() override;

  // Nothing is tracked before this. A second call does nothing.
  void Attach(std::shared_ptr<sc::Scene> InScene);
  // Once a tick, after everything has moved. `Viewer` is the actor that the camera follows.
  void Advance(const AActor* Viewer);
  // Takes in the actors that have come or gone. A tick that sends nothing needs no more than this.
  void ReadPending();
  void KeepBonesMoving(bool bKeep);

  void Refresh(AActor* Actor);
  uint32 FindEntity(const AActor& Actor) const;
  // For a call that speaks of the actor, and so overrules its Statecast component.
  uint32 MakeEntity(AActor& Actor);
  void SetCategory(AActor& Actor, std::string Category);
  void SetFate(AActor& Actor, EStatecastFate Fate);
  void SetRelation(AActor& Actor, const FString& Name, const TArray<AActor*>& Targets);

  const std::vector<FStatecastActor>& GetActors() const { return Actors; }
  TArray<FStatecastItem> GetInventory() const;

 protected:
  virtual bool DoesSupportWorldType(const EWorldType::Type WorldType) const override;

 private:
  void OnLevelAdded(ULevel* Level, UWorld* World);
  // A reference lasts until the next record is made or forgotten.
  FStatecastActor& RecordOf(const AActor& Actor);
  uint32 EntityOf(const AActor& Actor);
  void Read(FObjectKey Key);
  void ReadMarks(AActor& Actor);
  void ReadComponents(AActor& Actor);
  void Forget(FObjectKey Key);

  std::shared_ptr<sc::Scene> Scene;
  std::vector<FStatecastActor> Actors;
  std::map<FObjectKey, size_t> Places;
  std::set<FObjectKey> Pending;
  size_t Turn = 0;
  bool bKeepsBonesMoving = false;
  FStatecastShapes Shapes;
  FStatecastLights Lights;
  FDelegateHandle Spawned;
};
