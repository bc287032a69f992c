// Objects, components, actors and the world, as in types.h. An object is never freed.
#pragma once

#include <typeindex>

#include "types.h"

struct UClass;
struct UWorld;
struct AActor;

struct UObject {
  bool bIsGarbage = false;
  UObject* Outer = nullptr;
  UClass* Class = nullptr;
  FString ObjectName;
  virtual ~UObject() = default;
  virtual UWorld* GetWorld() const { return Outer ? Outer->GetWorld() : nullptr; }
  UClass* GetClass() const { return Class; }
  FString GetName() const { return ObjectName; }
  FString GetPathName() const { return FString(L"/Game/") + ObjectName + L"." + ObjectName; }
  template <class T>
  bool IsA() const {
    return dynamic_cast<const T*>(this);
  }
};
struct UClass : UObject {
  std::function<UObject*(UObject*)> Make;
};

inline std::vector<std::unique_ptr<UObject>> GObjects;
template <class T>
UClass* ClassOf();
template <class T>
T* NewObject(UObject* Outer, const FString& Name = L"Object") {
  T* Object = new T;
  GObjects.emplace_back(Object);
  Object->Outer = Outer, Object->Class = ClassOf<T>(), Object->ObjectName = Name;
  return Object;
}
template <class T>
UClass* ClassOf() {
  static UClass Class;
  if (Class.Make) return &Class;
  const std::string Mangled = typeid(T).name();  // Its length, then its prefix.
  Class.ObjectName = UTF8_TO_TCHAR(Mangled.substr(Mangled.find_first_of("AU") + 1));
  Class.Make = [](UObject* Outer) { return NewObject<T>(Outer); };
  return &Class;
}
template <class T, class From>
auto* Cast(From* Object) {
  return dynamic_cast<std::conditional_t<std::is_const_v<From>, const T, T>*>(Object);
}
template <class T, class From>
auto* CastChecked(From* Object) {
  return &dynamic_cast<std::conditional_t<std::is_const_v<From>, const T, T>&>(*Object);
}
template <class T>
const T* GetDefault() {
  static const T* Object = NewObject<T>(nullptr);
  return Object;
}
enum ELoadFlags { LOAD_None, LOAD_NoWarn };
template <class T>
T* LoadObject(UObject*, const TCHAR* Path, const TCHAR* = nullptr, uint32 = LOAD_None) {
  for (const auto& Each : GObjects) {
    if (Each->IsA<T>() && Each->ObjectName == wcsrchr(Path, L'.') + 1) return Cast<T>(Each.get());
  }
  return nullptr;
}
template <class T>
UClass* LoadClass(UObject*, const TCHAR* Path, const TCHAR*, uint32) {
  return LoadObject<UClass>(nullptr, Path);
}
inline UObject* GetTransientPackage() { return nullptr; }
inline bool IsValid(const UObject* Object) { return Object && !Object->bIsGarbage; }

template <class T>
using TObjectPtr = T*;
template <class T>
struct TWeakObjectPtr {
  UObject* Object;
  TWeakObjectPtr(T* Given = nullptr) : Object(Given) {}
  T* Get() const { return IsValid() ? static_cast<T*>(Object) : nullptr; }
  T* operator->() const { return Get(); }
  T& operator*() const { return *Get(); }
  bool IsValid() const { return ::IsValid(Object); }
  void Reset(T* Given = nullptr) { Object = Given; }
};
template <class T>
using TStrongObjectPtr = TWeakObjectPtr<T>;
struct FObjectKey {
  const UObject* Object;
  FObjectKey(const UObject* Given = nullptr) : Object(Given) {}
  UObject* ResolveObjectPtr() const {
    return IsValid(Object) ? const_cast<UObject*>(Object) : nullptr;
  }
  auto operator<=>(const FObjectKey&) const = default;
};

enum EBlendMode { BLEND_Opaque, BLEND_Masked, BLEND_Translucent };
struct FHashedMaterialParameterInfo {
  FName Name;
};
struct UMaterialInterface : UObject {
  EBlendMode Mode = BLEND_Opaque;
  EBlendMode GetBlendMode() const { return Mode; }
  bool GetVectorParameterValue(const FHashedMaterialParameterInfo& Info, FLinearColor& Out) const {
    return Out = {0.5f, 0.25f, 1}, Info.Name == FName(L"Color");
  }
};
struct UMaterialInstanceDynamic : UMaterialInterface {
  TObjectPtr<UMaterialInterface> Parent;
};

