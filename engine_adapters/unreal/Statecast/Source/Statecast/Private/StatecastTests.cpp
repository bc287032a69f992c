// Checks the plugin against the engine that it is built in. In the editor's console:
//   Automation RunTests Statecast
#include "Misc/AutomationTest.h"

#if WITH_DEV_AUTOMATION_TESTS

#include <algorithm>

#include "Components/InstancedStaticMeshComponent.h"
#include "Engine/Engine.h"
#include "Engine/StaticMesh.h"
#include "Engine/World.h"
#include "GameFramework/Actor.h"
#include "Math/InverseRotationMatrix.h"
#include "Math/PerspectiveMatrix.h"
#include "Misc/App.h"
#include "StatecastStudio.h"
#include "statecast/client.h"

namespace {

// A world of its own, with the engine's cube of 1 m, 5 m ahead of the origin.
struct FStatecastTestWorld {
  UWorld* World = UWorld::CreateWorld(EWorldType::Game, false);
  UStatecastWorld* Level = UWorld::GetSubsystem<UStatecastWorld>(World);
  UStaticMeshComponent* Cube = nullptr;

  explicit FStatecastTestWorld(std::shared_ptr<sc::Scene> Scene) {
    GEngine->CreateNewWorldContext(EWorldType::Game).SetCurrentWorld(World);
    Cube = Spawn<UStaticMeshComponent>();
    Cube->SetWorldTransform(FTransform(FVector(500, 0, 0)));
    Level->Attach(std::move(Scene));
    Level->Advance(nullptr);
  }

  ~FStatecastTestWorld() {
    GEngine->DestroyWorldContext(World);
    World->DestroyWorld(false);
  }

  template <class T>
  T* Spawn() {
    AActor* Actor = World->SpawnActor<AActor>();
    T* Mesh = NewObject<T>(Actor);
    Mesh->SetMobility(EComponentMobility::Movable);
    Mesh->SetStaticMesh(LoadObject<UStaticMesh>(nullptr, TEXT("/Engine/BasicShapes/Cube.Cube")));
    Actor->SetRootComponent(Mesh);
    Mesh->RegisterComponent();
    return Mesh;
  }
};

// As a local player makes it: 90 degrees wide, at 64 by 48.
FSceneViewProjectionData ViewFrom(const FVector& Eye, const FRotator& Rotation) {
  FSceneViewProjectionData Data;
  Data.ViewOrigin = Eye;
  Data.ViewRotationMatrix =
      FInverseRotationMatrix(Rotation) *
      ToUnreal(scu::Matrix{{{0, 0, 1, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 0, 1}}});
  Data.ProjectionMatrix = FReversedZPerspectiveMatrix(UE_PI / 4, 64.0f, 48.0f, 10.0f);
  Data.SetViewRectangle(FIntRect(0, 0, 64, 48));
  return Data;
}

sc::wire::Camera CameraAhead() {
  return scu::to_camera(ToCore(ViewFrom(FVector::ZeroVector, FRotator(0, 0, 0)), 1));
}

}  // namespace

#define STATECAST_TEST(Class, Name)                                          \
  IMPLEMENT_SIMPLE_AUTOMATION_TEST(Class, "Statecast." Name,                 \
                                   EAutomationTestFlags::EditorContext |     \
                                       EAutomationTestFlags::ClientContext | \
                                       EAutomationTestFlags::ProductFilter)

STATECAST_TEST(FStatecastAxesTest, "Axes")
bool FStatecastAxesTest::RunTest(const FString&) {
  const FTransform Transform(FRotator(20, 30, 10), FVector(500, -100, 50), FVector(1, 2, -3));
  const FVector Corner = Transform.TransformPosition(FVector(10, 20, 30));
  const sc::Pose Box = scu::to_pose(ToCore(Transform), {{}, {10, 20, 30}});
  const double Expected[] = {Corner.Y / 100, Corner.Z / 100, -Corner.X / 100};
  for (size_t Row = 0; Row < 3; ++Row) {
    const double Found = Box[4 * Row] + Box[4 * Row + 1] - Box[4 * Row + 2] + Box[4 * Row + 3];
    TestEqual(TEXT("A box's corner"), Found, Expected[Row], 1e-4);
  }

  const FSceneViewProjectionData Data = ViewFrom(FVector(-100, 50, 80), FRotator(-8, -12, 5));
  FVector2D Pixel;
  FSceneView::ProjectWorldToScreen(Corner, Data.GetConstrainedViewRect(),
                                   Data.ComputeViewProjectionMatrix(), Pixel);
  const auto Place = scu::to_screen(scu::to_lens(scu::to_camera(ToCore(Data, 1))), ToCore(Corner));
  if (!TestTrue(TEXT("The corner is ahead"), Place.has_value())) return false;
  TestEqual(TEXT("Its column"), 64 * (*Place)[0], Pixel.X, 0.01);
  TestEqual(TEXT("Its row"), 48 * (*Place)[1], Pixel.Y, 0.01);
  return true;
}

