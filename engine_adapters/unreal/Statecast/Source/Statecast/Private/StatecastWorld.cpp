#include "StatecastWorld.h"

#include <algorithm>
#include <utility>

#include "Components/PrimitiveComponent.h"
#include "Engine/Level.h"
#include "Engine/StaticMeshActor.h"
#include "Engine/World.h"
#include "EngineUtils.h"
#include "LandscapeProxy.h"
#include "StatecastComponent.h"

namespace {

// Unreal tells nobody of a new component, material or tag, so actors are read again in turn.
constexpr size_t ActorsReadATick = 32;
// A static component with more instances than this is too costly to read in its turn.
constexpr size_t MostStillParts = 1024;

EStatecastFate FateOf(const TArray<FName>& Tags, EStatecastFate Otherwise) {
  static const FName Exclude(TEXT("statecast_exclude")), Export(TEXT("statecast_export"));
  if (Tags.Contains(Exclude)) return EStatecastFate::Skipped;
  return Tags.Contains(Export) ? EStatecastFate::Exported : Otherwise;
}

std::string CategoryOf(const AActor& Actor, const FStatecastActor& Record) {
  if (!Record.Category.empty()) return Record.Category;
  const UClass* Class = Actor.GetClass();
  // These classes say nothing of what an actor is.
  if (Class == AActor::StaticClass() || Class == AStaticMeshActor::StaticClass() ||
      Actor.IsA<ALandscapeProxy>()) {
    for (const FStatecastSource& Source : Record.Sources) {
      if (!Source.Shape->Pieces.empty()) return Source.Shape->Category;
    }
  }
  return scu::to_category(ToCore(Class->GetName()));
}

}  // namespace

void UStatecastComponent::OnRegister() {
  Super::OnRegister();
  if (auto* Level = UWorld::GetSubsystem<UStatecastWorld>(GetWorld())) Level->Refresh(GetOwner());
}

bool UStatecastWorld::DoesSupportWorldType(const EWorldType::Type WorldType) const {
  return WorldType == EWorldType::Game || WorldType == EWorldType::PIE;
}

void UStatecastWorld::Attach(std::shared_ptr<sc::Scene> InScene) {
  if (Scene) return;
  Scene = std::move(InScene);
  UWorld* World = GetWorld();
  Spawned = World->AddOnActorSpawnedHandler(
      FOnActorSpawned::FDelegate::CreateUObject(this, &UStatecastWorld::Refresh));
  World->AddOnActorDestroyedHandler(
      FOnActorDestroyed::FDelegate::CreateUObject(this, &UStatecastWorld::Refresh));
  FWorldDelegates::LevelAddedToWorld.AddUObject(this, &UStatecastWorld::OnLevelAdded);
  for (TActorIterator<AActor> Actor(World); Actor; ++Actor) Refresh(*Actor);
}

void UStatecastWorld::Deinitialize() {
  if (Scene) {
    FWorldDelegates::LevelAddedToWorld.RemoveAll(this);
    GetWorld()->RemoveOnActorSpawnedHandler(Spawned);
    while (!Actors.empty()) Forget(Actors.back().Key);
    Scene.reset();
  }
  Super::Deinitialize();
}

void UStatecastWorld::OnLevelAdded(ULevel* Level, UWorld* World) {
  if (!Level || World != GetWorld()) return;
  for (AActor* Actor : Level->Actors) Refresh(Actor);
}

void UStatecastWorld::Refresh(AActor* Actor) {
  if (!Scene || !Actor) return;
  Pending.emplace(Actor);
  const auto Place = Places.find(FObjectKey(Actor));
  if (Place == Places.end()) return;
  for (FStatecastSource& Source : Actors[Place->second].Sources) Source.bIsPosed = false;
}

void UStatecastWorld::ReadPending() {
  while (!Pending.empty()) Read(*Pending.begin());
}

void UStatecastWorld::Advance(const AActor* Viewer) {
  for (size_t I = 0; I < std::min(ActorsReadATick, Actors.size()); ++I)
    Pending.insert(Actors[Turn++ % Actors.size()].Key);
  ReadPending();
  for (FStatecastActor& Record : Actors) {
    for (FStatecastSource& Source : Record.Sources) {
      if (!Source.Pose(*Scene, Viewer)) Pending.insert(Record.Key);
    }
  }
  for (const FObjectKey& Key : std::exchange(Pending, {})) {
    Read(Key);
    if (!Places.count(Key)) continue;
    for (FStatecastSource& Source : Actors[Places[Key]].Sources) Source.Pose(*Scene, Viewer);
  }
  Scene->set_environment(Lights.Read(Viewer ? Viewer->GetActorLocation() : FVector::ZeroVector));
}