struct FPositionVertexBuffer {
  std::vector<FVector3f> Positions;
  bool GetAllowCPUAccess() const { return false; }
  const void* GetVertexData() const { return Positions.data(); }
  uint32 GetNumVertices() const { return uint32(Positions.size()); }
  const FVector3f& VertexPosition(uint32 I) const { return Positions.at(I); }
};
struct FStaticMeshVertexBuffers {
  FPositionVertexBuffer PositionVertexBuffer;
};
struct FIndices {
  TArray<uint32> Indices;
  void GetCopy(TArray<uint32>& Out) const { Out = Indices; }
  void GetIndexBuffer(TArray<uint32>& Out) const { Out = Indices; }
};
struct FStaticMeshLODResources {
  FStaticMeshVertexBuffers VertexBuffers;
  FIndices IndexBuffer;
};
struct FStaticMeshRenderData {
  TArray<FStaticMeshLODResources> LODResources;
};
struct UStaticMesh : UObject {
  FBox Box;
  FStaticMeshRenderData Data;
  FBox GetBoundingBox() const { return Box; }
  const FStaticMeshRenderData* GetRenderData() const { return &Data; }
};

// Each vertex follows one bone of its section.
struct FSkinWeightVertexBuffer {
  std::vector<uint32> Bones;
  bool GetNeedsCPUAccess() const { return false; }
  uint32 GetMaxBoneInfluences() const { return 12; }
  uint32 GetBoneIndex(uint32 Vertex, uint32 Slot) const { return Slot ? 99 : Bones.at(Vertex); }
  uint16 GetBoneWeight(uint32, uint32 Slot) const { return Slot ? 0 : 65535; }
};
struct FSkelMeshRenderSection {
  uint32 BaseVertexIndex, NumVertices;
  TArray<uint16> BoneMap;
};
struct FSkeletalMeshLODRenderData {
  FStaticMeshVertexBuffers StaticVertexBuffers;
  FIndices MultiSizeIndexContainer;
  TArray<FSkelMeshRenderSection> RenderSections;
  FSkinWeightVertexBuffer Weights;
  const FSkinWeightVertexBuffer* GetSkinWeightVertexBuffer() const { return &Weights; }
};
struct FSkeletalMeshRenderData {
  TArray<FSkeletalMeshLODRenderData> LODRenderData;
};
struct USkinnedAsset : UObject {
  FSkeletalMeshRenderData Data;
  TArray<FMatrix44f> Inverses;
  const TArray<FMatrix44f>& GetRefBasesInvMatrix() const { return Inverses; }
};

struct UActorComponent : UObject {
  using Super = UActorComponent;
  AActor* OwnerPrivate = nullptr;
  bool bRegistered = false;
  TArray<FName> ComponentTags;
  AActor* GetOwner() const { return OwnerPrivate; }
  bool IsRegistered() const { return bRegistered; }
  void RegisterComponent();
  void RegisterComponentWithWorld(UWorld*) { RegisterComponent(); }
  void DestroyComponent() { bRegistered = false, bIsGarbage = true; }
  void SetComponentTickEnabled(bool) {}

 protected:
  virtual void OnRegister() {}
};

namespace EComponentMobility {
enum Type { Static, Stationary, Movable };
}
struct USceneComponent : UActorComponent {
  bool bVisible = true;
  EComponentMobility::Type Mobility = EComponentMobility::Movable;
  FTransform ComponentToWorld;
  virtual bool IsVisible() const { return bVisible; }
  void SetMobility(EComponentMobility::Type Given) { Mobility = Given; }
  void SetWorldTransform(const FTransform& Given) { ComponentToWorld = Given; }
  const FTransform& GetComponentTransform() const { return ComponentToWorld; }
  FVector GetComponentLocation() const { return ComponentToWorld.GetTranslation(); }
  FVector GetForwardVector() const {
    return ComponentToWorld.GetRotation().RotateVector({1, 0, 0});
  }
  FBoxSphereBounds CalcLocalBounds() const { return {{{-10, -20, -30}, {10, 20, 30}}}; }
};

enum class ECollisionEnabled { NoCollision };
struct UPrimitiveComponent : USceneComponent {
  uint8 CastShadow : 1 = 1, bRenderInMainPass : 1 = 1, bOwnerNoSee : 1 = 0, bOnlyOwnerSee : 1 = 0;
  UMaterialInterface* Material = nullptr;
  bool IsCompiling() const { return false; }
  int32 GetNumMaterials() const { return 1; }
  UMaterialInterface* GetMaterial(int32) const { return Material; }
  void SetMaterial(int32, UMaterialInterface* Given) { Material = Given; }
  void SetCastShadow(bool bCasts) { CastShadow = bCasts; }
  void SetCollisionEnabled(ECollisionEnabled) {}
  void SetSimulatePhysics(bool) {}
};
struct UMeshComponent : UPrimitiveComponent {};
struct UStaticMeshComponent : UMeshComponent {
  UStaticMesh* StaticMesh = nullptr;
  UStaticMesh* GetStaticMesh() const { return StaticMesh; }
  void SetStaticMesh(UStaticMesh* Mesh) { StaticMesh = Mesh; }
};
struct USplineMeshComponent : UStaticMeshComponent {};
struct UInstancedStaticMeshComponent : UStaticMeshComponent {
  std::vector<FTransform> Instances;
  int32 GetInstanceCount() const { return int32(Instances.size()); }
  void AddInstance(const FTransform& Instance) { Instances.push_back(Instance); }
  void GetInstanceTransform(int32 I, FTransform& Out, bool bWorldSpace) const {
    Out = bWorldSpace ? Instances.at(I) * ComponentToWorld : Instances.at(I);
  }
};

