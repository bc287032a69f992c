// The Unreal layer in our own small engine, steered as stand_in.cpp is. rig.py puts the layer's
// sources before this file.
#include "words.h"

FString wide(const string& text) { return ToUnreal(text); }
FVector engine(const ue::Vector& v) { return {v.x, v.y, v.z}; }

FTransform placed(Words& words) {
  const ue::Vector at = words.vector(), turn = words.vector();
  return FTransform({turn.x, turn.y, turn.z}, engine(at));
}

// Its triangles are one slope across its box. A name is one mesh.
UStaticMesh* mesh_named(const string& name, const FVector& centre, const FVector& extent) {
  if (auto* known = LoadObject<UStaticMesh>(nullptr, *wide("." + name))) return known;
  auto* mesh = NewObject<UStaticMesh>(nullptr, wide(name));
  mesh->Box = {centre + -extent, centre + extent};
  FStaticMeshLODResources level{{}, {{0, 1, 2, 2, 1, 3}}};
  for (int i = 0; i < 4; ++i) {
    const FVector p = centre + extent * FVector(i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 1 ? 1 : -1);
    level.VertexBuffers.PositionVertexBuffer.Positions.push_back(
        {float(p.X), float(p.Y), float(p.Z)});
  }
  mesh->Data.LODResources.Add(level);
  return mesh;
}

// A wall 2 m high and 1 m wide. Bone 0 moves nothing, 1 is at the foot and 2 is 1 m up.
void make_skinned(USkinnedMeshComponent& component) {
  component.Asset = NewObject<USkinnedAsset>(nullptr, L"SK_Guard");
  for (float z : {0.f, 0.f, 100.f}) {
    component.Asset->Inverses.Add({{{1}, {0, 1}, {0, 0, 1}, {0, 0, -z, 1}}});
    component.Bones.emplace_back(FVector(0, 0, z));
  }
  FSkeletalMeshLODRenderData level{
      {}, {}, {{0, 4, {2, 1}}, {4, 4, {2}}}, {{1, 1, 1, 1, 0, 0, 0, 0}}};
  for (uint32 i = 0; i < 8; ++i) {
    const float heights[] = {0, 80, 120, 200};
    level.StaticVertexBuffers.PositionVertexBuffer.Positions.push_back(
        {0, i % 2 ? 50.f : -50.f, heights[i / 2]});
    for (uint32 k = 0; i < 6 && k < 3; ++k) level.MultiSizeIndexContainer.Indices.Add(i + k);
  }
  component.Asset->Data.LODRenderData.Add(level);
}

struct Editor {
  UGameInstance& game = *NewObject<UGameInstance>(nullptr);
  UStatecastSubsystem& pass = *UGameInstance::GetSubsystem<UStatecastSubsystem>(&game);
  std::vector<AActor*> actors{nullptr};
  std::vector<USceneComponent*> crowd;
  string notices;

  Editor() {
    mesh_named("Cube", {}, {50, 50, 50});
    open_level();
    aim(0, FTransform(), 32, 18);
    const auto tell = [this](int type, const string& text = "") {
      notices += ",[" + std::to_string(type) + ',' + hex(text) + ']';
    };
    pass.OnConnected.Add({this, [=] { tell(0); }});
    pass.OnDisconnected.Add({this, [=] { tell(1); }});
    pass.OnShowingChanged.Add({this, [=](bool showing) { tell(showing ? 2 : 3); }});
    pass.OnFailed.Add({this, [=](const FString& message) { tell(5, ToCore(message)); }});
  }

  ~Editor() { game.EndSubsystems(), game.World->DestroyWorld(false); }

  void open_level() {
    if (game.World) game.World->DestroyWorld(false);
    if (auto widget = game.Players[0]->Widget)
      game.Viewport->RemoveViewportWidgetForPlayer(game.Players[0], widget);
    (game.World = UWorld::CreateWorld(EWorldType::Game, false))->Game = &game;
  }

  void aim(int32 player, const FTransform& pose, uint32 width, uint32 height) {
    if (player == game.Players.Num()) game.Players.Add(NewObject<ULocalPlayer>(&game));
    const ue::Lens lens = lens_at(ToCore(pose), 90, width, height);
    game.Players[player]->View = {pose.GetTranslation(),
                                  ToUnreal(lens.view_rotation),
                                  ToUnreal(lens.projection),
                                  {0, 0, int32(width), int32(height)}};
  }

  // An actor of a Blueprint if `name` starts with BP_, with one component.
  template <class Component, class Owner = AActor>
  Component* spawn(const string& name, const FTransform& pose) {
    AActor* actor = actors.emplace_back(game.World->SpawnActor<Owner>());
    actor->ObjectName = wide(name);
    if (name.starts_with("BP_")) actor->Class = NewObject<UClass>(nullptr, wide(name));
    auto* component = NewObject<Component>(actor, L"Root");
    component->SetWorldTransform(pose);
    component->RegisterComponent();
    return component;
  }

