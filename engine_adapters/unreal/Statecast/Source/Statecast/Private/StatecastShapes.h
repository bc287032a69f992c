// What a component looks like, as kinds and boxes. Each mesh is measured once.
#pragma once

#include "StatecastConvert.h"
#include "UObject/ObjectKey.h"
#include "statecast/rig.h"

class UPrimitiveComponent;

enum class EStatecastForm : uint8 { Unknown, Static, Instanced, Skinned, Landscape, Boxed };

struct FStatecastShape {
  std::vector<scu::Piece> Pieces;
  std::string Category;
  const char* Note = "";  // Why it has no pieces, or poorer ones than it could.
  bool bIsSky = false;
};

class FStatecastShapes {
 public:
  static EStatecastForm FormOf(const UPrimitiveComponent& Component);
  // The mesh, if the form has one that can be swapped.
  static const UObject* AssetOf(const UPrimitiveComponent& Component, EStatecastForm Form);

  // It stays valid, and is the same object for as long as the component looks the same.
  const FStatecastShape& Find(sc::Scene& Scene, const UPrimitiveComponent& Component,
                              EStatecastFate Fate);

 private:
  std::map<std::pair<std::vector<FObjectKey>, std::string>, FStatecastShape> Known;
};
