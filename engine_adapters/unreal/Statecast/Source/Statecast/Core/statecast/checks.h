// What the service would refuse. One refused update costs a resend of the whole scene, so mistakes
// are caught where they are made.
#pragma once

#include <variant>

#include "statecast/messages.h"

namespace statecast {

constexpr size_t kMessageBytes = 256 << 20;
constexpr size_t kMostThings = 1'000'000;  // Of parts, of entities and of kinds.
constexpr size_t kMostTriangles = 5'000'000;
constexpr size_t kMostNamed = 1024;  // Of attributes, relations, options, actions, lamps, decals.
constexpr size_t kMostTargets = 65'536;
constexpr size_t kMostEvents = 16'384;
constexpr size_t kMostViews = 16;

// Of an attribute or an option. `Value()` removes it.
struct Value {
  Value() = default;
  Value(bool flag) : held(flag) {}
  Value(int32_t integer) : held(int64_t{integer}) {}
  Value(int64_t integer) : held(integer) {}
  Value(double number) : held(number) {}
  Value(std::string text) : held(std::move(text)) {}
  Value(const char* text) : held(std::string(text)) {}

  bool is_nothing() const { return held.index() == 0; }
  wire::Attribute named(const std::string& name) const;

  std::variant<std::monostate, bool, int64_t, double, std::string> held;
};

// Each gives the fault in words, or null if there is none.
const char* name_fault(const std::string& name);
const char* attribute_fault(const std::string& name, const Value& value);
const char* camera_fault(const wire::Camera& camera);
const char* kind_fault(const wire::Kind& kind);
const char* environment_fault(const wire::Environment& environment);

// Itself if it is UTF-8, and otherwise with a question mark for each byte that is not ASCII.
std::string as_text(std::string bytes);

// Within +-10^12, and no NaN.
bool is_sound(float number);
bool are_sound(const wire::Floats& numbers, size_t count);

}  // namespace statecast
