// The viewport, textures, scene capture, input, the console and the platform, as in types.h.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "world.h"

enum EPixelFormat { PF_B8G8R8A8, PF_A32B32G32R32F };
enum TextureAddress { TA_Wrap, TA_Clamp };
struct FUpdateTextureRegion2D {
  uint32 DestX, DestY;
  int32 SrcX, SrcY;
  uint32 Width, Height;
};
// What the render thread does later.
inline std::vector<std::function<void()>> GRenderCommands;
struct UTexture2D : UObject {
  bool SRGB = false;
  TextureAddress AddressX{}, AddressY{};
  std::string Pixels;
  static UTexture2D* CreateTransient(int32 Width, int32 Height, EPixelFormat) {
    auto* Texture = NewObject<UTexture2D>(nullptr);
    Texture->Pixels.resize(4 * Width * Height);
    return Texture;
  }
  void UpdateResource() {}
  void UpdateTextureRegions(int32, uint32, const FUpdateTextureRegion2D* Region, uint32 Pitch,
                            uint32 Size, uint8* Data,
                            std::function<void(uint8*, const FUpdateTextureRegion2D*)> CleanUp) {
    GRenderCommands.push_back([=, this] {
      const uint32 Row = Size * Region->Width;
      for (uint32 Y = 0; Y < Region->Height; ++Y)
        std::copy_n(Data + Y * Pitch, Row, &Pixels[Y * Row]);
      CleanUp(Data, Region);
    });
  }
};

template <class T>
using TArray64 = TArray<T>;
enum class EImageFormat { JPEG };
enum class ERGBFormat { BGRA };
// It reads a JPEG's size, and gives the file's own bytes as the pixels.
struct IImageWrapper {
  std::string File;
  size_t Header = 0;
  bool SetCompressed(const void* Data, int64 Size) {
    File.assign(static_cast<const char*>(Data), Size);
    return (Header = File.find("\xff\xc0")) != File.npos;
  }
  int64 Side(size_t At) const { return uint8(File.at(At)) << 8 | uint8(File.at(At + 1)); }
  int64 GetHeight() const { return Side(Header + 5); }
  int64 GetWidth() const { return Side(Header + 7); }
  bool GetRaw(ERGBFormat, int32, TArray64<uint8>& Out) {
    for (int64 I = 0; I < 4 * GetWidth() * GetHeight(); ++I) Out.Add(File[I % File.size()]);
    return true;
  }
};
struct IImageWrapperModule {
  auto CreateImageWrapper(EImageFormat) { return std::make_shared<IImageWrapper>(); }
};
struct FModuleManager {
  template <class Module>
  static Module& LoadModuleChecked(FName) {
    static Module Loaded;
    return Loaded;
  }
};

struct FSlateBrush {
  UObject* Resource = nullptr;
  void SetResourceObject(UObject* Given) { Resource = Given; }
};
enum class EVisibility { HitTestInvisible };
enum class EInvalidateWidgetReason { Paint };
struct SImage {
  const FSlateBrush* Brush = nullptr;
  bool bHasParent = false;
  TSharedRef<SImage> Image(const FSlateBrush* Given) { return std::make_shared<SImage>(Given); }
  void SetImage(const FSlateBrush* Given) { Brush = Given; }
  void SetVisibility(EVisibility) {}
  void Invalidate(EInvalidateWidgetReason) {}
  bool IsParentValid() const { return bHasParent; }
};
#define SNew(Widget) Widget()

struct FViewport {};
struct ULocalPlayer : UObject {
  FSceneViewProjectionData View;
  TSharedPtr<SImage> Widget;
  bool GetProjectionData(FViewport*, FSceneViewProjectionData& Out) const {
    return Out = View, true;
  }
};
struct UGameViewportClient : UObject {
  FViewport* Viewport = nullptr;
  uint32 bDisableWorldRendering : 1 = 0;
  void AddViewportWidgetForPlayer(ULocalPlayer* Player, TSharedRef<SImage> Widget, int32) {
    (Player->Widget = Widget)->bHasParent = true;
  }
  void RemoveViewportWidgetForPlayer(ULocalPlayer* Player, TSharedRef<SImage> Widget) {
    Widget->bHasParent = false, Player->Widget.reset();
  }
};

