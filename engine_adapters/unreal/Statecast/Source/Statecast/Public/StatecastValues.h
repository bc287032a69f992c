#pragma once

#include "CoreMinimal.h"
#include "Kismet/BlueprintFunctionLibrary.h"
#include "StatecastTypes.h"

#include "StatecastValues.generated.h"

/** Lets a Boolean, Integer, Float or String pin be wired straight to a value. */
UCLASS()
class STATECAST_API UStatecastValues : public UBlueprintFunctionLibrary {
  GENERATED_BODY()

 public:
  UFUNCTION(BlueprintPure, Category = "Statecast", meta = (BlueprintAutocast))
  static FStatecastValue FromFlag(bool bFlag) {
    return {EStatecastValueType::Flag, bFlag, 0, 0, FString()};
  }

  UFUNCTION(BlueprintPure, Category = "Statecast", meta = (BlueprintAutocast))
  static FStatecastValue FromInteger(int32 Integer) {
    return {EStatecastValueType::Integer, false, Integer, 0, FString()};
  }

  UFUNCTION(BlueprintPure, Category = "Statecast", meta = (BlueprintAutocast))
  static FStatecastValue FromNumber(double Number) {
    return {EStatecastValueType::Number, false, 0, Number, FString()};
  }

  UFUNCTION(BlueprintPure, Category = "Statecast", meta = (BlueprintAutocast))
  static FStatecastValue FromText(const FString& Text) {
    return {EStatecastValueType::Text, false, 0, 0, Text};
  }
};
