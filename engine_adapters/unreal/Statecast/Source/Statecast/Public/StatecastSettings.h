#pragma once

#include "CoreMinimal.h"
#include "Engine/DeveloperSettings.h"
#include "InputCoreTypes.h"

#include "StatecastSettings.generated.h"

/** Project Settings > Plugins > Statecast. */
UCLASS(Config = Game, DefaultConfig, meta = (DisplayName = "Statecast"))
class STATECAST_API UStatecastSettings : public UDeveloperSettings {
  GENERATED_BODY()

 public:
  virtual FName GetCategoryName() const override { return FName(TEXT("Plugins")); }

  /** While it is off, the game draws itself and nothing is sent. */
  UPROPERTY(Config, EditAnywhere, Category = "Picture")
  bool bEnabled = true;

  /** A frame's size, as a fraction of the view's. */
  UPROPERTY(Config, EditAnywhere, Category = "Picture", meta = (ClampMin = "0.05", ClampMax = "2"))
  float RenderScale = 1;

  /** The light, in lux, that is sent as an energy of 1: about that of the level's sun. */
  UPROPERTY(Config, EditAnywhere, Category = "Picture", meta = (ClampMin = "0.001"))
  float WhiteLux = 10;

  UPROPERTY(Config, EditAnywhere, Category = "Service")
  FString Endpoint = TEXT("tcp://127.0.0.1:5757");

  /** From 1 to 100, frames are compressed, for a service across a network. */
  UPROPERTY(Config, EditAnywhere, Category = "Service", meta = (ClampMin = "0", ClampMax = "100"))
  int32 JpegQuality = 0;

  /** The path of the statecast program, for Start Service. A relative one starts at the project. */
  UPROPERTY(Config, EditAnywhere, Category = "Service")
  FString Command;

  /** The look that Start Service loads. Empty is the built-in one. */
  UPROPERTY(Config, EditAnywhere, Category = "Service")
  FString Look;

  /** More arguments for statecast serve, as on a command line. */
  UPROPERTY(Config, EditAnywhere, Category = "Service")
  FString Arguments;

  UPROPERTY(Config, EditAnywhere, Category = "Service")
  bool bStartWithGame = false;

  /** The keys that are recorded as input, and that a bake presses to explore the level. */
  UPROPERTY(Config, EditAnywhere, Category = "Bake")
  TMap<FString, FKey> Actions = {{TEXT("move_forward"), EKeys::W},
                                 {TEXT("move_back"), EKeys::S},
                                 {TEXT("move_left"), EKeys::A},
                                 {TEXT("move_right"), EKeys::D},
                                 {TEXT("jump"), EKeys::SpaceBar}};

  /** A bake needs one exposure for all of its pictures. Each step up doubles their brightness. */
  UPROPERTY(Config, EditAnywhere, Category = "Bake")
  float ExposureBias = 0;
};
