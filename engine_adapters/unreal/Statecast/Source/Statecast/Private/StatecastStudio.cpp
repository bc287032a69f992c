#include "StatecastStudio.h"

#include <algorithm>

#include "Components/SceneCaptureComponent2D.h"
#include "Components/SkeletalMeshComponent.h"
#include "Components/StaticMeshComponent.h"
#include "Engine/SkinnedAsset.h"
#include "Engine/StaticMesh.h"
#include "Engine/StaticMeshActor.h"
#include "Engine/World.h"
#include "GameFramework/PlayerController.h"
#include "GameFramework/PlayerInput.h"
#include "Materials/MaterialInterface.h"
#include "StatecastSettings.h"
#include "TextureResource.h"
#include "UObject/Package.h"
#if WITH_EDITOR
#include "AssetCompilingManager.h"
#endif

namespace {

// What is in one picture. Staged parts are copies, because moving the real ones would wake their
// physics, and because one instance cannot be shown alone.
class FStatecastStage {
 public:
  TArray<TWeakObjectPtr<UPrimitiveComponent>> Shown, Skies;

  FStatecastStage(const UStatecastWorld& Level, sc::wire::Capture& Capture)
      : World(Level.GetWorld()) {
    const std::set<uint32> Wanted(Capture.parts.begin(), Capture.parts.end());
    const auto IsWanted = [&](uint32 Part) { return !Capture.isolate || Wanted.count(Part) > 0; };
    std::vector<const FStatecastSource*> Chosen;
    for (const FStatecastActor& Record : Level.GetActors()) {
      for (const FStatecastSource& Source : Record.Sources) {
        if (!Source.Component.IsValid()) continue;
        if (Source.Shape->bIsSky) Skies.Add(Source.Component);
        if (std::none_of(Source.Parts.begin(), Source.Parts.end(), IsWanted)) continue;
        Chosen.push_back(&Source);
        if (Source.Form == EStatecastForm::Landscape || Source.Form == EStatecastForm::Boxed)
          scu::move_camera_instead(Capture);
      }
    }
    const bool bIsStaged = Capture.isolate && !Capture.staged_from_world.empty();
    if (bIsStaged) Staging = FTransform(ToUnreal(scu::to_matrix(Capture.staged_from_world)));
    Capture.parts.clear();
    for (const FStatecastSource* Source : Chosen) {
      const bool bIsPicked = Capture.isolate && Source->Form == EStatecastForm::Instanced;
      if (!bIsStaged && !bIsPicked) Shown.Add(Source->Component);
      for (size_t I = 0; Capture.isolate && I < Source->Parts.size(); ++I) {
        if (bIsPicked && !IsWanted(Source->Parts[I])) continue;
        Capture.parts.push_back(Source->Parts[I]);
        if (bIsPicked || (bIsStaged && I == 0)) Copy(*Source, I);
      }
    }
  }

  ~FStatecastStage() {
    for (UMeshComponent* Each : Copies) Each->DestroyComponent();
  }

 private:
  void Copy(const FStatecastSource& Source, size_t Index) {
    UPrimitiveComponent* Own = Source.Component.Get();
    auto* Leader = Cast<USkinnedMeshComponent>(Own);
    UMeshComponent* Twin = nullptr;
    if (Leader) {
      auto* Follower = NewObject<USkeletalMeshComponent>(World);
      Follower->SetSkinnedAssetAndUpdate(Leader->GetSkinnedAsset());
      Follower->SetLeaderPoseComponent(Leader);
      Twin = Follower;
    } else {
      auto* Mesh = NewObject<UStaticMeshComponent>(World);
      Mesh->SetStaticMesh(CastChecked<UStaticMeshComponent>(Own)->GetStaticMesh());
      Twin = Mesh;
    }
    for (int32 Slot = 0; Slot < Own->GetNumMaterials(); ++Slot)
      Twin->SetMaterial(Slot, Own->GetMaterial(Slot));
    Twin->SetCastShadow(Own->CastShadow != 0);
    Twin->SetCollisionEnabled(ECollisionEnabled::NoCollision);
    Twin->SetWorldTransform(
        (Leader ? Own->GetComponentTransform() : Source.TransformOf(*Own, Index)) * Staging);
    Twin->RegisterComponentWithWorld(World);
    Copies.Add(Twin);
    Shown.Add(Twin);
  }