enum class EVisibilityBasedAnimTickOption : uint8 { AlwaysTickPoseAndRefreshBones, AlwaysTickPose };
struct USkinnedMeshComponent : UMeshComponent {
  EVisibilityBasedAnimTickOption VisibilityBasedAnimTickOption{1};
  uint8 bEnableUpdateRateOptimizations : 1 = 1;
  USkinnedAsset* Asset = nullptr;
  std::vector<FTransform> Bones;
  USkinnedAsset* GetSkinnedAsset() const { return Asset; }
  void SetSkinnedAssetAndUpdate(USkinnedAsset* Given) { Asset = Given; }
  void SetLeaderPoseComponent(USkinnedMeshComponent* Leader) { Bones = Leader->Bones; }
  FSkeletalMeshRenderData* GetSkeletalMeshRenderData() const { return &Asset->Data; }
  FName GetBoneName(int32 I) const { return (L"bone" + std::to_wstring(I)).c_str(); }
  FTransform GetBoneTransform(int32 I) const { return Bones.at(I) * ComponentToWorld; }
};
struct USkeletalMeshComponent : USkinnedMeshComponent {};

struct ULightComponentBase : USceneComponent {
  float Intensity = 1;
  uint32 bAffectsWorld : 1 = 1, CastShadows : 1 = 1;
  FLinearColor GetLightColor() const { return {1, 0.5f, 0.25f}; }
};
struct USkyLightComponent : ULightComponentBase {};
struct UDirectionalLightComponent : ULightComponentBase {
  FLinearColor GetColoredLightBrightness() const { return GetLightColor() * Intensity; }
};
struct ULocalLightComponent : ULightComponentBase {
  float AttenuationRadius = 1000;
  FLinearColor GetColoredLightBrightness() const { return GetLightColor() * (Intensity * 1e4f); }
};
struct UPointLightComponent : ULocalLightComponent {
  uint32 bUseInverseSquaredFalloff : 1 = 1;
};
struct USpotLightComponent : UPointLightComponent {
  float OuterConeAngle = 44;
};
struct UExponentialHeightFogComponent : USceneComponent {
  FLinearColor FogInscatteringLuminance;
  float FogDensity = 0.02f;
};

struct ULevel : UObject {
  uint8 bIsVisible : 1 = 1;
  TArray<TObjectPtr<AActor>> Actors;
};
struct AActor : UObject {
  bool bHidden = false;
  ULevel* HomeLevel = nullptr;
  TArray<FName> Tags;
  TArray<UActorComponent*> OwnedComponents;
  static UClass* StaticClass() { return ClassOf<AActor>(); }
  ULevel* GetLevel() const { return HomeLevel; }
  const TArray<UActorComponent*>& GetComponents() const { return OwnedComponents; }
  template <class T>
  T* FindComponentByClass() const {
    for (UActorComponent* Each : OwnedComponents) {
      if (IsValid(Each) && Each->IsA<T>()) return Cast<T>(Each);
    }
    return nullptr;
  }
  bool IsHidden() const { return bHidden; }
  bool IsOwnedBy(const AActor* Other) const { return this == Other; }
  bool HasActorBegunPlay() const { return false; }
  FVector GetActorLocation() const { return {}; }
  void SetActorHiddenInGame(bool bGiven) { bHidden = bGiven; }
  void SetRootComponent(USceneComponent*) {}
  void SetActorTickEnabled(bool) {}
  void SetActorEnableCollision(bool) {}
  void SetLifeSpan(float) {}
  void Destroy();
};
struct AStaticMeshActor : AActor {
  AStaticMeshActor() { NewObject<UStaticMeshComponent>(this)->RegisterComponent(); }
  static UClass* StaticClass() { return ClassOf<AStaticMeshActor>(); }
  auto* GetStaticMeshComponent() const { return FindComponentByClass<UStaticMeshComponent>(); }
};

