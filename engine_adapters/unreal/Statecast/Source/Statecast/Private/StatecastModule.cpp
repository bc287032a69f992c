// The module, and its console commands.
#include "Engine/GameInstance.h"
#include "Engine/World.h"
#include "HAL/IConsoleManager.h"
#include "Modules/ModuleManager.h"
#include "StatecastConvert.h"
#include "StatecastSubsystem.h"
#include "StatecastValues.h"

DEFINE_LOG_CATEGORY(LogStatecast);
IMPLEMENT_MODULE(FDefaultModuleImpl, Statecast)

namespace {

using FWords = TArray<FString>;

FString WordsFrom(const FWords& Words, int32 First) {
  FString Text;
  for (int32 I = First; I < Words.Num(); ++I)
    Text += (I > First ? FString(TEXT(" ")) : FString()) + Words[I];
  return Text;
}

// With no word, it turns the switch over.
bool Switched(const FWords& Words, bool bIsOn) { return Words.Num() ? Words[0].ToBool() : !bIsOn; }

FStatecastValue ToValue(const FString& Text) {
  if (Text.IsEmpty()) return FStatecastValue();
  if (Text == TEXT("true") || Text == TEXT("false"))
    return UStatecastValues::FromFlag(Text.ToBool());
  if (!Text.IsNumeric()) return UStatecastValues::FromText(Text);
  return Text.Contains(TEXT(".")) ? UStatecastValues::FromNumber(FCString::Atod(*Text))
                                  : UStatecastValues::FromInteger(FCString::Atoi(*Text));
}

void Say(const FString& Line) { UE_LOG(LogStatecast, Display, TEXT("%s"), *Line); }

struct FStatecastCommand : FAutoConsoleCommandWithWorldAndArgs {
  FStatecastCommand(const TCHAR* Name, const TCHAR* Help,
                    void (*Run)(UStatecastSubsystem&, const FWords&))
      : FAutoConsoleCommandWithWorldAndArgs(
            Name, Help,
            FConsoleCommandWithWorldAndArgsDelegate::CreateLambda(
                [Run](const FWords& Words, UWorld* World) {
                  auto* Pass = UGameInstance::GetSubsystem<UStatecastSubsystem>(
                      World ? World->GetGameInstance() : nullptr);
                  Pass ? Run(*Pass, Words) : Say(TEXT("No game is running"));
                })) {}
};

void Enable(UStatecastSubsystem& Pass, const FWords& Words) {
  Pass.SetEnabled(Switched(Words, Pass.IsEnabled()));
}
void Lockstep(UStatecastSubsystem& Pass, const FWords& Words) {
  Pass.SetLockstep(Switched(Words, Pass.IsLockstep()));
}
void Timed(UStatecastSubsystem& Pass, const FWords& Words) {
  Pass.SetTimed(Switched(Words, Pass.IsTimed()));
}
void Renderer(UStatecastSubsystem& Pass, const FWords& Words) {
  Pass.SetRenderer(WordsFrom(Words, 0));
}
void Look(UStatecastSubsystem& Pass, const FWords& Words) { Pass.SetLook(WordsFrom(Words, 0)); }

void Option(UStatecastSubsystem& Pass, const FWords& Words) {
  if (Words.Num()) Pass.SetOption(Words[0], ToValue(WordsFrom(Words, 1)));
}

void Scale(UStatecastSubsystem& Pass, const FWords& Words) {
  Pass.SetRenderScale(Words.Num() ? static_cast<float>(FCString::Atod(*Words[0])) : 1);
}

void Record(UStatecastSubsystem& Pass, const FWords& Words) {
  Switched(Words, Pass.IsRecording()) ? Pass.StartRecording() : Pass.StopRecording();
}

void Connect(UStatecastSubsystem& Pass, const FWords& Words) {
  if (Words.Num()) Pass.Connect(Words[0], WordsFrom(Words, 1));
}

void Status(UStatecastSubsystem& Pass, const FWords&) {
  FStatecastOffer Offer;
  if (!Pass.GetService(Offer))
    return Say(Pass.IsEnabled() ? TEXT("No service answers") : TEXT("The pass is off"));
  Say(FString(TEXT("Renderers: ")) + WordsFrom(Offer.Renderers, 0) + TEXT(". Looks: ") +
      WordsFrom(Offer.Looks, 0));
  FStatecastFrame Frame;
  if (!Pass.GetShownFrame(Frame)) return Say(TEXT("The game draws itself"));
  Say(ToUnreal("The frame is " + std::to_string(FMath::RoundToInt(1000 * Frame.Latency)) +
               " ms old"));
  for (const auto& Stage : Frame.Stages)
    Say(Stage.Key +
        ToUnreal(": " + std::to_string(FMath::RoundToInt(1000 * Stage.Value)) + " microseconds"));
}

void Inventory(UStatecastSubsystem& Pass, const FWords&) {
  for (const FStatecastItem& Item : Pass.GetInventory()) {
    Say(Item.Path +
        (Item.Fate == EStatecastFate::Exported ? TEXT(": exported ") : TEXT(": skipped: ")) +
        Item.Reason);
  }
}

const FStatecastCommand Commands[] = {
    {TEXT("Statecast.Enabled"), TEXT("[0|1] Switches between the two pictures"), Enable},
    {TEXT("Statecast.Lockstep"), TEXT("[0|1] Each tick waits for its own frame"), Lockstep},
    {TEXT("Statecast.Timed"), TEXT("[0|1] Has Status log the time of each stage"), Timed},
    {TEXT("Statecast.Renderer"), TEXT("[NAME] Chooses among the service's renderers"), Renderer},
    {TEXT("Statecast.Look"), TEXT("[NAME] Chooses among the service's looks"), Look},
    {TEXT("Statecast.Option"), TEXT("NAME [VALUE] Sets or removes a renderer's option"), Option},
    {TEXT("Statecast.RenderScale"), TEXT("[0.05 to 2] The size of a frame"), Scale},
    {TEXT("Statecast.Record"), TEXT("[0|1] Starts or stops a recording"), Record},
    {TEXT("Statecast.Connect"), TEXT("ENDPOINT [TOKEN] Uses another service"), Connect},
    {TEXT("Statecast.Status"), TEXT("Logs what the service offers, and the latency"), Status},
    {TEXT("Statecast.Inventory"), TEXT("Logs what becomes of each component, and why"), Inventory}};

}  // namespace
