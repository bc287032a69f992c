// Unreal's types as the core's plain ones, and back. Axes and units are the core's business.
#pragma once

#include "CoreMinimal.h"
#include "SceneView.h"
#include "StatecastTypes.h"
#include "statecast/unreal.h"

DECLARE_LOG_CATEGORY_EXTERN(LogStatecast, Log, All);

namespace sc = statecast;
namespace scu = statecast::unreal;

inline std::string ToCore(const FString& Text) { return TCHAR_TO_UTF8(*Text); }
inline FString ToUnreal(const std::string& Text) { return FString(UTF8_TO_TCHAR(Text.c_str())); }

inline scu::Vector ToCore(const FVector& V) { return {V.X, V.Y, V.Z}; }
inline sc::wire::Floats ToCore(const FLinearColor& C) { return {C.R, C.G, C.B}; }
inline scu::Bounds ToCore(const FBox& Box) {
  return scu::Bounds::between(ToCore(Box.Min), ToCore(Box.Max));
}

inline scu::Transform ToCore(const FTransform& Transform) {
  const FQuat Q = Transform.GetRotation();
  return {{Q.X, Q.Y, Q.Z, Q.W}, ToCore(Transform.GetTranslation()), ToCore(Transform.GetScale3D())};
}

inline scu::Matrix ToCore(const FMatrix& From) {
  scu::Matrix To;
  for (int32 I = 0; I < 16; ++I) To[I / 4][I % 4] = From.M[I / 4][I % 4];
  return To;
}

inline FMatrix ToUnreal(const scu::Matrix& From) {
  FMatrix To;
  for (int32 I = 0; I < 16; ++I) To.M[I / 4][I % 4] = From[I / 4][I % 4];
  return To;
}

inline scu::Lens ToCore(const FSceneViewProjectionData& Data, float Scale) {
  const auto Scaled = [Scale](int32 Side) {
    return static_cast<uint32>(Side > 0 ? FMath::Max(1.0f, static_cast<float>(Side) * Scale + 0.5f)
                                        : 0);
  };
  const FIntRect& Rect = Data.GetConstrainedViewRect();
  return {Scaled(Rect.Width()), Scaled(Rect.Height()), ToCore(Data.ViewOrigin),
          ToCore(Data.ViewRotationMatrix), ToCore(Data.ProjectionMatrix)};
}

inline sc::Value ToCore(const FStatecastValue& Value) {
  switch (Value.Type) {
    case EStatecastValueType::Flag:
      return Value.bFlag;
    case EStatecastValueType::Integer:
      return static_cast<int64_t>(Value.Integer);  // Unreal's int64 is another type on Linux.
    case EStatecastValueType::Number:
      return Value.Number;
    case EStatecastValueType::Text:
      return ToCore(Value.Text);
    default:
      return {};
  }
}