// It rises by a tenth along X, and has a hole past 9 m on both axes.
enum class EHeightfieldSource { Complex };
struct ALandscapeProxy : AActor {
  TOptional<float> GetHeightAtLocation(FVector At, EHeightfieldSource) const {
    return {At.X > 900 && At.Y > 900 ? std::optional<float>() : float(At.X / 10)};
  }
};
struct ULandscapeComponent : UPrimitiveComponent {
  int32 ComponentSizeQuads = 2;
  ALandscapeProxy* GetLandscapeProxy() const { return Cast<ALandscapeProxy>(GetOwner()); }
  FIntPoint GetSectionBase() const { return {}; }
};

struct FSubsystemCollectionBase {};
struct USubsystem : UObject {
  using Super = USubsystem;
  virtual void Initialize(FSubsystemCollectionBase&) {}
  virtual void Deinitialize() {}
};
// Each is made when it is first asked for.
struct FSubsystems : UObject {
  std::map<std::type_index, USubsystem*> Subsystems;
  template <class T>
  static T* GetSubsystem(FSubsystems* Owner) {
    if (!Owner) return nullptr;
    USubsystem*& Held = Owner->Subsystems[typeid(T)];
    if (FSubsystemCollectionBase Collection; !Held)
      (Held = NewObject<T>(Owner))->Initialize(Collection);
    return static_cast<T*>(Held);
  }
  void EndSubsystems() {
    for (const auto& Each : Subsystems) Each.second->Deinitialize(), Each.second->bIsGarbage = true;
  }
};

namespace EWorldType {
enum Type { Game, PIE };
}
struct UWorldSubsystem : USubsystem {
 protected:
  virtual bool DoesSupportWorldType(const EWorldType::Type) const { return true; }
};
enum ELevelTick { LEVELTICK_All };
struct FWorldDelegates {
  static inline TMulticastDelegate<UWorld*, ELevelTick, float> OnWorldTickEnd;
  static inline TMulticastDelegate<ULevel*, UWorld*> LevelAddedToWorld;
};
using FOnActorSpawned = TMulticastDelegate<AActor*>;
using FOnActorDestroyed = TMulticastDelegate<AActor*>;
enum class ESpawnActorCollisionHandlingMethod { Undefined, AlwaysSpawn };
struct FActorSpawnParameters {
  ESpawnActorCollisionHandlingMethod SpawnCollisionHandlingOverride{};
};

struct UWorld : FSubsystems {
  ULevel* PersistentLevel = NewObject<ULevel>(this);
  struct UGameInstance* Game = nullptr;
  FOnActorSpawned Spawned, Destroyed;
  static UWorld* CreateWorld(EWorldType::Type, bool) { return NewObject<UWorld>(nullptr); }
  void DestroyWorld(bool) { EndSubsystems(); }
  UWorld* GetWorld() const override { return const_cast<UWorld*>(this); }
  UGameInstance* GetGameInstance() const { return Game; }
  struct APlayerController* GetFirstPlayerController() const;
  bool IsPaused() const { return false; }
  FDelegateHandle AddOnActorSpawnedHandler(const FOnActorSpawned::FDelegate& D) {
    return Spawned.Add(D);
  }
  FDelegateHandle AddOnActorDestroyedHandler(const FOnActorDestroyed::FDelegate& D) {
    return Destroyed.Add(D);
  }
  void RemoveOnActorSpawnedHandler(FDelegateHandle) { Spawned = {}; }
  AActor* SpawnActor(UClass* Kind, const FTransform* At, const FActorSpawnParameters&) {
    auto* Actor = Cast<AActor>(Kind->Make(this));
    if (auto* Root = Actor->FindComponentByClass<USceneComponent>()) Root->SetWorldTransform(*At);
    Actor->Class = Kind, Actor->HomeLevel = PersistentLevel;
    PersistentLevel->Actors.Add(Actor);
    Spawned.Broadcast(Actor);
    return Actor;
  }
  template <class T>
  T* SpawnActor() {
    const FTransform Origin;
    return Cast<T>(SpawnActor(ClassOf<T>(), &Origin, {}));
  }
};
template <class T>
struct TActorIterator {
  UWorld* World;
  int32 At = 0;
  explicit operator bool() const { return At < World->PersistentLevel->Actors.Num(); }
  T* operator*() const { return World->PersistentLevel->Actors[At]; }
  void operator++() { ++At; }
};

inline void UActorComponent::RegisterComponent() {
  if ((OwnerPrivate = Cast<AActor>(Outer))) OwnerPrivate->OwnedComponents.Add(this);
  bRegistered = true;
  OnRegister();
}
inline void AActor::Destroy() {
  GetWorld()->Destroyed.Broadcast(this);
  for (UActorComponent* Each : OwnedComponents) Each->DestroyComponent();
  bIsGarbage = true;
}
