#include "StatecastSubsystem.h"

#include <algorithm>

#include "Camera/PlayerCameraManager.h"
#include "Engine/GameInstance.h"
#include "Engine/World.h"
#include "GameFramework/PlayerController.h"
#include "Misc/App.h"
#include "Misc/CommandLine.h"
#include "Misc/Parse.h"
#include "StatecastScreens.h"
#include "StatecastService.h"
#include "StatecastSettings.h"
#include "StatecastStudio.h"

struct FStatecastSession {
  FStatecastStudio Studio;
  std::shared_ptr<sc::Client> Client;  // A world shares its scene, and may end later.
  FStatecastScreens Screens;
  FStatecastService Service;
  bool bIsEndpointGiven = false;  // From outside, which overrules the project and its scripts.
  bool bIsTimed = false;
  float RenderScale = 1;
  double Time = 0;
};

namespace {

sc::wire::Input InputOf(const APlayerController* Player) {
  sc::wire::Input Input;
  for (const auto& Each : GetDefault<UStatecastSettings>()->Actions) {
    if (Player && Player->IsInputKeyDown(Each.Value))
      Input.actions.push_back({ToCore(Each.Key), 1});
  }
  return Input;
}

}  // namespace

void UStatecastSubsystem::Initialize(FSubsystemCollectionBase& Collection) {
  Super::Initialize(Collection);
  const UStatecastSettings& Settings = *GetDefault<UStatecastSettings>();
  sc::Options Options;
  Options.adapter = "Unreal 5";
  Options.endpoint.clear();
  Options.format = sc::PixelFormat::kBgra8;
  if (Settings.JpegQuality > 0) Options.decode_jpeg = FStatecastScreens::MakeJpegDecoder();
  Options.enabled = Settings.bEnabled && FApp::CanEverRender();
  for (const auto& Each : Settings.Actions) Options.actions.push_back(ToCore(Each.Key));
  Options.read_environment();
  if (FString Given; FParse::Value(FCommandLine::Get(), TEXT("StatecastEndpoint="), Given))
    Options.endpoint = ToCore(Given);
  if (Options.seed) {
    FMath::RandInit(static_cast<int32>(*Options.seed));
    FMath::SRandInit(static_cast<int32>(*Options.seed));
  }

  Session = MakeShared<FStatecastSession>();
  Session->bIsEndpointGiven = !Options.endpoint.empty();
  if (!Session->bIsEndpointGiven) Options.endpoint = ToCore(Settings.Endpoint);
  Session->Client = std::make_shared<sc::Client>(Options, &Session->Studio);
  SetRenderScale(Settings.RenderScale);
  if (Settings.bStartWithGame && Options.enabled) StartService();
  // Cameras and bones are final by then, and it comes while the game is paused too.
  FWorldDelegates::OnWorldTickEnd.AddUObject(this, &UStatecastSubsystem::OnWorldTickEnd);
}

void UStatecastSubsystem::Deinitialize() {
  FWorldDelegates::OnWorldTickEnd.RemoveAll(this);
  // An idle client stays, because actors still make calls while they end.
  sc::Options Idle;
  Idle.enabled = false;
  Session = MakeShared<FStatecastSession>();
  Session->Client = std::make_shared<sc::Client>(Idle);
  Super::Deinitialize();
}

UStatecastWorld* UStatecastSubsystem::FindLevel() const {
  auto* Level = UWorld::GetSubsystem<UStatecastWorld>(GetGameInstance()->GetWorld());
  if (Level) Level->Attach(std::shared_ptr<sc::Scene>(Session->Client, &Session->Client->scene()));
  return Level;
}

UStatecastWorld* UStatecastSubsystem::FindLevelOf(const AActor* Actor) {
  if (IsValid(Actor) && Actor->GetWorld() == GetGameInstance()->GetWorld()) return FindLevel();
  UE_LOG(LogStatecast, Warning, TEXT("A call was given no actor of this game's world"));
  return nullptr;
}

