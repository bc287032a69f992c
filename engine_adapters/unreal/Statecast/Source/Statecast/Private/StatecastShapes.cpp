#include "StatecastShapes.h"

#include "Components/InstancedStaticMeshComponent.h"
#include "Components/SkinnedMeshComponent.h"
#include "Components/SplineMeshComponent.h"
#include "Engine/SkinnedAsset.h"
#include "Engine/StaticMesh.h"
#include "LandscapeComponent.h"
#include "LandscapeProxy.h"
#include "Materials/MaterialInstanceDynamic.h"
#include "Rendering/SkeletalMeshRenderData.h"
#include "StaticMeshResources.h"

namespace {

constexpr double SkyExtent = 50'000;  // Centimetres, on every axis.
constexpr int32 MostLandscapeQuads = 64;
constexpr uint32 MostInfluences = 8;

const FStatecastShape Excluded{{}, {}, "it is marked as skipped"};
const FStatecastShape Unsupported{{}, {}, "it is no static mesh, skeletal mesh or landscape"};
const FStatecastShape Empty{{}, {}, "it has no mesh, or is still loading"};
const FStatecastShape SeenThrough{{}, {}, "it is seen through"};
const FStatecastShape Sky{{}, {}, "it is over 1 km on every axis, as a sky is", true};
const char* const NeedsCpuAccess = "only as one box: turn on Allow CPU Access for its mesh";

// A dynamic instance's name differs from run to run, so it counts as its parent.
std::vector<const UMaterialInterface*> MaterialsOf(const UPrimitiveComponent& Component) {
  std::vector<const UMaterialInterface*> Materials;
  if (Component.IsA<ULandscapeComponent>()) return Materials;  // Only the editor lists its own.
  for (int32 Slot = 0; Slot < Component.GetNumMaterials(); ++Slot) {
    const UMaterialInterface* Material = Component.GetMaterial(Slot);
    while (const auto* Dynamic = Cast<UMaterialInstanceDynamic>(Material))
      Material = Dynamic->Parent;
    if (Material) Materials.push_back(Material);
  }
  return Materials;
}

bool AreSeenThrough(const std::vector<const UMaterialInterface*>& Materials) {
  for (const UMaterialInterface* Material : Materials) {
    const EBlendMode Mode = Material->GetBlendMode();
    if (Mode == BLEND_Opaque || Mode == BLEND_Masked) return false;
  }
  return !Materials.empty();
}

sc::wire::Floats ColorOf(const UMaterialInterface& Material) {
  FLinearColor Color;
  for (const TCHAR* Name : {TEXT("BaseColor"), TEXT("Base Color"), TEXT("Color")}) {
    if (Material.GetVectorParameterValue(FHashedMaterialParameterInfo(FName(Name)), Color))
      return ToCore(Color);
  }
  return {};
}

// A packaged game frees a mesh's vertices once they are on the GPU, unless the mesh asks.
std::vector<scu::Vector> VerticesOf(const FPositionVertexBuffer& Buffer) {
  std::vector<scu::Vector> Vertices;
  if (FPlatformProperties::RequiresCookedData() && !Buffer.GetAllowCPUAccess()) return Vertices;
  if (Buffer.GetNumVertices() == 0 || !Buffer.GetVertexData()) return Vertices;
  for (uint32 I = 0; I < Buffer.GetNumVertices(); ++I)
    Vertices.push_back(ToCore(FVector(Buffer.VertexPosition(I))));
  return Vertices;
}

sc::wire::Handles ToHandles(const TArray<uint32>& Indices) {
  return sc::wire::Handles(Indices.GetData(), Indices.GetData() + Indices.Num());
}

std::optional<sc::wire::Proxy> ProxyOf(const UStaticMesh& Mesh, const scu::Bounds& Bounds) {
  const FStaticMeshRenderData* Data = Mesh.GetRenderData();
  if (!Data || Data->LODResources.Num() == 0) return {};
  const FStaticMeshLODResources& Level = Data->LODResources[0];
  const std::vector<scu::Vector> Vertices = VerticesOf(Level.VertexBuffers.PositionVertexBuffer);
  TArray<uint32> Indices;
  if (!Vertices.empty()) Level.IndexBuffer.GetCopy(Indices);
  if (Indices.Num() == 0) return {};
  return scu::to_proxy(Vertices, ToHandles(Indices), Bounds);
}

scu::Rig RigOf(const USkinnedMeshComponent& Component) {
  scu::Rig Rig;
  const FSkeletalMeshRenderData* Data = Component.GetSkeletalMeshRenderData();
  if (!Data || Data->LODRenderData.Num() == 0) return Rig;
  const FSkeletalMeshLODRenderData& Level = Data->LODRenderData[0];
  const FSkinWeightVertexBuffer& Weights = *Level.GetSkinWeightVertexBuffer();
  Rig.vertices = VerticesOf(Level.StaticVertexBuffers.PositionVertexBuffer);
  if (Rig.vertices.empty() ||
      (FPlatformProperties::RequiresCookedData() && !Weights.GetNeedsCPUAccess()))
    return {};

  for (const FMatrix44f& Inverse : Component.GetSkinnedAsset()->GetRefBasesInvMatrix()) {
    const FName Name = Component.GetBoneName(static_cast<int32>(Rig.bones.size()));
    const FMatrix BoneFromMesh(Inverse);
    Rig.bones.push_back(
        {ToCore(Name.ToString()), ToCore(BoneFromMesh.Inverse()), ToCore(BoneFromMesh)});
  }
  // Unreal lists a vertex's strongest influences first.
  const uint32 Width = Rig.influences_a_vertex =
      FMath::Min(Weights.GetMaxBoneInfluences(), MostInfluences);
  Rig.influences.resize(Width * Rig.vertices.size());
  for (const FSkelMeshRenderSection& Section : Level.RenderSections) {
    for (uint32 I = 0; I < Width * Section.NumVertices; ++I) {
      const uint32 Vertex = Section.BaseVertexIndex + I / Width, Slot = I % Width;
      const float Weight = Weights.GetBoneWeight(Vertex, Slot);
      if (Weight <= 0) continue;
      const int32 Local = static_cast<int32>(Weights.GetBoneIndex(Vertex, Slot));
      Rig.influences[Vertex * Width + Slot] = {Section.BoneMap[Local], Weight};
    }
  }
  TArray<uint32> Indices;
  Level.MultiSizeIndexContainer.GetIndexBuffer(Indices);
  Rig.triangles = ToHandles(Indices);
  return Rig;
}

// From its collision, which is all that a packaged game keeps of the heights.
bool MeasureLandscape(const ULandscapeComponent& Tile, sc::wire::Kind& Kind, scu::Bounds& Bounds) {
  const ALandscapeProxy* Landscape = Tile.GetLandscapeProxy();
  const FTransform& Transform = Tile.GetComponentTransform();
  const int32 Quads = FMath::Clamp(Tile.ComponentSizeQuads, 1, MostLandscapeQuads);
  const double Side = Tile.ComponentSizeQuads;
  std::vector<scu::Vector> Vertices, Solid;
  std::vector<bool> IsHole;
  for (int32 I = 0; Landscape && I < (Quads + 1) * (Quads + 1); ++I) {
    const double X = Side * (I % (Quads + 1)) / Quads, Y = Side * (I / (Quads + 1)) / Quads;
    // A point on the very edge would be looked up in the next tile, which may not be loaded.
    const auto Inside = [Side](double At) { return FMath::Clamp(At, 0.001, Side - 0.001); };
    FVector Point = Transform.TransformPosition(FVector(Inside(X), Inside(Y), 0));
    const TOptional<float> Height =
        Landscape->GetHeightAtLocation(Point, EHeightfieldSource::Complex);
    Point.Z = Height.Get(0);
    Vertices.push_back({X, Y, Transform.InverseTransformPosition(Point).Z});
    IsHole.push_back(!Height.IsSet());
    if (Height.IsSet()) Solid.push_back(Vertices.back());
  }
  if (Solid.empty()) return false;
  Bounds = scu::Bounds::around(Solid);
  Kind.proxy =
      scu::to_proxy(Vertices, scu::grid_triangles(static_cast<uint32>(Quads + 1), IsHole), Bounds);
  Kind.key = scu::to_key(Kind.key + Kind.proxy->vertices);
  return !Kind.proxy->triangles.empty();
}

// What tells one shape from another of the same mesh and materials.
std::string VariantOf(const UPrimitiveComponent& Component, EStatecastForm Form, bool bIsLarge) {
  std::string Variant = Component.CastShadow ? "" : "shadowless";
  if (bIsLarge) Variant += " large";
  if (Form == EStatecastForm::Landscape) {
    const FIntPoint Base = CastChecked<ULandscapeComponent>(&Component)->GetSectionBase();
    Variant += " at " + std::to_string(Base.X) + " " + std::to_string(Base.Y);
  }
  return Variant;
}

}  // namespace