  void add(const string& form, const string& name, Words& words) {
    FTransform pose = placed(words);
    const FVector centre = engine(words.vector()), extent = engine(words.vector());
    if (form == "static")
      spawn<UStaticMeshComponent>(name, pose)->SetStaticMesh(mesh_named(name, centre, extent));
    if (form == "instanced")
      spawn<UInstancedStaticMeshComponent>(name, pose)
          ->SetStaticMesh(mesh_named(name, centre, extent));
    if (form == "skinned") make_skinned(*spawn<USkeletalMeshComponent>(name, pose));
    if (form == "landscape")
      spawn<ULandscapeComponent, ALandscapeProxy>(name, FTransform({}, {}, {500, 500, 100}));
    if (form == "procedural") spawn<UMeshComponent>(name, pose);
    if (form == "particles") spawn<UPrimitiveComponent>(name, pose);
    if (form == "sun") spawn<UDirectionalLightComponent>(name, pose)->Intensity = float(extent.X);
    if (form == "spot") spawn<USpotLightComponent>(name, pose)->Intensity = float(extent.X);
  }

  void tick() {
    for (USceneComponent* each : crowd) each->ComponentToWorld.AddToTranslation({0, 0, 1});
    if (game.Controller->IsInputKeyDown(EKeys::D))
      root<USceneComponent>(actors.back())->ComponentToWorld.AddToTranslation({0, 1, 0});
    const double started = sc::now();
    FWorldDelegates::OnWorldTickEnd.Broadcast(game.World, LEVELTICK_All, 1 / 60.f);
    const double seconds = sc::now() - started;
    for (const auto& command : std::exchange(GRenderCommands, {})) command();
    FStatecastFrame frame;
    pass.GetShownFrame(frame);
    const auto widget = game.Players[0]->Widget;
    cout << '[' << pass.GetTick() << ',' << seconds << ',' << frame.Tick << ','
         << hex(widget ? Cast<UTexture2D>(widget->Brush->Resource)->Pixels.substr(0, 24) : "")
         << std::exchange(notices, {}) << ']';
  }

  template <class T>
  static T* root(AActor* actor) {
    return actor->FindComponentByClass<T>();
  }

  void change(const string& verb, AActor* actor, Words& words) {
    const FString word = wide(words.text());
    auto* drawn = actor ? root<UPrimitiveComponent>(actor) : nullptr;
    if (verb == "hide") actor->SetActorHiddenInGame(word.ToBool());
    if (verb == "destroy") actor->Destroy();
    if (verb == "lift") drawn->ComponentToWorld.AddToTranslation({0, 0, 100});
    if (verb == "bone") root<USkinnedMeshComponent>(actor)->Bones[2].AddToTranslation({0, 0, 500});
    if (verb == "instance") root<UInstancedStaticMeshComponent>(actor)->AddInstance(placed(words));
    if (verb == "swap")
      root<UStaticMeshComponent>(actor)->SetStaticMesh(mesh_named("Cube", {}, {}));
    if (verb == "tag") actor->Tags.Add(*word);
    if (verb == "still") drawn->Mobility = EComponentMobility::Static;
    if (verb == "possess") drawn->bOwnerNoSee = true, game.Controller->Target = actor;
    if (verb == "category") pass.SetCategory(actor, word);
    if (verb == "fate") pass.SetFate(actor, EStatecastFate(FCString::Atoi(*word)));
    if (verb == "attribute") pass.SetAttribute(actor, word, ToValue(wide(words.text())));
    if (verb == "relation") pass.SetRelation(actor, word, {actors.at(words.whole())});
    if (verb == "event")
      pass.EmitEvent(word, actor, {{L"damage", UStatecastValues::FromNumber(2.5)}});
    if (verb == "material") {
      auto* dynamic = NewObject<UMaterialInstanceDynamic>(nullptr, actor->GetName());
      dynamic->Parent = NewObject<UMaterialInterface>(nullptr, word);
      dynamic->Parent->Mode = word == L"Glass" ? BLEND_Translucent : BLEND_Opaque;
      drawn->SetMaterial(0, dynamic);
    } else if (verb == "mark") {
      auto* marks = NewObject<UStatecastComponent>(actor);
      marks->Category = word;
      marks->Attributes = {{L"alive", UStatecastValues::FromFlag(true)}};
      marks->Relations = {{L"follows", {{actors.at(words.whole())}}}};
      marks->RegisterComponent();
    } else if (verb == "stream") {  // Into a level of its own, which then goes or comes.
      ULevel* level = actor->HomeLevel = NewObject<ULevel>(game.World);
      level->Actors = {actor};
      level->bIsVisible = drawn->bRegistered = word.ToBool();
      if (level->bIsVisible) FWorldDelegates::LevelAddedToWorld.Broadcast(level, game.World);
    }
  }