void UStatecastSubsystem::OnWorldTickEnd(UWorld* World, ELevelTick, float DeltaSeconds) {
  const UGameInstance& Game = *GetGameInstance();
  UStatecastWorld* Level = World == Game.GetWorld() ? FindLevel() : nullptr;
  if (!Level) return;
  sc::Client& Client = *Session->Client;
  const APlayerController* Player = Game.GetFirstLocalPlayerController();
  const bool bIsCapture = Client.options().capture;
  if (Client.options().enabled || bIsCapture) {
    Level->Advance(Player ? Player->GetViewTarget() : nullptr);
  } else {
    Level->ReadPending();
  }
  if (Player && Player->PlayerCameraManager && Player->PlayerCameraManager->bGameCameraCutThisFrame)
    Client.mark_cut();
  if (!World->IsPaused()) Session->Time += DeltaSeconds;
  Client.scene().set_input(InputOf(Player));
  Session->Studio.Level = Level;

  std::vector<sc::View> Views =
      FStatecastScreens::ViewsOf(Game, bIsCapture ? 1 : Session->RenderScale);
  for (sc::View& View : Views) {
    View.timed = Session->bIsTimed;
    View.jpeg_quality =
        static_cast<uint32>(FMath::Max(GetDefault<UStatecastSettings>()->JpegQuality, 0));
  }
  const std::vector<sc::Notice> Notices = Client.tick(Session->Time, std::move(Views));
  Session->Screens.Show(Game, Client);
  Level->KeepBonesMoving(Client.service() != nullptr);

  if (const FString Failure = Session->Service.Poll(); !Failure.IsEmpty()) Fail(Failure);
  for (const sc::Notice& Notice : Notices) {
    switch (Notice.type) {
      case sc::Notice::kConnected:
        OnConnected.Broadcast();
        break;
      case sc::Notice::kDisconnected:
        OnDisconnected.Broadcast();
        break;
      case sc::Notice::kShowing:
        OnShowingChanged.Broadcast(true);
        break;
      case sc::Notice::kNotShowing:
        OnShowingChanged.Broadcast(false);
        break;
      case sc::Notice::kFrameShown:
        OnFrameShown.Broadcast(static_cast<int64>(Notice.number));
        break;
      case sc::Notice::kFailed:
        Fail(ToUnreal(Notice.message));
        break;
      case sc::Notice::kQuit:
        FPlatformMisc::RequestExitWithStatus(false, static_cast<uint8>(Notice.number));
        break;
    }
  }
}

void UStatecastSubsystem::Fail(const FString& Message) {
  UE_LOG(LogStatecast, Error, TEXT("%s"), *Message);
  OnFailed.Broadcast(Message);
}

void UStatecastSubsystem::SetEnabled(bool bEnabled) {
  Session->Client->set_enabled(bEnabled && FApp::CanEverRender());
}
bool UStatecastSubsystem::IsEnabled() const { return Session->Client->options().enabled; }

void UStatecastSubsystem::SetRenderer(const FString& Name) {
  Session->Client->choose(ToCore(Name), ToCore(GetLook()));
}
FString UStatecastSubsystem::GetRenderer() const {
  return ToUnreal(Session->Client->settings().renderer);
}
void UStatecastSubsystem::SetLook(const FString& Name) {
  Session->Client->choose(ToCore(GetRenderer()), ToCore(Name));
}
FString UStatecastSubsystem::GetLook() const { return ToUnreal(Session->Client->settings().look); }

void UStatecastSubsystem::SetPrompt(const FString& Prompt) {
  Session->Client->set_option("prompt", Prompt.IsEmpty() ? sc::Value() : sc::Value(ToCore(Prompt)));
}

FString UStatecastSubsystem::GetPrompt() const {
  const sc::Value Prompt = Session->Client->option("prompt");
  const auto* Text = std::get_if<std::string>(&Prompt.held);
  return Text ? ToUnreal(*Text) : FString();
}

void UStatecastSubsystem::SetSeed(int32 Seed) {
  Session->Client->set_option("seed", Seed < 0 ? sc::Value() : sc::Value(Seed));
}

int32 UStatecastSubsystem::GetSeed() const {
  const sc::Value Seed = Session->Client->option("seed");
  const auto* Integer = std::get_if<int64_t>(&Seed.held);
  return Integer ? static_cast<int32>(*Integer) : -1;
}

void UStatecastSubsystem::SetQuality(EStatecastQuality Quality) {
  sc::Value Name;
  if (Quality == EStatecastQuality::Fast) Name = "fast";
  if (Quality == EStatecastQuality::Balanced) Name = "balanced";
  if (Quality == EStatecastQuality::High) Name = "high";
  Session->Client->set_option("quality", Name);
}

void UStatecastSubsystem::SetTargetFrameRate(float FramesPerSecond) {
  const bool bIsGiven = sc::is_sound(FramesPerSecond) && FramesPerSecond >= 0;
  Session->Client->set_option(
      "target_fps", bIsGiven ? sc::Value(static_cast<double>(FramesPerSecond)) : sc::Value());
}

bool UStatecastSubsystem::SetOption(const FString& Name, FStatecastValue Value) {
  return Session->Client->set_option(ToCore(Name), ToCore(Value));
}

void UStatecastSubsystem::SetRenderScale(float Scale) {
  if (sc::is_sound(Scale)) Session->RenderScale = FMath::Clamp(Scale, 0.05f, 2.0f);
}

float UStatecastSubsystem::GetRenderScale() const { return Session->RenderScale; }
void UStatecastSubsystem::SetLockstep(bool bLockstep) { Session->Client->set_lockstep(bLockstep); }
bool UStatecastSubsystem::IsLockstep() const { return Session->Client->options().lockstep; }
void UStatecastSubsystem::SetTimed(bool bTimed) { Session->bIsTimed = bTimed; }
bool UStatecastSubsystem::IsTimed() const { return Session->bIsTimed; }
void UStatecastSubsystem::MarkCut() { Session->Client->mark_cut(); }
bool UStatecastSubsystem::IsShowing() const { return Session->Client->is_showing(); }
int64 UStatecastSubsystem::GetTick() const {
  return static_cast<int64>(Session->Client->current_tick());
}

