// The game's state as the service will know it, and what has changed since it was last written.
// Metres, right-handed, Y up. A call that is given something wrong changes nothing, returns false
// or 0, and leaves a complaint.
#pragma once

#include <array>
#include <cstring>
#include <map>
#include <set>

#include "statecast/checks.h"

namespace statecast {

// world_from_box, row by row: three half-axes and the centre, as columns.
using Pose = std::array<float, 12>;
using Attributes = std::map<std::string, Value>;

class Scene {
 public:
  // Returns its handle. A key that is known already keeps its handle and its first description.
  uint32_t add_kind(wire::Kind kind);
  uint32_t find_kind(const std::string& key) const;
  // The handle that a new kind will get, for a skin that names its own kind.
  uint32_t next_kind() const { return static_cast<uint32_t>(kinds_.size() + 1); }

  // Ids are never used twice.
  uint32_t spawn(const std::string& category, const std::string& name = {});
  void despawn(uint32_t entity);
  bool set_category(uint32_t entity, const std::string& category);
  bool set_attribute(uint32_t entity, const std::string& name, const Value& value);
  // No targets removes it. Only those that are in the scene are sent.
  bool set_relation(uint32_t entity, const std::string& name, wire::Handles targets);

  // Kind 0 is the entity's category. The handle is given out again once the part has gone.
  uint32_t add_part(uint32_t entity, const Pose& pose, uint32_t kind = 0, uint32_t bone = 0,
                    wire::Floats color = {});
  void remove_part(uint32_t part);

  // A pose that has not changed is not sent.
  void move(uint32_t part, const Pose& pose) {
    if (part >= poses_.size() || std::memcmp(&poses_[part], &pose, sizeof pose) == 0) return;
    poses_[part] = pose;
    note_move(part);
  }

  bool emit_event(const std::string& name, uint32_t entity = 0, const Attributes& attributes = {});
  // Plain daylight until it is set.
  bool set_environment(wire::Environment environment);
  // The actions that are held.
  bool set_input(wire::Input input);

  // Adds what has changed, or with `update.full` everything. It reuses the memory of `buffers`.
  void write(wire::Update& update, wire::Poses buffers = {});
  // Call it in a tick in which nobody listens, so that news does not pile up.
  void forget_changes();
  wire::Names take_complaints();

 private:
  struct Entity {
    std::string category, name;
    wire::Handles parts;  // It may still list removed ones, until it is next written.
    Attributes attributes;
    std::map<std::string, wire::Handles> relations;
  };
  struct Part {
    uint32_t entity = 0;  // 0: the handle is not in use.
    wire::Part message;
  };
  struct Change {
    bool is_respawn = false;
    std::set<std::string> attributes, relations;
  };

  void note_move(uint32_t part) {
    if (!has_moved_[part]) moved_.push_back(part);
    has_moved_[part] = 1;
  }
  bool refuses(const char* fault);
  Entity* find(uint32_t entity);
  void drop_removed_parts(Entity& entity);
  wire::Relation relation(const Entity& entity, const std::string& name) const;
  wire::Entity describe(uint32_t id, Entity& entity);
  void write_entities(wire::Update& update);
  void write_poses(wire::Update& update, wire::Poses buffers);

  std::vector<wire::Kind> kinds_;
  std::map<std::string, uint32_t> kind_by_key_;
  size_t kinds_written_ = 0, triangles_ = 0;

  std::map<uint32_t, Entity> entities_;
  uint32_t last_entity_ = 0;
  std::map<uint32_t, Change> changes_;
  std::set<uint32_t> related_;  // The entities that have relations.
  wire::Handles despawns_;

  // By handle. Poses lie apart, because a tick reads nothing else.
  std::vector<Part> parts_{1};
  std::vector<Pose> poses_{1};
  std::vector<uint8_t> has_moved_{0};
  wire::Handles moved_, free_parts_;
  size_t part_count_ = 0;

  std::vector<wire::Event> events_;
  std::optional<wire::Environment> environment_;
  wire::Input input_;
  bool has_new_environment_ = false, has_new_input_ = false;
  wire::Names complaints_;
};

}  // namespace statecast