using FKey = char;
struct EKeys {
  static constexpr FKey W = 'W', A = 'A', S = 'S', D = 'D', SpaceBar = ' ';
};
enum EInputEvent { IE_Pressed, IE_Released };
struct FInputKeyParams {
  FKey Key;
  EInputEvent Event;
  double Delta;
};
struct APlayerCameraManager : AActor {
  uint32 bGameCameraCutThisFrame : 1 = 0;
};
struct APlayerController : AActor {
  TObjectPtr<APlayerCameraManager> PlayerCameraManager = NewObject<APlayerCameraManager>(this);
  AActor* Target = nullptr;
  std::map<FKey, bool> Keys;
  AActor* GetViewTarget() const { return Target; }
  void InputKey(const FInputKeyParams& Given) { Keys[Given.Key] = Given.Event == IE_Pressed; }
  bool IsInputKeyDown(FKey Key) const { return Keys.count(Key) && Keys.at(Key); }
};

struct UGameInstance : FSubsystems {
  UWorld* World = nullptr;
  UGameViewportClient* Viewport = NewObject<UGameViewportClient>(this);
  APlayerController* Controller = NewObject<APlayerController>(this);
  TArray<ULocalPlayer*> Players{NewObject<ULocalPlayer>(this)};
  UWorld* GetWorld() const override { return World; }
  UGameViewportClient* GetGameViewportClient() const { return Viewport; }
  int32 GetNumLocalPlayers() const { return Players.Num(); }
  ULocalPlayer* GetLocalPlayerByIndex(int32 I) const { return Players[I]; }
  APlayerController* GetFirstLocalPlayerController() const { return Controller; }
};
inline APlayerController* UWorld::GetFirstPlayerController() const { return Game->Controller; }
struct UGameInstanceSubsystem : USubsystem {
  UGameInstance* GetGameInstance() const { return Cast<UGameInstance>(Outer); }
};
struct UBlueprintFunctionLibrary : UObject {};
struct UDeveloperSettings : UObject {
  virtual FName GetCategoryName() const = 0;
};
struct UEngine {
  UEngine& CreateNewWorldContext(EWorldType::Type) { return *this; }
  void SetCurrentWorld(UWorld*) {}
  void DestroyWorldContext(UWorld*) {}
} inline GTheEngine, *GEngine = &GTheEngine;