bool UStatecastSubsystem::GetShownFrame(FStatecastFrame& Frame, int32 Player) const {
  Frame = FStatecastFrame();
  const auto Shown = Session->Client->frame(static_cast<uint32>(Player));
  if (!Shown) return false;
  const scu::Lens Lens = scu::to_lens(Shown->camera);
  Frame.Tick = static_cast<int64>(Shown->tick);
  Frame.Size = FIntPoint(static_cast<int32>(Lens.width), static_cast<int32>(Lens.height));
  Frame.Transform = FTransform(ToUnreal(scu::to_axes(Lens)));
  Frame.Projection = ToUnreal(Lens.projection);
  Frame.Latency = Shown->latency;
  for (const sc::wire::Stage& Stage : Shown->stages)
    Frame.Stages.Add(ToUnreal(Stage.name), Stage.milliseconds);
  return true;
}

bool UStatecastSubsystem::ProjectToShownFrame(FVector Location, FVector2D& Position,
                                              int32 Player) const {
  const auto Shown = Session->Client->frame(static_cast<uint32>(Player));
  const auto Place =
      Shown ? scu::to_screen(scu::to_lens(Shown->camera), ToCore(Location)) : std::nullopt;
  Position = Place ? FVector2D((*Place)[0], (*Place)[1]) : FVector2D(0, 0);
  return Place.has_value();
}

void UStatecastSubsystem::SetCategory(AActor* Actor, const FString& Category) {
  if (UStatecastWorld* Level = FindLevelOf(Actor)) Level->SetCategory(*Actor, ToCore(Category));
}

void UStatecastSubsystem::SetAttribute(AActor* Actor, const FString& Name, FStatecastValue Value) {
  if (UStatecastWorld* Level = FindLevelOf(Actor))
    Session->Client->scene().set_attribute(Level->MakeEntity(*Actor), ToCore(Name), ToCore(Value));
}

void UStatecastSubsystem::SetRelation(AActor* Actor, const FString& Name,
                                      const TArray<AActor*>& Targets) {
  if (UStatecastWorld* Level = FindLevelOf(Actor)) Level->SetRelation(*Actor, Name, Targets);
}

void UStatecastSubsystem::EmitEvent(const FString& Name, AActor* Actor,
                                    const TMap<FString, FStatecastValue>& Attributes) {
  UStatecastWorld* Level = Actor ? FindLevelOf(Actor) : nullptr;
  sc::Attributes Values;
  for (const auto& Each : Attributes) Values[ToCore(Each.Key)] = ToCore(Each.Value);
  Session->Client->scene().emit_event(ToCore(Name), Level ? Level->MakeEntity(*Actor) : 0, Values);
}

void UStatecastSubsystem::SetFate(AActor* Actor, EStatecastFate Fate) {
  if (UStatecastWorld* Level = FindLevelOf(Actor)) Level->SetFate(*Actor, Fate);
}

void UStatecastSubsystem::Refresh(AActor* Actor) {
  if (UStatecastWorld* Level = FindLevelOf(Actor)) Level->Refresh(Actor);
}

int64 UStatecastSubsystem::GetEntityId(const AActor* Actor) const {
  const UStatecastWorld* Level = FindLevel();
  return Level && Actor ? Level->FindEntity(*Actor) : 0;
}

TArray<FStatecastItem> UStatecastSubsystem::GetInventory() {
  const UStatecastWorld* Level = FindLevel();
  return Level ? Level->GetInventory() : TArray<FStatecastItem>();
}

void UStatecastSubsystem::StartRecording() { Session->Client->set_recording(true); }
void UStatecastSubsystem::StopRecording() { Session->Client->set_recording(false); }
bool UStatecastSubsystem::IsRecording() const { return Session->Client->is_recording(); }

void UStatecastSubsystem::Connect(const FString& Endpoint, const FString& Token) {
  if (!Session->bIsEndpointGiven) Session->Client->connect(ToCore(Endpoint), ToCore(Token));
}

FString UStatecastSubsystem::GetEndpoint() const {
  return ToUnreal(Session->Client->options().endpoint);
}

void UStatecastSubsystem::StartService() {
  if (Session->bIsEndpointGiven) return;
  const FString Failure = Session->Service.Start(GetEndpoint());
  if (!Failure.IsEmpty()) Fail(Failure);
}

void UStatecastSubsystem::StopService() { Session->Service.Stop(); }

bool UStatecastSubsystem::GetService(FStatecastOffer& Offer) const {
  Offer = FStatecastOffer();
  const sc::wire::Welcome* Welcome = Session->Client->service();
  if (!Welcome) return false;
  for (const std::string& Name : Welcome->renderers) Offer.Renderers.Add(ToUnreal(Name));
  for (const std::string& Name : Welcome->looks) Offer.Looks.Add(ToUnreal(Name));
  Offer.bCanRecord = std::count(Welcome->features.begin(), Welcome->features.end(), "record") > 0;
  return true;
}
