#pragma once

#include "Components/ActorComponent.h"
#include "CoreMinimal.h"
#include "StatecastTypes.h"

#include "StatecastComponent.generated.h"

/** Says what its actor is. It is read once; later changes are calls on the Statecast subsystem. */
UCLASS(ClassGroup = Rendering,
       meta = (BlueprintSpawnableComponent, DisplayName = "Statecast Entity"))
class STATECAST_API UStatecastComponent : public UActorComponent {
  GENERATED_BODY()

 public:
  /** Free text, such as "pine tree". Empty takes it from the actor's class or mesh. */
  UPROPERTY(EditAnywhere, BlueprintReadOnly, Category = "Statecast")
  FString Category;

  UPROPERTY(EditAnywhere, BlueprintReadOnly, Category = "Statecast")
  TMap<FString, FStatecastValue> Attributes;

  UPROPERTY(EditInstanceOnly, Category = "Statecast")
  TMap<FString, FStatecastRelation> Relations;

  /** Skipped leaves the actor's meshes out. Exported sends them though they look like effects. */
  UPROPERTY(EditAnywhere, BlueprintReadOnly, Category = "Statecast")
  EStatecastFate Fate = EStatecastFate::Automatic;

 protected:
  virtual void OnRegister() override;
};
