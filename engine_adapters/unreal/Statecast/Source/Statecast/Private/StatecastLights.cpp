#include "StatecastLights.h"

#include <algorithm>

#include "Components/DirectionalLightComponent.h"
#include "Components/ExponentialHeightFogComponent.h"
#include "Components/SkyLightComponent.h"
#include "Components/SpotLightComponent.h"
#include "GameFramework/Actor.h"
#include "StatecastSettings.h"

namespace {

constexpr float SkyShare = 0.3f;  // A sky light's intensity only scales a picture of the sky.
constexpr float SquareCentimetres = 100 * 100;  // A lamp's brightness is its lux at 1 cm.
constexpr float FogExtinction = 0.0693f;  // Unreal's density is halvings of the light in 10 m.

sc::wire::Lamp ToLamp(const ULocalLightComponent& Light, float WhiteLux) {
  const auto* Point = Cast<UPointLightComponent>(&Light);
  const bool bIsPhysical = !Point || Point->bUseInverseSquaredFalloff;
  const float White = WhiteLux * (bIsPhysical ? SquareCentimetres : 1);
  sc::wire::Lamp Lamp;
  Lamp.position = scu::to_point(ToCore(Light.GetComponentLocation()));
  Lamp.color = ToCore(Light.GetColoredLightBrightness() / White);
  Lamp.range = Light.AttenuationRadius / 100;
  Lamp.decay = bIsPhysical ? 2.0f : 0.0f;
  const auto* Spot = Cast<USpotLightComponent>(&Light);
  if (Spot || !Point) {  // A rectangle shines into half of the world.
    Lamp.direction = scu::to_direction(ToCore(Light.GetForwardVector()));
    Lamp.cone_degrees = Spot ? Spot->OuterConeAngle : 90;
  }
  return Lamp;
}

}  // namespace

void FStatecastLights::Notice(const USceneComponent& Component) {
  if (Component.IsA<ULightComponentBase>() || Component.IsA<UExponentialHeightFogComponent>())
    Components.emplace(&Component);
}

sc::wire::Environment FStatecastLights::Read(const FVector& Eye) {
  const float WhiteLux = FMath::Max(GetDefault<UStatecastSettings>()->WhiteLux, 0.001f);
  sc::wire::Environment Environment;
  std::vector<const ULocalLightComponent*> Lamps;
  float Brightest = 0;
  for (auto Key = Components.begin(); Key != Components.end();) {
    const auto* Component = Cast<USceneComponent>(Key->ResolveObjectPtr());
    Key = Component ? std::next(Key) : Components.erase(Key);
    if (!Component || !Component->IsRegistered() || !Component->IsVisible() ||
        Component->GetOwner()->IsHidden())
      continue;
    if (const auto* Fog = Cast<UExponentialHeightFogComponent>(Component)) {
      // Black fog takes its colour from the atmosphere, which is not in the state.
      if (!Fog->FogInscatteringLuminance.IsAlmostBlack())
        Environment.fog = {ToCore(Fog->FogInscatteringLuminance), FogExtinction * Fog->FogDensity};
      continue;
    }
    const auto* Light = CastChecked<ULightComponentBase>(Component);
    if (!Light->bAffectsWorld || Light->Intensity <= 0) continue;
    if (const auto* Lamp = Cast<ULocalLightComponent>(Light)) {
      Lamps.push_back(Lamp);
    } else if (Light->IsA<USkyLightComponent>()) {
      Environment.ambient = ToCore(Light->GetLightColor() * (SkyShare * Light->Intensity));
    } else if (const auto* Sun = Cast<UDirectionalLightComponent>(Light);
               Sun && Light->Intensity > Brightest) {
      Brightest = Light->Intensity;
      Environment.sun = {scu::to_direction(ToCore(-Light->GetForwardVector())),
                         ToCore(Sun->GetColoredLightBrightness() / WhiteLux),
                         Light->CastShadows ? 1.0f : 0.0f};
    }
  }
  if (Lamps.size() > sc::kMostNamed) {
    std::stable_sort(Lamps.begin(), Lamps.end(), [&](const auto* A, const auto* B) {
      return FVector::DistSquared(A->GetComponentLocation(), Eye) <
             FVector::DistSquared(B->GetComponentLocation(), Eye);
    });
    Lamps.resize(sc::kMostNamed);
  }
  for (const ULocalLightComponent* Lamp : Lamps)
    Environment.lamps.push_back(ToLamp(*Lamp, WhiteLux));
  return Environment;
}