  // Prints an answer, or returns false.
  bool answer(const string& verb, Words& words) {
    if (verb == "ticks") {
      const uint32_t count = words.whole();
      const std::chrono::duration<double> pause(words.number());
      for (uint32_t i = 0; i < count; ++i)
        cout << (i ? ',' : '['), tick(), std::this_thread::sleep_for(pause);
      cout << ']';
    } else if (verb == "add") {
      const string form = words.text();
      add(form, words.text(), words);
      cout << actors.size() - 1;
    } else if (verb == "id") {
      cout << pass.GetEntityId(actors.at(words.whole()));
    } else if (verb == "choices") {
      cout << '[' << hex(ToCore(pass.GetPrompt())) << ',' << pass.GetSeed() << ']';
    } else if (verb == "native") {
      cout << (game.Viewport->bDisableWorldRendering ? "false" : "true");
    } else if (verb == "ticking") {
      const auto* mesh = root<USkinnedMeshComponent>(actors.at(words.whole()));
      cout << '[' << int(mesh->VisibilityBasedAnimTickOption) << ','
           << int(mesh->bEnableUpdateRateOptimizations) << ']';
    } else if (verb == "project") {
      FVector2D place;
      const bool is_ahead = pass.ProjectToShownFrame(engine(words.vector()), place);
      cout << '[' << is_ahead << ',' << place.X << ',' << place.Y << ']';
    } else if (verb == "log") {
      string all;
      for (const string& line : std::exchange(GLog, {})) all += line + '\n';
      cout << hex(all);
    } else {
      return false;
    }
    return true;
  }

  void obey(const string& verb, Words& words) {
    if (verb == "lockstep") {
      pass.SetLockstep(words.whole());
    } else if (verb.starts_with("Statecast.") || verb == "connect") {
      TArray<FString> given;
      for (string word; !(word = words.text()).empty();) given.Add(wide(word));
      GConsole.at(*wide(verb == "connect" ? "Statecast.Connect" : verb)).Run(given, game.World);
      if (verb == "connect") pass.SetEnabled(true);
    } else if (verb == "camera") {
      const int32 player = words.whole();
      const FTransform pose = placed(words);
      const uint32 width = words.whole();
      aim(player, pose, width, words.whole());
    } else if (verb == "crowd") {
      UStaticMesh* ant = mesh_named("Ant", {}, {5, 5, 5});
      for (uint32_t i = words.whole(); i--;) {
        auto* mesh =
            spawn<UStaticMeshComponent>("Ant", FTransform({1.0 * i, 1.0 * i, 0}, {1.0 * i, 0, 0}));
        mesh->SetStaticMesh(ant);
        crowd.push_back(mesh);
      }
    } else if (verb == "automation") {
      for (const auto& [name, test] : GAutomationTests)
        test->TestTrue(*wide(name), test->RunTest(L""));
    } else if (verb == "serve") {
      words.whole() ? pass.StartService() : pass.StopService();
    } else if (verb == "speed") {
      pass.SetQuality(EStatecastQuality(words.whole()));
      pass.SetTargetFrameRate(float(words.number()));
    } else if (verb == "travel") {
      open_level();
    } else if (verb == "cooked") {
      GIsCooked = true;
    } else {
      change(verb, actors.at(words.whole()), words);
    }
  }
};

int main(int count, char** arguments) {
  uint32_t width = 160, height = 90;
  for (int i = 1; i < count; ++i)
    sscanf(arguments[i], "-ResX=%u", &width), sscanf(arguments[i], "-ResY=%u", &height);
  auto& settings = *const_cast<UStatecastSettings*>(GetDefault<UStatecastSettings>());
  settings.bEnabled = count > 1;
  if (const char* quality = getenv("JPEG_QUALITY")) settings.JpegQuality = atoi(quality);
  Editor editor;
  if (count > 1) {
    editor.aim(0, FTransform({-20, 10, 0}, {-500, -100, 250}), width, height);
    mesh_named("Yard", {}, {20, 20, 20});
    for (const char* line : {"add static SM_Floor 0 0 0 0 0 0 0 0 -10 300 300 10",
                             "add instanced SM_Pillar 100 -120 90 5 30 10 0 0 0 30 50 90",
                             "instance 2 - 0 0 0 0 0 0", "instance 2 - 50 250 0 0 40 0",
                             "add static BP_HeroKnight_C 0 0 0 0 0 0 0 60 50 40 30 50"}) {
      Words words(line);
      const string verb = words.text();
      if (!editor.answer(verb, words)) editor.obey(verb, words);
    }
    cout.setstate(cout.failbit);
    while (GExitCode < 0) editor.tick();
    return GExitCode;
  }
  obey_lines(editor);
}