  UWorld* World;
  FTransform Staging;
  TArray<UMeshComponent*> Copies;
};

void Fit(TStrongObjectPtr<UTextureRenderTarget2D>& Target, const scu::Lens& Lens, bool bIsDepth) {
  if (!Target.IsValid()) Target.Reset(NewObject<UTextureRenderTarget2D>(GetTransientPackage()));
  if (Target->SizeX == static_cast<int32>(Lens.width) &&
      Target->SizeY == static_cast<int32>(Lens.height))
    return;
  Target->InitCustomFormat(Lens.width, Lens.height, bIsDepth ? PF_A32B32G32R32F : PF_B8G8R8A8,
                           bIsDepth);
}

void Aim(USceneCaptureComponent2D& Camera, const scu::Lens& Lens) {
  Camera.SetWorldTransform(FTransform(ToUnreal(scu::to_axes(Lens))));
  Camera.bUseCustomProjectionMatrix = true;
  Camera.CustomProjectionMatrix = ToUnreal(Lens.projection);
  // Culling and shadows go by these, and not by the matrix.
  const double HalfWidth = 1 / Lens.projection[0][0];
  Camera.ProjectionType = Lens.projection[2][3] != 0 ? ECameraProjectionMode::Perspective
                                                     : ECameraProjectionMode::Orthographic;
  Camera.FOVAngle = static_cast<float>(2 * FMath::RadiansToDegrees(FMath::Atan(HalfWidth)));
  Camera.OrthoWidth = static_cast<float>(2 * HalfWidth);

  // A look learns one exposure, and a single picture has no past to blend or blur with.
  FPostProcessSettings& Post = Camera.PostProcessSettings;
  Post.bOverride_AutoExposureMethod = true;
  Post.AutoExposureMethod = AEM_Manual;
  Post.bOverride_AutoExposureApplyPhysicalCameraExposure = true;
  Post.AutoExposureApplyPhysicalCameraExposure = false;
  Post.bOverride_AutoExposureBias = true;
  Post.AutoExposureBias = GetDefault<UStatecastSettings>()->ExposureBias;
  Camera.ShowFlags.SetTemporalAA(false);
  Camera.ShowFlags.SetMotionBlur(false);
  Camera.ShowFlags.SetVignette(false);
}

FRenderTarget& Expose(USceneCaptureComponent2D& Camera, UTextureRenderTarget2D& Target,
                      ESceneCaptureSource Source) {
  Camera.TextureTarget = &Target;
  Camera.CaptureSource = Source;
  Camera.CaptureScene();
  return *Target.GameThread_GetRenderTargetResource();
}

void StopActing(AActor& Actor) {
  Actor.SetActorTickEnabled(false);
  Actor.SetActorEnableCollision(false);
  Actor.SetLifeSpan(0);
  for (UActorComponent* Each : Actor.GetComponents()) {
    if (Each) Each->SetComponentTickEnabled(false);
    if (auto* Body = Cast<UPrimitiveComponent>(Each)) Body->SetSimulatePhysics(false);
  }
}

}  // namespace

std::string FStatecastStudio::hold(const sc::wire::Input& Input) {
  APlayerController* Player = Level->GetWorld()->GetFirstPlayerController();
  std::set<std::string> Wanted;
  for (const sc::wire::Action& Action : Input.actions) Wanted.insert(Action.name);
  for (const auto& Each : GetDefault<UStatecastSettings>()->Actions) {
    const bool bIsDown = Wanted.count(ToCore(Each.Key)) > 0;
    if (Player && bIsDown != (Held.count(ToCore(Each.Key)) > 0))
      Player->InputKey(
          FInputKeyParams(Each.Value, bIsDown ? IE_Pressed : IE_Released, bIsDown ? 1.0 : 0.0));
  }
  if (Player) Held = std::move(Wanted);
  return {};
}

