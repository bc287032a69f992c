#include "StatecastScreens.h"

#include <utility>

#include "Engine/GameInstance.h"
#include "Engine/GameViewportClient.h"
#include "Engine/LocalPlayer.h"
#include "Engine/Texture2D.h"
#include "IImageWrapper.h"
#include "IImageWrapperModule.h"
#include "Modules/ModuleManager.h"
#include "RHI.h"
#include "Styling/SlateBrush.h"
#include "UObject/StrongObjectPtr.h"
#include "Widgets/DeclarativeSyntaxSupport.h"
#include "Widgets/Images/SImage.h"

class FStatecastScreens::FScreen {
 public:
  FScreen(UGameViewportClient& InViewport, ULocalPlayer& InPlayer)
      : Viewport(&InViewport), Player(&InPlayer), Image(SNew(SImage).Image(&Brush)) {
    Image->SetVisibility(EVisibility::HitTestInvisible);
  }

  ~FScreen() {
    Image->SetImage(static_cast<const FSlateBrush*>(nullptr));
    if (Viewport.IsValid() && Player.IsValid())
      Viewport->RemoveViewportWidgetForPlayer(Player.Get(), Image);
  }

  bool IsOf(const ULocalPlayer* Other) const { return Player.Get() == Other; }

  void Show(const std::shared_ptr<const sc::Frame>& Frame) {
    // Opening a level removes every widget, and so may the game.
    if (!Image->IsParentValid())
      Viewport->AddViewportWidgetForPlayer(Player.Get(), Image, UnderEverything);
    if (std::exchange(Shown, Frame) == Frame) return;
    const uint32 Width = Frame->camera.width, Height = Frame->camera.height;
    if (!Texture.IsValid() || Size != std::make_pair(Width, Height)) {
      Size = {Width, Height};
      Texture.Reset(UTexture2D::CreateTransient(static_cast<int32>(Width),
                                                static_cast<int32>(Height), PF_B8G8R8A8));
      Texture->SRGB = true;
      Texture->AddressX = TA_Clamp;
      Texture->AddressY = TA_Clamp;
      Texture->UpdateResource();
      Brush.SetResourceObject(Texture.Get());
      Image->Invalidate(EInvalidateWidgetReason::Paint);
    }
    // The render thread reads both later. The callback only holds them, so that nothing leaks if
    // Unreal refuses the texture and never calls it.
    const auto Region = std::make_shared<FUpdateTextureRegion2D>(0, 0, 0, 0, Width, Height);
    auto* Pixels = reinterpret_cast<uint8*>(const_cast<char*>(Frame->pixels.data()));
    Texture->UpdateTextureRegions(0, 1, Region.get(), 4 * Width, 4, Pixels,
                                  [Frame, Region](uint8*, const FUpdateTextureRegion2D*) {});
  }

 private:
  static constexpr int32 UnderEverything = -10'000;

  TWeakObjectPtr<UGameViewportClient> Viewport;
  TWeakObjectPtr<ULocalPlayer> Player;
  TStrongObjectPtr<UTexture2D> Texture;
  std::pair<uint32, uint32> Size;
  FSlateBrush Brush;
  TSharedRef<SImage> Image;
  std::shared_ptr<const sc::Frame> Shown;
};

FStatecastScreens::FStatecastScreens() = default;
FStatecastScreens::~FStatecastScreens() { SetNativePicture(nullptr, true); }

std::vector<sc::View> FStatecastScreens::ViewsOf(const UGameInstance& Game, float Scale) {
  std::vector<sc::View> Views;
  const UGameViewportClient* Viewport = Game.GetGameViewportClient();
  for (int32 I = 0; Viewport && I < Game.GetNumLocalPlayers(); ++I) {
    FSceneViewProjectionData Data;
    const ULocalPlayer* Player = Game.GetLocalPlayerByIndex(I);
    if (Player && Player->GetProjectionData(Viewport->Viewport, Data))
      Views.push_back({static_cast<uint32>(I), scu::to_camera(ToCore(Data, Scale)), false, true});
  }
  return Views;
}

sc::JpegDecoder FStatecastScreens::MakeJpegDecoder() {
  // A module is loaded on the game's thread, but its decoders run on any.
  auto* Images =
      &FModuleManager::LoadModuleChecked<IImageWrapperModule>(FName(TEXT("ImageWrapper")));
  return [Images](const sc::wire::Bytes& Jpeg, uint32_t Width, uint32_t Height) {
    const TSharedPtr<IImageWrapper> Image = Images->CreateImageWrapper(EImageFormat::JPEG);
    TArray64<uint8> Pixels;
    if (!Image || !Image->SetCompressed(Jpeg.data(), static_cast<int64>(Jpeg.size())) ||
        Image->GetWidth() != Width || Image->GetHeight() != Height ||
        !Image->GetRaw(ERGBFormat::BGRA, 8, Pixels))
      return sc::wire::Bytes();
    return sc::wire::Bytes(reinterpret_cast<const char*>(Pixels.GetData()),
                           static_cast<size_t>(Pixels.Num()));
  };
}

void FStatecastScreens::Show(const UGameInstance& Game, const sc::Client& Client) {
  UGameViewportClient* Viewport = Game.GetGameViewportClient();
  Screens.resize(static_cast<size_t>(Viewport ? Game.GetNumLocalPlayers() : 0));
  bool bCoversAll = !Screens.empty();
  for (uint32 I = 0; I < Screens.size(); ++I) {
    ULocalPlayer* Player = Game.GetLocalPlayerByIndex(static_cast<int32>(I));
    const std::shared_ptr<const sc::Frame> Frame = Player ? Client.frame(I) : nullptr;
    if (!Frame) {
      Screens[I].reset();
      bCoversAll = false;
      continue;
    }
    if (!Screens[I] || !Screens[I]->IsOf(Player))
      Screens[I] = std::make_unique<FScreen>(*Viewport, *Player);
    Screens[I]->Show(Frame);
  }
  SetNativePicture(Viewport, !bCoversAll && !Client.is_surveyed());
}

// A picture that the game itself switched off, as for a loading screen, stays off.
void FStatecastScreens::SetNativePicture(UGameViewportClient* Viewport, bool bIsNeeded) {
  if (bIsNeeded) {
    if (Darkened.IsValid()) Darkened->bDisableWorldRendering = false;
    Darkened.Reset();
  } else if (Viewport && !Viewport->bDisableWorldRendering) {
    Viewport->bDisableWorldRendering = true;
    Darkened = Viewport;
  }
}
