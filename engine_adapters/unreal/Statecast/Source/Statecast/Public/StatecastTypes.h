// What Blueprints give to Statecast and get from it.
#pragma once

#include "CoreMinimal.h"
#include "UObject/ObjectMacros.h"
#include "UObject/ObjectPtr.h"

#include "StatecastTypes.generated.h"

class AActor;

UENUM(BlueprintType)
enum class EStatecastFate : uint8 { Automatic, Exported, Skipped };

UENUM(BlueprintType)
enum class EStatecastQuality : uint8 { Default, Fast, Balanced, High };

UENUM(BlueprintType)
enum class EStatecastValueType : uint8 { Nothing, Flag, Integer, Number, Text };

/** An attribute or an option. Nothing removes it. */
USTRUCT(BlueprintType)
struct FStatecastValue {
  GENERATED_BODY()

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Statecast")
  EStatecastValueType Type = EStatecastValueType::Nothing;

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Statecast",
            meta = (EditCondition = "Type == EStatecastValueType::Flag", EditConditionHides))
  bool bFlag = false;

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Statecast",
            meta = (EditCondition = "Type == EStatecastValueType::Integer", EditConditionHides))
  int64 Integer = 0;

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Statecast",
            meta = (EditCondition = "Type == EStatecastValueType::Number", EditConditionHides))
  double Number = 0;

  UPROPERTY(EditAnywhere, BlueprintReadWrite, Category = "Statecast",
            meta = (EditCondition = "Type == EStatecastValueType::Text", EditConditionHides))
  FString Text;
};

USTRUCT(BlueprintType)
struct FStatecastRelation {
  GENERATED_BODY()

  UPROPERTY(EditAnywhere, Category = "Statecast")
  TArray<TObjectPtr<AActor>> Targets;
};

/** The frame on screen, which is a few ticks older than the game. */
USTRUCT(BlueprintType)
struct FStatecastFrame {
  GENERATED_BODY()

  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  int64 Tick = 0;

  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  FIntPoint Size = FIntPoint(0, 0);

  /** Of the camera that it was drawn from. */
  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  FTransform Transform;

  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  FMatrix Projection = FMatrix::Identity;

  /** Seconds from its tick to its showing. */
  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  double Latency = 0;

  /** Milliseconds of each stage in the service, after Set Timed. */
  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  TMap<FString, float> Stages;
};

/** What a service was started with. The first of each list is its default. */
USTRUCT(BlueprintType)
struct FStatecastOffer {
  GENERATED_BODY()

  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  TArray<FString> Renderers;

  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  TArray<FString> Looks;

  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  bool bCanRecord = false;
};

/** What becomes of one component that is drawn, and why. */
USTRUCT(BlueprintType)
struct FStatecastItem {
  GENERATED_BODY()

  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  FString Path;

  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  FString Type;

  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  EStatecastFate Fate = EStatecastFate::Skipped;

  UPROPERTY(BlueprintReadOnly, Category = "Statecast")
  FString Reason;
};
