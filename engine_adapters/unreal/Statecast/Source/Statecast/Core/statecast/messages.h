// The messages of wire.proto as plain structs. That file says what each field means.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// A field's number is its place in this list, from 1. Later fields on the wire are skipped.
#define STATECAST_FIELDS(...)                         \
  static constexpr const char* kNames = #__VA_ARGS__; \
  template <class Visitor>                            \
  void visit(Visitor& visitor) {                      \
    visitor(__VA_ARGS__);                             \
  }                                                   \
  template <class Visitor>                            \
  void visit(Visitor& visitor) const {                \
    visitor(__VA_ARGS__);                             \
  }

namespace statecast::wire {

using Bytes = std::string;
using Floats = std::vector<float>;
using Handles = std::vector<uint32_t>;
using Names = std::vector<std::string>;

constexpr uint32_t kProtocol = 1;
constexpr uint32_t kDepthFloat32 = 1;
constexpr uint32_t kColorJpeg = 1;

struct Empty {
  STATECAST_FIELDS()
};

struct Hello {
  uint32_t protocol = 0;
  std::string adapter;
  Names features;
  Names actions;
  STATECAST_FIELDS(protocol, adapter, features, actions)
};

struct Proof {
  Bytes mac;
  STATECAST_FIELDS(mac)
};

struct Proxy {
  Bytes vertices;
  Bytes triangles;
  bool one_sided = false;
  Floats periods;
  STATECAST_FIELDS(vertices, triangles, one_sided, periods)
};

struct Fade {
  float unseen = 0;
  float solid = 0;
  bool dithered = false;
  STATECAST_FIELDS(unseen, solid, dithered)
};

struct SkinSurface {
  Bytes vertices;
  Bytes normals;
  Bytes triangles;
  uint32_t joints_a_vertex = 0;
  Bytes joints;
  Bytes weights;
  STATECAST_FIELDS(vertices, normals, triangles, joints_a_vertex, joints, weights)
};

struct Skin {
  Handles kinds;
  Bytes mesh_from_box;
  std::vector<SkinSurface> surfaces;
  bool one_sided = false;
  STATECAST_FIELDS(kinds, mesh_from_box, surfaces, one_sided)
};

struct Kind {
  uint32_t id = 0;
  std::string key;
  Floats color;
  bool shadowless = false;
  std::optional<Proxy> proxy;
  std::string label;
  std::optional<Fade> fade;
  std::string revision;
  std::optional<Skin> skin;
  STATECAST_FIELDS(id, key, color, shadowless, proxy, label, fade, revision, skin)
};

struct Part {
  uint32_t id = 0;
  uint32_t kind = 0;
  uint32_t bone = 0;
  Floats color;
  STATECAST_FIELDS(id, kind, bone, color)
};

struct Attribute {
  std::string name;
  std::optional<bool> flag;
  std::optional<int64_t> integer;
  std::optional<double> number;
  std::optional<std::string> text;
  STATECAST_FIELDS(name, flag, integer, number, text)
};

struct Relation {
  std::string name;
  Handles targets;
  STATECAST_FIELDS(name, targets)
};

struct Entity {
  uint32_t id = 0;
  std::string category;
  std::string name;
  std::vector<Part> parts;
  std::vector<Attribute> attributes;
  std::vector<Relation> relations;
  STATECAST_FIELDS(id, category, name, parts, attributes, relations)
};

struct EntityChange {
  uint32_t id = 0;
  std::vector<Attribute> attributes;
  std::vector<Relation> relations;
  STATECAST_FIELDS(id, attributes, relations)
};

struct Poses {
  Bytes parts;
  Bytes world_from_box;
  Bytes velocities;
  STATECAST_FIELDS(parts, world_from_box, velocities)
};

struct Sun {
  Floats direction;
  Floats color;
  float shadow = 0;
  float shadow_fades_from = 0;
  float shadow_fades_to = 0;
  STATECAST_FIELDS(direction, color, shadow, shadow_fades_from, shadow_fades_to)
};

struct Fog {
  Floats color;
  float density = 0;
  STATECAST_FIELDS(color, density)
};

struct Lamp {
  Floats position;
  Floats color;
  float range = 0;
  float decay = 0;
  Floats direction;
  float cone_degrees = 0;
  STATECAST_FIELDS(position, color, range, decay, direction, cone_degrees)
};

struct Decal {
  std::string kind;
  Floats world_from_box;
  STATECAST_FIELDS(kind, world_from_box)
};

struct Environment {
  std::optional<Sun> sun;
  Floats ambient;
  Floats background;
  std::optional<Fog> fog;
  std::vector<Lamp> lamps;
  std::vector<Decal> decals;
  STATECAST_FIELDS(sun, ambient, background, fog, lamps, decals)
};

struct Event {
  std::string name;
  uint32_t entity = 0;
  std::vector<Attribute> attributes;
  STATECAST_FIELDS(name, entity, attributes)
};

struct Action {
  std::string name;
  float strength = 0;
  STATECAST_FIELDS(name, strength)
};

struct Input {
  std::vector<Action> actions;
  STATECAST_FIELDS(actions)
};

struct Camera {
  uint32_t width = 0;
  uint32_t height = 0;
  Floats world_from_camera;
  Floats clip_from_camera;
  STATECAST_FIELDS(width, height, world_from_camera, clip_from_camera)
};

struct View {
  uint32_t id = 0;
  std::optional<Camera> camera;
  bool draw = false;
  bool cut = false;
  bool depth = false;
  bool timed = false;
  uint32_t jpeg_quality = 0;
  bool any_size = false;
  STATECAST_FIELDS(id, camera, draw, cut, depth, timed, jpeg_quality, any_size)
};

struct Settings {
  std::string renderer;
  std::string look;
  bool lockstep = false;
  std::vector<Attribute> options;
  bool record = false;
  STATECAST_FIELDS(renderer, look, lockstep, options, record)
};

struct Update {
  uint64_t tick = 0;
  double time = 0;
  bool full = false;
  std::vector<Kind> kinds;
  Handles despawns;
  std::vector<Entity> spawns;
  std::vector<EntityChange> changes;
  std::optional<Poses> poses;
  std::optional<Environment> environment;
  std::vector<Event> events;
  std::optional<Input> input;
  std::vector<View> views;
  std::optional<Settings> settings;
  STATECAST_FIELDS(tick, time, full, kinds, despawns, spawns, changes, poses, environment, events,
                   input, views, settings)
};

struct Underlay {
  Bytes color;
  Bytes depth;
  STATECAST_FIELDS(color, depth)
};

struct Capture {
  std::optional<Camera> camera;
  bool color = false;
  bool depth = false;
  bool isolate = false;
  Handles parts;
  Floats staged_from_world;
  bool effects = false;
  bool solid = false;
  uint32_t view = 0;
  std::optional<Underlay> underlay;
  STATECAST_FIELDS(camera, color, depth, isolate, parts, staged_from_world, effects, solid, view,
                   underlay)
};

struct Captured {
  uint64_t command = 0;
  uint64_t tick = 0;
  std::optional<Capture> capture;
  uint32_t depth = 0;
  STATECAST_FIELDS(command, tick, capture, depth)
};

struct Done {
  uint64_t command = 0;
  std::string error;
  STATECAST_FIELDS(command, error)
};

struct ClientMessage {
  std::optional<Hello> hello;
  std::optional<Proof> proof;
  std::optional<Update> update;
  std::optional<Captured> captured;
  std::optional<Done> done;
  std::optional<Empty> goodbye;
  STATECAST_FIELDS(hello, proof, update, captured, done, goodbye)
};

struct Challenge {
  Bytes nonce;
  STATECAST_FIELDS(nonce)
};

struct Welcome {
  uint32_t protocol = 0;
  Names features;
  Names renderers;
  Names looks;
  float capture_interval = 0;
  STATECAST_FIELDS(protocol, features, renderers, looks, capture_interval)
};

struct Stage {
  std::string name;
  float milliseconds = 0;
  STATECAST_FIELDS(name, milliseconds)
};

struct Frame {
  uint32_t view = 0;
  uint64_t tick = 0;
  std::optional<Camera> camera;
  uint32_t depth = 0;
  uint32_t color = 0;
  std::vector<Stage> stages;
  STATECAST_FIELDS(view, tick, camera, depth, color, stages)
};

struct Step {
  uint32_t ticks = 0;
  std::optional<Input> input;
  STATECAST_FIELDS(ticks, input)
};

struct Include {
  Names scenes;
  STATECAST_FIELDS(scenes)
};

struct Command {
  uint64_t id = 0;
  std::optional<Step> step;
  std::optional<Capture> capture;
  std::optional<Empty> quit;
  std::optional<Include> include;
  STATECAST_FIELDS(id, step, capture, quit, include)
};

struct Error {
  std::string message;
  bool fatal = false;
  uint64_t tick = 0;
  uint64_t command = 0;
  bool recording = false;
  STATECAST_FIELDS(message, fatal, tick, command, recording)
};

struct ServiceMessage {
  std::optional<Challenge> challenge;
  std::optional<Welcome> welcome;
  std::optional<Frame> frame;
  std::optional<Empty> resync;
  std::optional<Command> command;
  std::optional<Error> error;
  STATECAST_FIELDS(challenge, welcome, frame, resync, command, error)
};

}  // namespace statecast::wire