void UStatecastWorld::KeepBonesMoving(bool bKeep) {
  if (std::exchange(bKeepsBonesMoving, bKeep) == bKeep) return;
  for (FStatecastActor& Record : Actors) {
    for (FStatecastSource& Source : Record.Sources) Source.KeepBonesMoving(bKeep);
  }
}

FStatecastActor& UStatecastWorld::RecordOf(const AActor& Actor) {
  const auto [Place, bIsNew] = Places.emplace(FObjectKey(&Actor), Actors.size());
  if (bIsNew) {
    Actors.emplace_back().Key = Place->first;
    Pending.insert(Place->first);
  }
  return Actors[Place->second];
}

void UStatecastWorld::Read(FObjectKey Key) {
  AActor* Actor = Cast<AActor>(Key.ResolveObjectPtr());
  const ULevel* Level = Actor ? Actor->GetLevel() : nullptr;
  // A level that is streaming in begins play before it counts as visible.
  if (Level && (Level->bIsVisible || Actor->HasActorBegunPlay())) {
    ReadMarks(*Actor);
    ReadComponents(*Actor);
  } else {
    Forget(Key);
  }
  Pending.erase(Key);
}

void UStatecastWorld::ReadMarks(AActor& Actor) {
  const auto* Marks = Actor.FindComponentByClass<UStatecastComponent>();
  FStatecastActor& Record = RecordOf(Actor);
  if (!Marks || Record.Marks == FObjectKey(Marks)) return;
  Record.Marks = FObjectKey(Marks);
  Record.Category = ToCore(Marks->Category);
  Record.Fate = Marks->Fate;
  EntityOf(Actor);
  for (const auto& Each : Marks->Attributes)
    Scene->set_attribute(EntityOf(Actor), ToCore(Each.Key), ToCore(Each.Value));
  for (const auto& Each : Marks->Relations) {
    TArray<AActor*> Targets;
    for (AActor* Target : Each.Value.Targets) Targets.Add(Target);
    SetRelation(Actor, Each.Key, Targets);
  }
}

void UStatecastWorld::ReadComponents(AActor& Actor) {
  FStatecastActor& Record = RecordOf(Actor);
  const bool bIsMarked = Record.Marks != FObjectKey() || !Record.Category.empty();
  const EStatecastFate Fate =
      Record.Fate == EStatecastFate::Automatic ? FateOf(Actor.Tags, Record.Fate) : Record.Fate;
  // Foliage and the like is an entity for each mesh, unless the game says that it is one thing.
  const auto StandsAlone = [&](const FStatecastSource& Source) {
    return Source.Form == EStatecastForm::Instanced && !bIsMarked && !Source.Shape->Pieces.empty();
  };
  std::map<const UPrimitiveComponent*, FStatecastSource> Old;
  for (FStatecastSource& Source : std::exchange(Record.Sources, {})) {
    if (!Source.Component.IsValid())
      Source.Release(*Scene);
    else
      Old.emplace(Source.Component.Get(), std::move(Source));
  }
  for (UActorComponent* Each : Actor.GetComponents()) {
    if (!IsValid(Each) || !Each->IsRegistered()) continue;
    if (const auto* Placed = Cast<USceneComponent>(Each)) Lights.Notice(*Placed);
    auto* Drawn = Cast<UPrimitiveComponent>(Each);
    FStatecastSource Source;
    if (Drawn) Source.Form = FStatecastShapes::FormOf(*Drawn);
    if (Source.Form == EStatecastForm::Unknown) continue;
    Source.Component = Drawn;
    Source.Asset = FStatecastShapes::AssetOf(*Drawn, Source.Form);
    Source.Shape = &Shapes.Find(*Scene, *Drawn, FateOf(Drawn->ComponentTags, Fate));
    const auto Same = Old.find(Drawn);
    if (Same != Old.end() && Same->second.Shape == Source.Shape &&
        Same->second.Asset == Source.Asset && Same->second.bOwnsEntity == StandsAlone(Source)) {
      Source = std::move(Old.extract(Same).mapped());
      if (Source.Parts.size() <= MostStillParts) Source.bIsPosed = false;
    }
    Record.Sources.push_back(std::move(Source));
  }
  for (auto& Each : Old) Each.second.Release(*Scene);

  for (FStatecastSource& Source : Record.Sources) {
    Source.KeepBonesMoving(bKeepsBonesMoving);
    if (Source.Entity || Source.Shape->Pieces.empty()) continue;
    Source.bOwnsEntity = StandsAlone(Source);
    Source.Entity = Source.bOwnsEntity
                        ? Scene->spawn(Source.Shape->Category, ToCore(Source.Component->GetName()))
                        : EntityOf(Actor);
  }
  if (Record.Entity) Scene->set_category(Record.Entity, CategoryOf(Actor, Record));
}

