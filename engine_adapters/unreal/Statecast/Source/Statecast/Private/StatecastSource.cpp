#include "StatecastSource.h"

#include <utility>

#include "Components/InstancedStaticMeshComponent.h"
#include "Components/SkinnedMeshComponent.h"
#include "GameFramework/Actor.h"

namespace {

bool IsSeen(const UPrimitiveComponent& Component, const AActor* Viewer) {
  const AActor* Owner = Component.GetOwner();
  if (!Component.IsVisible() || !Component.bRenderInMainPass || Owner->IsHidden()) return false;
  if (!Component.bOwnerNoSee && !Component.bOnlyOwnerSee) return true;
  return Viewer && Owner->IsOwnedBy(Viewer) ? !Component.bOwnerNoSee : !Component.bOnlyOwnerSee;
}

}  // namespace

bool FStatecastSource::Pose(sc::Scene& Scene, const AActor* Viewer) {
  const UPrimitiveComponent* Own = Component.Get();
  if (!Own || !Own->IsRegistered() || FStatecastShapes::AssetOf(*Own, Form) != Asset) return false;
  const std::vector<scu::Piece>& Pieces = Shape->Pieces;
  const bool bIsInstanced = Form == EStatecastForm::Instanced;
  size_t Count = !Pieces.empty() && IsSeen(*Own, Viewer) ? Pieces.size() : 0;
  if (Count && bIsInstanced)
    Count = static_cast<size_t>(
        static_cast<const UInstancedStaticMeshComponent*>(Own)->GetInstanceCount());
  const bool bIsStill =
      Own->Mobility == EComponentMobility::Static && Form != EStatecastForm::Skinned;
  if (std::exchange(bIsPosed, bIsStill) && bIsStill && Count == Parts.size()) return true;

  for (; Parts.size() > Count; Parts.pop_back()) Scene.remove_part(Parts.back());
  for (size_t I = 0; I < Count; ++I) {
    const scu::Piece& Piece = Pieces[bIsInstanced ? 0 : I];
    const sc::Pose Box = scu::to_pose(ToCore(TransformOf(*Own, I)), Piece.bounds);
    if (I < Parts.size()) {
      Scene.move(Parts[I], Box);
    } else {
      Parts.push_back(Scene.add_part(Entity, Box, Piece.kind, Piece.bone));
    }
  }
  return true;
}

FTransform FStatecastSource::TransformOf(const UPrimitiveComponent& Own, size_t Index) const {
  if (Form == EStatecastForm::Instanced) {
    FTransform Instance;
    static_cast<const UInstancedStaticMeshComponent&>(Own).GetInstanceTransform(
        static_cast<int32>(Index), Instance, true);
    return Instance;
  }
  const int32 Bone =
      Form == EStatecastForm::Skinned ? static_cast<int32>(Shape->Pieces[Index].bone) : 0;
  return Bone ? static_cast<const USkinnedMeshComponent&>(Own).GetBoneTransform(Bone - 1)
              : Own.GetComponentTransform();
}

// Unreal stops or slows the bones of a mesh that it has not drawn lately. A hidden mesh is kept
// moving too, because others may follow its pose.
void FStatecastSource::KeepBonesMoving(bool bKeep) {
  if (Form != EStatecastForm::Skinned || bKeep == OwnTicking.has_value()) return;
  auto* Skinned = Cast<USkinnedMeshComponent>(Component.Get());
  if (!Skinned) return;
  const auto Wanted = OwnTicking.value_or(
      std::make_pair(EVisibilityBasedAnimTickOption::AlwaysTickPoseAndRefreshBones, false));
  OwnTicking.reset();
  if (bKeep)
    OwnTicking.emplace(Skinned->VisibilityBasedAnimTickOption,
                       Skinned->bEnableUpdateRateOptimizations != 0);
  Skinned->VisibilityBasedAnimTickOption = Wanted.first;
  Skinned->bEnableUpdateRateOptimizations = Wanted.second;
}

void FStatecastSource::Release(sc::Scene& Scene) {
  KeepBonesMoving(false);
  for (uint32 Part : Parts) Scene.remove_part(Part);
  if (bOwnsEntity) Scene.despawn(Entity);
}