enum ERangeCompressionMode { RCM_MinMax };
struct FReadSurfaceDataFlags {
  ERangeCompressionMode Mode;
};
struct FRenderTarget {
  sc::Photograph Picture;
  bool ReadPixels(TArray<FColor>& Out) {
    const auto* At = reinterpret_cast<const uint8*>(Picture.rgb.data());
    for (size_t I = 0; I < Picture.rgb.size(); I += 3) Out.Add({At[I + 2], At[I + 1], At[I], 0});
    return true;
  }
  bool ReadLinearColorPixels(TArray<FLinearColor>& Out, FReadSurfaceDataFlags) {
    for (float Depth : Picture.depth) Out.Add({Depth});
    return true;
  }
};
struct UTextureRenderTarget2D : UObject {
  int32 SizeX = 0, SizeY = 0;
  FRenderTarget Resource;
  void InitCustomFormat(uint32 X, uint32 Y, EPixelFormat, bool) { SizeX = X, SizeY = Y; }
  FRenderTarget* GameThread_GetRenderTargetResource() { return &Resource; }
};
enum ESceneCaptureSource { SCS_FinalColorLDR, SCS_SceneDepth };
enum class ESceneCapturePrimitiveRenderMode { PRM_LegacySceneCapture, PRM_UseShowOnlyList };
enum class ECameraProjectionMode { Perspective, Orthographic };
enum EAutoExposureMethod { AEM_Manual };
struct FPostProcessSettings {
  bool bOverride_AutoExposureMethod, bOverride_AutoExposureApplyPhysicalCameraExposure,
      bOverride_AutoExposureBias, AutoExposureApplyPhysicalCameraExposure;
  EAutoExposureMethod AutoExposureMethod;
  float AutoExposureBias;
};
struct FEngineShowFlags {
  void SetAntiAliasing(bool) {}
  void SetDecals(bool) {}
  void SetMotionBlur(bool) {}
  void SetTemporalAA(bool) {}
  void SetVignette(bool) {}
};
struct USceneCaptureComponent2D : USceneComponent {
  bool bCaptureEveryFrame, bCaptureOnMovement, bUseCustomProjectionMatrix;
  float FOVAngle, OrthoWidth;
  FMatrix CustomProjectionMatrix;
  ECameraProjectionMode ProjectionType;
  FPostProcessSettings PostProcessSettings;
  FEngineShowFlags ShowFlags;
  ESceneCaptureSource CaptureSource;
  ESceneCapturePrimitiveRenderMode PrimitiveRenderMode{};
  TArray<TWeakObjectPtr<UPrimitiveComponent>> ShowOnlyComponents;
  TObjectPtr<UTextureRenderTarget2D> TextureTarget;

  // It draws each static mesh and instance as its box, unscaled.
  void CaptureScene() {
    const auto Plain = [](const FTransform& From) {
      const auto [X, Y, Z, W] = From.GetRotation();
      const FVector At = From.GetTranslation();
      return ue::Transform{{X, Y, Z, W}, {At.X, At.Y, At.Z}};
    };
    ue::Lens Lens =
        lens_at(Plain(ComponentToWorld), 90, TextureTarget->SizeX, TextureTarget->SizeY);
    for (int I = 0; I < 16; ++I)
      Lens.projection[I / 4][I % 4] = CustomProjectionMatrix.M[I / 4][I % 4];
    sc::Photograph& Picture = TextureTarget->Resource.Picture;
    Picture.depth.assign(size_t{Lens.width} * Lens.height, 1e9f);
    Picture.rgb.assign(3 * Picture.depth.size(), '\x90');
    for (const auto& Shown : ShowOnlyComponents) {
      const auto* Mesh = Cast<UStaticMeshComponent>(Shown.Get());
      if (!Mesh) continue;
      const auto [Low, High] = Mesh->StaticMesh->Box;
      const auto Bounds = ue::Bounds::between({Low.X, Low.Y, Low.Z}, {High.X, High.Y, High.Z});
      const auto* Crowd = Cast<UInstancedStaticMeshComponent>(Mesh);
      for (const FTransform& Each : Crowd ? Crowd->Instances : std::vector<FTransform>(1)) {
        const ::Actor Box{{}, Bounds, 0, uint32(Mesh->StaticMesh->ObjectName.Chars.size())};
        ::Level::draw(Box, ue::to_matrix(Plain(Each * Mesh->ComponentToWorld)), Lens, Picture);
      }
    }
  }
};
struct FAssetCompilingManager {
  static FAssetCompilingManager Get() { return {}; }
  void FinishAllCompilation() {}
};

using FConsoleCommandWithWorldAndArgsDelegate = TDelegate<const TArray<FString>&, UWorld*>;
inline std::map<std::wstring, FConsoleCommandWithWorldAndArgsDelegate> GConsole;
struct FAutoConsoleCommandWithWorldAndArgs {
  FAutoConsoleCommandWithWorldAndArgs(const TCHAR* Name, const TCHAR*,
                                      const FConsoleCommandWithWorldAndArgsDelegate& Command) {
    GConsole[Name] = Command;
  }
};

