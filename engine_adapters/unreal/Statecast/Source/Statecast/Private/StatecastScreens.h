// Shows the service's frames under each player's widgets, and switches Unreal's own picture off.
#pragma once

#include "StatecastConvert.h"
#include "UObject/WeakObjectPtrTemplates.h"
#include "statecast/client.h"

class UGameInstance;
class UGameViewportClient;

class FStatecastScreens {
 public:
  FStatecastScreens();
  ~FStatecastScreens();

  // A view for each local player that has a camera. Its id is the player's index.
  static std::vector<sc::View> ViewsOf(const UGameInstance& Game, float Scale);
  static sc::JpegDecoder MakeJpegDecoder();
  void Show(const UGameInstance& Game, const sc::Client& Client);

 private:
  class FScreen;
  void SetNativePicture(UGameViewportClient* Viewport, bool bIsNeeded);

  std::vector<std::unique_ptr<FScreen>> Screens;
  TWeakObjectPtr<UGameViewportClient> Darkened;
};
