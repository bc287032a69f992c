// The service that the project's settings describe, run as a child of the game.
#pragma once

#include "HAL/PlatformProcess.h"
#include "StatecastConvert.h"

class FStatecastService {
 public:
  ~FStatecastService() { Stop(); }

  // Each returns why it failed, or an empty string.
  FString Start(const FString& Endpoint);
  FString Poll();
  // It never waits.
  void Stop();

 private:
  FProcHandle Process;
  // A file with the game's process id. The service ends in good order when either of them goes.
  FString Leash;
};
