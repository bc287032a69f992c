#pragma once

#include "CoreMinimal.h"
#include "Engine/EngineBaseTypes.h"
#include "StatecastTypes.h"
#include "Subsystems/GameInstanceSubsystem.h"

#include "StatecastSubsystem.generated.h"

class UStatecastWorld;
class UWorld;
struct FStatecastSession;

DECLARE_DYNAMIC_MULTICAST_DELEGATE(FStatecastSignal);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FStatecastFrameShown, int64, Tick);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FStatecastShowingChanged, bool, bShowing);
DECLARE_DYNAMIC_MULTICAST_DELEGATE_OneParam(FStatecastFailed, const FString&, Message);

/** The connection to the service, which outlives levels. A game needs none of these calls. */
UCLASS()
class STATECAST_API UStatecastSubsystem : public UGameInstanceSubsystem {
  GENERATED_BODY()

 public:
  virtual void Initialize(FSubsystemCollectionBase& Collection) override;
  virtual void Deinitialize() override;

  /** While it is off, the game draws itself and nothing is sent. */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  void SetEnabled(bool bEnabled);

  UFUNCTION(BlueprintPure, Category = "Statecast")
  bool IsEnabled() const;

  /** One that the service was started with. Empty is its default. */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  void SetRenderer(const FString& Name);

  UFUNCTION(BlueprintPure, Category = "Statecast")
  FString GetRenderer() const;

  /** One that the service was started with. Empty is its default. */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  void SetLook(const FString& Name);

  UFUNCTION(BlueprintPure, Category = "Statecast")
  FString GetLook() const;

  /** Empty leaves it to the service. */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  void SetPrompt(const FString& Prompt);

  UFUNCTION(BlueprintPure, Category = "Statecast")
  FString GetPrompt() const;

  /** A negative one leaves it to the service. */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  void SetSeed(int32 Seed);

  UFUNCTION(BlueprintPure, Category = "Statecast")
  int32 GetSeed() const;

  /** Default leaves it to the service. */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  void SetQuality(EStatecastQuality Quality);

  /** The service draws fewer pixels to keep it. 0 is none; a negative one is the service's. */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  void SetTargetFrameRate(float FramesPerSecond);

  /** Any option of the renderer, such as "map". */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  bool SetOption(const FString& Name, FStatecastValue Value);

  /** A frame's size as a fraction of the view's, from 0.05 to 2. */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  void SetRenderScale(float Scale);

  UFUNCTION(BlueprintPure, Category = "Statecast")
  float GetRenderScale() const;

  /** Each tick waits for its own frame, for up to 30 s. */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  void SetLockstep(bool bLockstep);

  UFUNCTION(BlueprintPure, Category = "Statecast")
  bool IsLockstep() const;

  /** Asks for the shown frame's stages. */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  void SetTimed(bool bTimed);

  UFUNCTION(BlueprintPure, Category = "Statecast")
  bool IsTimed() const;

  /** Has the renderer forget its history. */
  UFUNCTION(BlueprintCallable, Category = "Statecast")
  void MarkCut();

  UFUNCTION(BlueprintPure, Category = "Statecast")
  bool IsShowing() const;

  UFUNCTION(BlueprintPure, Category = "Statecast")
  int64 GetTick() const;

  /** False while the game draws itself. */
  UFUNCTION(BlueprintPure, Category = "Statecast")
  bool GetShownFrame(FStatecastFrame& Frame, int32 Player = 0) const;

  /** Where a point is in the frame on screen, from (0, 0) at its top left to (1, 1). */
  UFUNCTION(BlueprintPure, Category = "Statecast")
  bool ProjectToShownFrame(FVector Location, FVector2D& Position, int32 Player = 0) const;

  /** Empty takes it back. */
  UFUNCTION(BlueprintCallable, Category = "Statecast|Entities")
  void SetCategory(AActor* Actor, const FString& Category);

  UFUNCTION(BlueprintCallable, Category = "Statecast|Entities")
  void SetAttribute(AActor* Actor, const FString& Name, FStatecastValue Value);

  /** No targets removes it. */
  UFUNCTION(BlueprintCallable, Category = "Statecast|Entities")
  void SetRelation(AActor* Actor, const FString& Name, const TArray<AActor*>& Targets);

  /** Something that happens in this tick. The actor may be left out. */
  UFUNCTION(BlueprintCallable, Category = "Statecast|Entities",
            meta = (AutoCreateRefTerm = "Attributes"))
  void EmitEvent(const FString& Name, AActor* Actor,
                 const TMap<FString, FStatecastValue>& Attributes);

  UFUNCTION(BlueprintCallable, Category = "Statecast|Entities")
  void SetFate(AActor* Actor, EStatecastFate Fate);

  /** Sends new components, materials and tags in this tick, and not when their turn comes. */
  UFUNCTION(BlueprintCallable, Category = "Statecast|Entities")
  void Refresh(AActor* Actor);

  /** Its id in the identity map and in recordings, or 0. */
  UFUNCTION(BlueprintPure, Category = "Statecast|Entities")
  int64 GetEntityId(const AActor* Actor) const;

  /** It walks the whole world, so it is not for every frame. */
  UFUNCTION(BlueprintCallable, Category = "Statecast|Entities")
  TArray<FStatecastItem> GetInventory();

  UFUNCTION(BlueprintCallable, Category = "Statecast|Service")
  void StartRecording();

  UFUNCTION(BlueprintCallable, Category = "Statecast|Service")
  void StopRecording();

  UFUNCTION(BlueprintPure, Category = "Statecast|Service")
  bool IsRecording() const;

  /** Uses this service, unless the command line or STATECAST_ENDPOINT names one. */
  UFUNCTION(BlueprintCallable, Category = "Statecast|Service")
  void Connect(const FString& Endpoint, const FString& Token);

  UFUNCTION(BlueprintPure, Category = "Statecast|Service")
  FString GetEndpoint() const;

  /** Runs the project's own service. On Connected follows, or On Failed. */
  UFUNCTION(BlueprintCallable, Category = "Statecast|Service")
  void StartService();

  UFUNCTION(BlueprintCallable, Category = "Statecast|Service")
  void StopService();

  /** False while there is no service. */
  UFUNCTION(BlueprintPure, Category = "Statecast|Service")
  bool GetService(FStatecastOffer& Offer) const;

  /** A new frame is about to be drawn to the window. */
  UPROPERTY(BlueprintAssignable, Category = "Statecast")
  FStatecastFrameShown OnFrameShown;

  /** A service has welcomed the game. */
  UPROPERTY(BlueprintAssignable, Category = "Statecast")
  FStatecastSignal OnConnected;

  /** The connection has ended. The plugin reconnects by itself. */
  UPROPERTY(BlueprintAssignable, Category = "Statecast")
  FStatecastSignal OnDisconnected;

  /** The service's frames have taken over, or the game has fallen back to its own picture. */
  UPROPERTY(BlueprintAssignable, Category = "Statecast")
  FStatecastShowingChanged OnShowingChanged;

  /** It is logged too. A fault that comes back on every tick is told once. */
  UPROPERTY(BlueprintAssignable, Category = "Statecast")
  FStatecastFailed OnFailed;

 private:
  void OnWorldTickEnd(UWorld* World, ELevelTick TickType, float DeltaSeconds);
  void Fail(const FString& Message);
  UStatecastWorld* FindLevel() const;
  UStatecastWorld* FindLevelOf(const AActor* Actor);

  TSharedPtr<FStatecastSession> Session;
};