std::string FStatecastStudio::photograph(sc::wire::Capture& Capture, sc::Photograph& Result) {
#if WITH_EDITOR
  FAssetCompilingManager::Get().FinishAllCompilation();  // Or a material is a grey grid.
#endif
  const FStatecastStage Stage(*Level, Capture);
  const scu::Lens Lens = scu::to_lens(*Capture.camera);
  auto* Camera = NewObject<USceneCaptureComponent2D>(Level->GetWorld());
  Camera->bCaptureEveryFrame = false;
  Camera->bCaptureOnMovement = false;
  Camera->RegisterComponentWithWorld(Level->GetWorld());  // It resets the show flags.
  Aim(*Camera, Lens);
  Camera->ShowFlags.SetDecals(!Capture.isolate);
  if (Capture.isolate || !Capture.effects)
    Camera->PrimitiveRenderMode = ESceneCapturePrimitiveRenderMode::PRM_UseShowOnlyList;

  bool bWasRead = true;
  if (Capture.color) {
    Fit(ColorTarget, Lens, false);
    Camera->ShowOnlyComponents = Stage.Shown;
    Camera->ShowOnlyComponents.Append(Stage.Skies);
    TArray<FColor> Pixels;
    bWasRead = Expose(*Camera, *ColorTarget, SCS_FinalColorLDR).ReadPixels(Pixels);
    for (const FColor& Pixel : Pixels) {
      for (uint8 Channel : {Pixel.R, Pixel.G, Pixel.B}) Result.rgb += static_cast<char>(Channel);
    }
  }
  if (Capture.depth && bWasRead) {
    Fit(DepthTarget, Lens, true);
    Camera->ShowOnlyComponents = Stage.Shown;
    Camera->ShowFlags.SetAntiAliasing(false);
    TArray<FLinearColor> Pixels;
    bWasRead = Expose(*Camera, *DepthTarget, SCS_SceneDepth)
                   .ReadLinearColorPixels(Pixels, FReadSurfaceDataFlags(RCM_MinMax));
    for (const FLinearColor& Pixel : Pixels) Result.depth.push_back(Pixel.R);
    scu::to_depth(Lens, Result.depth);
  }
  Camera->DestroyComponent();
  return bWasRead ? "" : "Unreal could not read its picture back";
}

std::string FStatecastStudio::include(const sc::wire::Names& Scenes) {
  for (const std::string& Package : Scenes) {
    // A Blueprint's class is named after its package, with _C.
    const FString Path = ToUnreal(Package + "." + Package.substr(Package.rfind('/') + 1));
    auto* Mesh = LoadObject<UStaticMesh>(nullptr, *Path, nullptr, LOAD_NoWarn);
    UClass* Class = Mesh ? AStaticMeshActor::StaticClass()
                         : LoadClass<AActor>(nullptr, *(Path + TEXT("_C")), nullptr, LOAD_NoWarn);
    if (!Class) return Package + " is neither a static mesh nor an actor's Blueprint";
    // Above the level, because Unreal destroys what is far below it.
    const FTransform Place(FVector(10'000.0 * Included++, 0, 100'000));
    FActorSpawnParameters Parameters;
    Parameters.SpawnCollisionHandlingOverride = ESpawnActorCollisionHandlingMethod::AlwaysSpawn;
    AActor* Actor = Level->GetWorld()->SpawnActor(Class, &Place, Parameters);
    if (!Actor) return Package + " cannot be spawned";
    if (Mesh) {
      UStaticMeshComponent* Component =
          CastChecked<AStaticMeshActor>(Actor)->GetStaticMeshComponent();
      Component->SetMobility(EComponentMobility::Movable);  // Or it refuses another mesh.
      Component->SetStaticMesh(Mesh);
    }
    StopActing(*Actor);
  }
  return {};
}
