#include "statecast/scene.h"

#include <algorithm>
#include <utility>

#include "statecast/protobuf.h"

namespace statecast {

bool Scene::refuses(const char* fault) {
  if (fault && std::find(complaints_.begin(), complaints_.end(), fault) == complaints_.end()) {
    complaints_.emplace_back(fault);
  }
  return fault != nullptr;
}

wire::Names Scene::take_complaints() { return std::exchange(complaints_, {}); }

Scene::Entity* Scene::find(uint32_t entity) {
  const auto found = entities_.find(entity);
  if (found != entities_.end()) return &found->second;
  refuses("the entity is not in the scene");
  return nullptr;
}

uint32_t Scene::find_kind(const std::string& key) const {
  const auto found = kind_by_key_.find(key);
  return found == kind_by_key_.end() ? 0 : found->second;
}

uint32_t Scene::add_kind(wire::Kind kind) {
  if (const uint32_t known = find_kind(kind.key)) return known;
  if (refuses(kinds_.size() == kMostThings ? "a scene has at most 1,000,000 kinds"
                                           : kind_fault(kind)))
    return 0;
  size_t triangles = kind.proxy ? kind.proxy->triangles.size() / 12 : 0;
  if (kind.skin) {
    for (const wire::SkinSurface& each : kind.skin->surfaces)
      triangles += each.triangles.size() / 12;
  }
  if (triangles_ + triangles > kMostTriangles) {
    refuses("past 5,000,000 triangles of proxies and skins, a mesh is sent as boxes");
    kind.proxy.reset();
    kind.skin.reset();
  } else {
    triangles_ += triangles;
  }
  kind.id = kind_by_key_[kind.key] = next_kind();
  return kinds_.emplace_back(std::move(kind)).id;
}

uint32_t Scene::spawn(const std::string& category, const std::string& name) {
  const bool is_full = entities_.size() == kMostThings;
  if (refuses(is_full ? "a scene has at most 1,000,000 entities" : name_fault(name)) ||
      refuses(name_fault(category)))
    return 0;
  Entity& entity = entities_[++last_entity_];
  entity.category = category;
  entity.name = name;
  changes_[last_entity_].is_respawn = true;
  return last_entity_;
}

void Scene::despawn(uint32_t id) {
  const auto found = entities_.find(id);
  if (found == entities_.end()) return;
  for (uint32_t part : found->second.parts) remove_part(part);
  drop_removed_parts(found->second);
  entities_.erase(found);
  changes_.erase(id);
  related_.erase(id);
  despawns_.push_back(id);
}

bool Scene::set_category(uint32_t id, const std::string& category) {
  Entity* entity = find(id);
  if (!entity || refuses(name_fault(category))) return false;
  if (std::exchange(entity->category, category) != category) changes_[id].is_respawn = true;
  return true;
}

bool Scene::set_attribute(uint32_t id, const std::string& name, const Value& value) {
  Entity* entity = find(id);
  if (!entity || refuses(attribute_fault(name, value))) return false;
  Attributes& attributes = entity->attributes;
  const auto old = attributes.find(name);
  if (old == attributes.end() ? value.is_nothing() : old->second.held == value.held) return true;
  if (value.is_nothing()) {
    attributes.erase(old);
  } else if (old != attributes.end() || attributes.size() < kMostNamed) {
    attributes[name] = value;
  } else {
    return !refuses("an entity has at most 1,024 attributes");
  }
  changes_[id].attributes.insert(name);
  return true;
}

bool Scene::set_relation(uint32_t id, const std::string& name, wire::Handles targets) {
  Entity* entity = find(id);
  if (!entity || refuses(name_fault(name))) return false;
  auto& relations = entity->relations;
  const auto old = relations.find(name);
  if (old == relations.end() ? targets.empty() : old->second == targets) return true;
  if (targets.size() > kMostTargets || (old == relations.end() && relations.size() == kMostNamed)) {
    return !refuses("an entity has at most 1,024 relations, of 65,536 targets each");
  }
  if (targets.empty()) {
    relations.erase(old);
  } else {
    relations[name] = std::move(targets);
    related_.insert(id);
  }
  changes_[id].relations.insert(name);
  return true;
}

uint32_t Scene::add_part(uint32_t id, const Pose& pose, uint32_t kind, uint32_t bone,
                         wire::Floats color) {
  Entity* entity = find(id);
  const char* fault = kind > kinds_.size() ? "the kind is not in the scene"
                      : !color.empty() && !are_sound(color, 3)
                          ? "a colour needs three finite numbers"
                      : part_count_ == kMostThings ? "a scene has at most 1,000,000 parts"
                                                   : nullptr;
  if (!entity || refuses(fault)) return 0;
  if (free_parts_.empty()) {
    free_parts_.push_back(static_cast<uint32_t>(parts_.size()));
    parts_.emplace_back();
    poses_.emplace_back();
    has_moved_.push_back(0);
  }
  const uint32_t part = free_parts_.back();
  free_parts_.pop_back();
  parts_[part] = {id, {part, kind, bone, std::move(color)}};
  poses_[part] = pose;
  ++part_count_;
  entity->parts.push_back(part);
  changes_[id].is_respawn = true;
  return part;
}

void Scene::remove_part(uint32_t part) {
  if (part >= parts_.size() || !parts_[part].entity) return;
  changes_[std::exchange(parts_[part].entity, 0)].is_respawn = true;
  --part_count_;
}

// All at once, so that emptying an entity of many parts takes linear time.
void Scene::drop_removed_parts(Entity& entity) {
  size_t kept = 0;
  for (uint32_t part : entity.parts) {
    if (parts_[part].entity) {
      entity.parts[kept++] = part;
    } else {
      free_parts_.push_back(part);
    }
  }
  entity.parts.resize(kept);
}

bool Scene::emit_event(const std::string& name, uint32_t entity, const Attributes& attributes) {
  if (events_.size() == kMostEvents || attributes.size() > kMostNamed) {
    return !refuses("an update has at most 16,384 events, of 1,024 attributes each");
  }
  if (refuses(name_fault(name))) return false;
  wire::Event event{name, entity, {}};
  for (const auto& [key, value] : attributes) {
    if (refuses(attribute_fault(key, value))) return false;
    event.attributes.push_back(value.named(key));
  }
  events_.push_back(std::move(event));
  return true;
}

bool Scene::set_environment(wire::Environment environment) {
  if (refuses(environment_fault(environment))) return false;
  has_new_environment_ |= !environment_ || wire::encode(environment) != wire::encode(*environment_);
  environment_ = std::move(environment);
  return true;
}

bool Scene::set_input(wire::Input input) {
  if (input.actions.size() > kMostNamed) return !refuses("at most 1,024 actions can be held");
  for (const wire::Action& action : input.actions) {
    if (refuses(is_sound(action.strength) ? name_fault(action.name) : "a strength must be finite"))
      return false;
  }
  has_new_input_ |= wire::encode(input) != wire::encode(input_);
  input_ = std::move(input);
  return true;
}

wire::Relation Scene::relation(const Entity& entity, const std::string& name) const {
  wire::Relation message{name, {}};
  const auto found = entity.relations.find(name);
  if (found == entity.relations.end()) return message;
  for (uint32_t target : found->second) {
    if (entities_.count(target)) message.targets.push_back(target);
  }
  return message;
}

wire::Entity Scene::describe(uint32_t id, Entity& entity) {
  wire::Entity message{id, entity.category, entity.name, {}, {}, {}};
  for (uint32_t part : entity.parts) {
    if (!parts_[part].entity) continue;
    message.parts.push_back(parts_[part].message);
    note_move(part);
  }
  for (const auto& [name, value] : entity.attributes)
    message.attributes.push_back(value.named(name));
  for (const auto& each : entity.relations)
    message.relations.push_back(relation(entity, each.first));
  return message;
}

void Scene::write(wire::Update& update, wire::Poses buffers) {
  if (update.full) kinds_written_ = 0;
  update.kinds.assign(kinds_.begin() + static_cast<ptrdiff_t>(kinds_written_), kinds_.end());
  kinds_written_ = kinds_.size();
  write_entities(update);
  write_poses(update, std::move(buffers));
  if (update.full || has_new_environment_) update.environment = environment_;
  if (update.full || has_new_input_) update.input = input_;
  update.events = std::move(events_);
  forget_changes();
}

void Scene::write_entities(wire::Update& update) {
  if (update.full) {
    for (auto& [id, entity] : entities_) update.spawns.push_back(describe(id, entity));
    return;
  }
  std::sort(despawns_.begin(), despawns_.end());
  const auto has_gone = [&](uint32_t id) {
    return std::binary_search(despawns_.begin(), despawns_.end(), id);
  };
  for (auto id = related_.begin(); !despawns_.empty() && id != related_.end(); ++id) {
    for (const auto& [name, targets] : entities_[*id].relations) {
      if (std::any_of(targets.begin(), targets.end(), has_gone))
        changes_[*id].relations.insert(name);
    }
  }
  update.despawns = std::move(despawns_);
  for (const auto& [id, change] : changes_) {
    Entity& entity = entities_[id];
    // Names that came and went could make a change longer than the service allows.
    if (change.is_respawn || change.attributes.size() + change.relations.size() > kMostNamed) {
      update.spawns.push_back(describe(id, entity));
      continue;
    }
    wire::EntityChange& message = update.changes.emplace_back();
    message.id = id;
    for (const std::string& name : change.attributes) {
      const auto found = entity.attributes.find(name);
      message.attributes.push_back(
          (found == entity.attributes.end() ? Value() : found->second).named(name));
    }
    for (const std::string& name : change.relations)
      message.relations.push_back(relation(entity, name));
  }
}

void Scene::write_poses(wire::Update& update, wire::Poses buffers) {
  // Handles are unused only if there are fewer parts than handles, which spares a crowd the test.
  if (part_count_ + 1 < parts_.size() || has_moved_[0]) {
    const auto is_unused = [&](uint32_t part) {
      return !(has_moved_[part] = parts_[part].entity != 0);
    };
    moved_.erase(std::remove_if(moved_.begin(), moved_.end(), is_unused), moved_.end());
  }
  if (moved_.empty()) return;
  buffers.parts.assign(reinterpret_cast<const char*>(moved_.data()),
                       moved_.size() * sizeof(uint32_t));
  buffers.world_from_box.resize(moved_.size() * sizeof(Pose));
  char* to = buffers.world_from_box.data();
  for (uint32_t part : moved_) {
    std::memcpy(to, &poses_[part], sizeof(Pose));
    to += sizeof(Pose);
  }
  update.poses = std::move(buffers);
}

void Scene::forget_changes() {
  for (const auto& [id, change] : changes_) {
    if (change.is_respawn) drop_removed_parts(entities_[id]);
  }
  for (uint32_t part : moved_) has_moved_[part] = 0;
  moved_.clear();
  changes_.clear();
  despawns_.clear();
  events_.clear();
  has_new_environment_ = has_new_input_ = false;
}

}  // namespace statecast