struct EAutomationTestFlags {
  enum { EditorContext, ClientContext, ProductFilter };
};
inline std::map<std::string, struct FAutomationTestBase*> GAutomationTests;
struct FAutomationTestBase {
  virtual bool RunTest(const FString&) = 0;
  void AddWarning(const FString& Text) { Log("Warning", L"%s", *Text); }
  bool TestTrue(const TCHAR* What, bool bHolds) {
    return Log(bHolds ? "Holds" : "Fails", L"%s", What), bHolds;
  }
  bool TestEqual(const TCHAR* What, double A, double B, double Tolerance) {
    return TestTrue(What, fabs(A - B) <= Tolerance);
  }
};
#define IMPLEMENT_SIMPLE_AUTOMATION_TEST(Class, Name, Flags) \
  struct Class : FAutomationTestBase {                       \
    Class() { GAutomationTests[Name] = this; }               \
    bool RunTest(const FString&) override;                   \
  } The##Class;

inline int GExitCode = -1;
inline bool GIsCooked = false;
inline FString GCommandLine;
struct FApp {
  static bool CanEverRender() { return true; }
};
struct FPlatformProperties {
  static bool RequiresCookedData() { return GIsCooked; }
};
struct FCommandLine {
  static const TCHAR* Get() { return *GCommandLine; }
};
struct FParse {
  static bool Value(const TCHAR* Line, const TCHAR* Name, FString& Out) {
    const TCHAR* At = wcsstr(Line, Name);
    if (At) At += wcslen(Name), Out.Chars.assign(At, wcscspn(At, L" "));
    return At;
  }
};
struct FPlatformMisc {
  static void RequestExitWithStatus(bool, uint8 Code) { GExitCode = Code; }
  static FString GetEnvironmentVariable(const TCHAR* Name) {
    const char* Value = getenv(TCHAR_TO_UTF8(Name));
    return Value ? UTF8_TO_TCHAR(Value) : L"";
  }
};
struct FPaths {
  static FString ProjectDir() { return L"./"; }
  static FString ProjectSavedDir() { return L"./Saved/"; }
  static FString ConvertRelativePathToFull(const FString& Path) {
    return std::filesystem::absolute(*Path).wstring().c_str();
  }
  static FString ConvertRelativePathToFull(const FString& Base, const FString& Path) {
    return (std::filesystem::path(*Base) / *Path).wstring().c_str();
  }
  static FString CreateTempFilename(const TCHAR* Folder, const TCHAR* Prefix, const TCHAR* Suffix) {
    return FString(Folder) + L"/" + Prefix + Suffix;
  }
  static bool FileExists(const FString& Path) { return std::filesystem::is_regular_file(*Path); }
};
struct FFileHelper {
  static bool SaveStringToFile(const FString& Text, const std::filesystem::path& Path) {
    std::filesystem::create_directories(Path.parent_path());
    return bool(std::ofstream(Path) << TCHAR_TO_UTF8(*Text));
  }
};
struct IFileManager {
  static IFileManager Get() { return {}; }
  void Delete(const TCHAR* Path) { std::filesystem::remove(Path); }
};
struct FProcHandle {
  pid_t Id = 0;
  bool IsValid() const { return Id > 0; }
  void Reset() { Id = 0; }
};
struct FPlatformProcess {
  static uint32 GetCurrentProcessId() { return getpid(); }
  static FProcHandle CreateProc(const TCHAR* Program, const TCHAR* Arguments, bool, bool, bool,
                                uint32*, int32, const TCHAR*, void*) {
    const std::string Line =
        TCHAR_TO_UTF8(*(FString(L"exec \"") + Program + L"\" " + Arguments + L" >&2"));
    const pid_t Id = fork();
    if (Id == 0) _exit(execl("/bin/sh", "sh", "-c", Line.c_str(), nullptr));
    return {Id};
  }
  static bool IsProcRunning(FProcHandle& Process) {
    return waitpid(Process.Id, nullptr, WNOHANG) == 0;
  }
  static void CloseProc(FProcHandle&) {}
};