STATECAST_TEST(FStatecastSceneTest, "Scene")
bool FStatecastSceneTest::RunTest(const FString&) {
  const auto Scene = std::make_shared<sc::Scene>();
  FStatecastTestWorld Test(Scene);
  const auto Tick = [&] {
    sc::wire::Update Update;
    Test.Level->Advance(nullptr);
    Scene->write(Update);
    return Update;
  };
  const uint32 Entity = Test.Level->FindEntity(*Test.Cube->GetOwner());
  const auto Describes = [](const sc::wire::Update& Update, size_t Parts) {
    return std::any_of(Update.spawns.begin(), Update.spawns.end(),
                       [&](const sc::wire::Entity& Each) {
                         return Each.category == "cube" && Each.parts.size() == Parts;
                       });
  };
  TestTrue(TEXT("A cube is one part"), Describes(Tick(), 1));
  TestTrue(TEXT("What stands still is not sent"), !Tick().poses);
  Test.Cube->SetWorldTransform(FTransform(FVector(500, 0, 100)));
  TestTrue(TEXT("What moves is sent"), Tick().poses.has_value());
  Test.Cube->GetOwner()->SetActorHiddenInGame(true);
  TestTrue(TEXT("A hidden cube has no part"), Describes(Tick(), 0));
  Test.Cube->GetOwner()->Destroy();
  TestTrue(TEXT("A destroyed one is despawned"), Tick().despawns == sc::wire::Handles{Entity});
  auto* Crowd = Test.Spawn<UInstancedStaticMeshComponent>();
  for (int32 I = 0; I < 3; ++I) Crowd->AddInstance(FTransform(FVector(200.0 * I, 0, 0)));
  TestTrue(TEXT("Each instance is a part"), Describes(Tick(), 3));
  return true;
}

STATECAST_TEST(FStatecastCaptureTest, "Capture")
bool FStatecastCaptureTest::RunTest(const FString&) {
  if (!FApp::CanEverRender()) {
    AddWarning(TEXT("Not run: it needs a renderer, so leave out -NullRHI"));
    return true;
  }
  FStatecastTestWorld Test(std::make_shared<sc::Scene>());
  FStatecastStudio Studio;
  Studio.Level = Test.Level;
  sc::wire::Capture Capture;
  Capture.camera = CameraAhead();
  Capture.color = Capture.depth = true;
  sc::Photograph Picture;
  const bool bIsTaken = Studio.photograph(Capture, Picture).empty();
  if (!TestTrue(TEXT("A picture of the camera's size"),
                bIsTaken && Picture.depth.size() == 64 * 48 && Picture.rgb.size() == 3 * 64 * 48))
    return false;
  TestEqual(TEXT("Metres to the cube"), static_cast<double>(Picture.depth[24 * 64 + 32]), 4.5,
            0.01);
  TestTrue(TEXT("The sky is infinitely far"), !sc::is_sound(Picture.depth[0]));
  return true;
}

STATECAST_TEST(FStatecastServiceTest, "Service")
bool FStatecastServiceTest::RunTest(const FString&) {
  sc::Options Options;
  Options.endpoint.clear();
  Options.read_environment();
  Options.lockstep = true;
  if (Options.endpoint.empty()) {
    AddWarning(TEXT("Not run: start `statecast serve`, and name it in STATECAST_ENDPOINT"));
    return true;
  }
  const auto Client = std::make_shared<sc::Client>(Options);
  FStatecastTestWorld Test(std::shared_ptr<sc::Scene>(Client, &Client->scene()));
  Client->tick(0, {{0, CameraAhead(), true}});
  const auto Frame = Client->frame();
  if (!TestTrue(TEXT("A frame comes, with depth"), Frame && !Frame->depth.empty())) return false;
  float Metres = 0;
  std::memcpy(&Metres, &Frame->depth[4 * (24 * 64 + 32)], sizeof Metres);
  TestEqual(TEXT("Metres to the cube"), static_cast<double>(Metres), 4.5, 0.1);
  return true;
}

#endif