EStatecastForm FStatecastShapes::FormOf(const UPrimitiveComponent& Component) {
  if (Component.IsA<UInstancedStaticMeshComponent>()) return EStatecastForm::Instanced;
  if (Component.IsA<USplineMeshComponent>()) return EStatecastForm::Boxed;
  if (Component.IsA<UStaticMeshComponent>()) return EStatecastForm::Static;
  if (Component.IsA<USkinnedMeshComponent>()) return EStatecastForm::Skinned;
  if (Component.IsA<ULandscapeComponent>()) return EStatecastForm::Landscape;
  return Component.IsA<UMeshComponent>() ? EStatecastForm::Boxed : EStatecastForm::Unknown;
}

const UObject* FStatecastShapes::AssetOf(const UPrimitiveComponent& Component,
                                         EStatecastForm Form) {
  if (Form == EStatecastForm::Static || Form == EStatecastForm::Instanced)
    return static_cast<const UStaticMeshComponent&>(Component).GetStaticMesh();
  if (Form == EStatecastForm::Skinned)
    return static_cast<const USkinnedMeshComponent&>(Component).GetSkinnedAsset();
  return &Component;
}

const FStatecastShape& FStatecastShapes::Find(sc::Scene& Scene,
                                              const UPrimitiveComponent& Component,
                                              EStatecastFate Fate) {
  const EStatecastForm Form = FormOf(Component);
  const bool bIsForced = Fate == EStatecastFate::Exported;
  if (Fate == EStatecastFate::Skipped) return Excluded;
  if (Form == EStatecastForm::Unknown) return Unsupported;
  if (Form == EStatecastForm::Boxed && !bIsForced && !Component.IsA<USplineMeshComponent>())
    return Unsupported;
  const UObject* Asset = AssetOf(Component, Form);
  if (!Asset || Component.IsCompiling()) return Empty;
  const std::vector<const UMaterialInterface*> Materials = MaterialsOf(Component);
  if (!bIsForced && AreSeenThrough(Materials)) return SeenThrough;

  const UStaticMesh* Mesh = Cast<UStaticMesh>(Asset);
  const FVector Scale = Component.GetComponentTransform().GetScale3D();
  if (Mesh && !bIsForced && (Mesh->GetBoundingBox().GetExtent() * Scale).GetAbsMin() > SkyExtent)
    return Sky;
  const bool bIsLarge = Mesh && scu::needs_proxy(ToCore(Mesh->GetBoundingBox()), ToCore(Scale));
  std::pair<std::vector<FObjectKey>, std::string> Key{{FObjectKey(Asset)},
                                                      VariantOf(Component, Form, bIsLarge)};
  for (const UMaterialInterface* Material : Materials) Key.first.emplace_back(Material);
  if (const auto Found = Known.find(Key); Found != Known.end()) return Found->second;

  // A component's own path names the level, which differs between the editor and a game.
  const bool bIsOwnAsset = Asset == &Component;
  const UObject& Named = bIsOwnAsset ? *Component.GetClass() : *Asset;
  std::string Description = ToCore(Named.GetPathName()) + "\n" + Key.second;
  for (const UMaterialInterface* Material : Materials)
    Description += "\n" + ToCore(Material->GetPathName());
  sc::wire::Kind Kind;
  Kind.key = scu::to_key(Description);
  Kind.label = ToCore(Named.GetName());
  Kind.shadowless = !Component.CastShadow;
  if (!Materials.empty()) Kind.color = ColorOf(*Materials[0]);

  FStatecastShape Shape;
  Shape.Category = Form == EStatecastForm::Landscape ? "ground" : scu::to_category(Kind.label);
  scu::Bounds Bounds = ToCore(Mesh ? Mesh->GetBoundingBox() : Component.CalcLocalBounds().GetBox());
  if (Form == EStatecastForm::Landscape) {
    if (!MeasureLandscape(*CastChecked<ULandscapeComponent>(&Component), Kind, Bounds))
      return Empty;
  } else if (Form == EStatecastForm::Skinned) {
    Shape.Pieces =
        scu::add_rig(Scene, Kind, RigOf(*CastChecked<USkinnedMeshComponent>(&Component)));
    if (Shape.Pieces.empty()) Shape.Note = NeedsCpuAccess;
  } else if (Form == EStatecastForm::Boxed) {
    const scu::Vector& Extent = Bounds.extent;
    for (double Side : {Extent.x, Extent.y, Extent.z})
      Description += " " + std::to_string(FMath::RoundToInt(Side));
    Kind.key = scu::to_key(Description);
  } else if (bIsLarge) {
    Kind.proxy = ProxyOf(*Mesh, Bounds);
    if (!Kind.proxy) Shape.Note = NeedsCpuAccess;
  }
  if (Shape.Pieces.empty()) Shape.Pieces = {{Bounds, Scene.add_kind(std::move(Kind)), 0}};
  if (*Shape.Note) {
    UE_LOG(LogStatecast, Warning, TEXT("%s is sent %s"), *Named.GetName(), *ToUnreal(Shape.Note));
  }
  return Known.emplace(std::move(Key), std::move(Shape)).first->second;
}