void UStatecastWorld::Forget(FObjectKey Key) {
  const auto Place = Places.find(Key);
  if (Place == Places.end()) return;
  FStatecastActor& Record = Actors[Place->second];
  for (FStatecastSource& Source : Record.Sources) Source.Release(*Scene);
  Scene->despawn(Record.Entity);
  Places[Actors.back().Key] = Place->second;
  std::swap(Record, Actors.back());
  Actors.pop_back();
  Places.erase(Place);
}

uint32 UStatecastWorld::FindEntity(const AActor& Actor) const {
  const auto Place = Places.find(FObjectKey(&Actor));
  return Place == Places.end() ? 0 : Actors[Place->second].Entity;
}

uint32 UStatecastWorld::MakeEntity(AActor& Actor) {
  ReadMarks(Actor);
  return EntityOf(Actor);
}

uint32 UStatecastWorld::EntityOf(const AActor& Actor) {
  FStatecastActor& Record = RecordOf(Actor);
  if (!Record.Entity)
    Record.Entity = Scene->spawn(CategoryOf(Actor, Record), ToCore(Actor.GetName()));
  return Record.Entity;
}

void UStatecastWorld::SetCategory(AActor& Actor, std::string Category) {
  MakeEntity(Actor);
  RecordOf(Actor).Category = std::move(Category);
  Refresh(&Actor);
}

void UStatecastWorld::SetFate(AActor& Actor, EStatecastFate Fate) {
  ReadMarks(Actor);
  RecordOf(Actor).Fate = Fate;
  Refresh(&Actor);
}

void UStatecastWorld::SetRelation(AActor& Actor, const FString& Name,
                                  const TArray<AActor*>& Targets) {
  sc::wire::Handles Entities;
  for (AActor* Target : Targets) {
    if (IsValid(Target)) Entities.push_back(EntityOf(*Target));
  }
  Scene->set_relation(MakeEntity(Actor), ToCore(Name), std::move(Entities));
}

TArray<FStatecastItem> UStatecastWorld::GetInventory() const {
  TArray<FStatecastItem> Items;
  for (const FStatecastActor& Record : Actors) {
    const AActor* Actor = Cast<AActor>(Record.Key.ResolveObjectPtr());
    if (!Actor) continue;
    for (const UActorComponent* Each : Actor->GetComponents()) {
      const auto* Drawn = Cast<UPrimitiveComponent>(Each);
      if (!Drawn) continue;
      const auto Source =
          std::find_if(Record.Sources.begin(), Record.Sources.end(),
                       [&](const FStatecastSource& S) { return S.Component.Get() == Drawn; });
      const bool bIsKnown = Source != Record.Sources.end();
      if (!bIsKnown && !Drawn->IsVisible()) continue;  // Such as a collision shape.
      const bool bIsSent = bIsKnown && !Source->Parts.empty();
      const char* Reason = !bIsKnown ? "it is no mesh"
                           : bIsSent || Source->Shape->Pieces.empty()
                               ? Source->Shape->Note
                               : "it is hidden, or has no instances";
      Items.Add({Actor->GetName() + TEXT(".") + Drawn->GetName(), Drawn->GetClass()->GetName(),
                 bIsSent ? EStatecastFate::Exported : EStatecastFate::Skipped, ToUnreal(Reason)});
    }
  }
  return Items;
}
