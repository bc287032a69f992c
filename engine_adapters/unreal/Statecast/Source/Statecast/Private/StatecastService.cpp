#include "StatecastService.h"

#include "HAL/FileManager.h"
#include "Misc/FileHelper.h"
#include "Misc/Paths.h"
#include "StatecastSettings.h"

namespace {

FString InProject(const FString& Path) {
  return FPaths::ConvertRelativePathToFull(FPaths::ConvertRelativePathToFull(FPaths::ProjectDir()),
                                           Path);
}

}  // namespace

FString FStatecastService::Start(const FString& Endpoint) {
  if (Process.IsValid()) return FString();
  const UStatecastSettings& Settings = *GetDefault<UStatecastSettings>();
  const FString Outside = FPlatformMisc::GetEnvironmentVariable(TEXT("STATECAST_COMMAND"));
  const FString Program = InProject(Outside.IsEmpty() ? Settings.Command : Outside);
  if (!FPaths::FileExists(Program))
    return TEXT(
        "the program statecast was not found: set Command in the project settings, or "
        "STATECAST_COMMAND, to its path");
  if (Endpoint.Contains(TEXT("\"")) || Settings.Look.Contains(TEXT("\"")))
    return TEXT("the endpoint and the look's path cannot hold a quotation mark");

  const FString Saved =
      FPaths::ConvertRelativePathToFull(FPaths::ProjectSavedDir()) + TEXT("Statecast");
  Leash = FPaths::CreateTempFilename(*Saved, TEXT("service-"), TEXT(".leash"));
  if (!FFileHelper::SaveStringToFile(
          ToUnreal(std::to_string(FPlatformProcess::GetCurrentProcessId()) + "\n"), *Leash))
    return FString(TEXT("cannot write ")) + Leash;
  const auto Quoted = [](const FString& Word) { return FString(TEXT(" \"")) + Word + TEXT("\""); };
  FString Arguments = FString(TEXT("--leash")) + Quoted(Leash) + TEXT(" serve --bind") +
                      Quoted(Endpoint) + TEXT(" --record-dir") +
                      Quoted(Saved + TEXT("/Recordings"));
  if (!Settings.Look.IsEmpty())
    Arguments += FString(TEXT(" --look")) + Quoted(InProject(Settings.Look));
  if (!Settings.Arguments.IsEmpty()) Arguments += FString(TEXT(" ")) + Settings.Arguments;
  UE_LOG(LogStatecast, Log, TEXT("Running %s %s"), *Program, *Arguments);
  Process = FPlatformProcess::CreateProc(*Program, *Arguments, true, true, true, nullptr, 0,
                                         nullptr, nullptr);
  if (Process.IsValid()) return FString();
  Stop();
  return FString(TEXT("cannot run ")) + Program;
}

FString FStatecastService::Poll() {
  if (!Process.IsValid() || FPlatformProcess::IsProcRunning(Process)) return FString();
  Stop();
  return TEXT("the game's service has ended: run the command that the log shows, to see why");
}

void FStatecastService::Stop() {
  if (!Leash.IsEmpty()) IFileManager::Get().Delete(*Leash);
  Leash = FString();
  if (Process.IsValid()) FPlatformProcess::CloseProc(Process);
  Process.Reset();
}
