// Stands in for an Unreal game. Given a .uproject, it plays a small level as the editor would.
// Otherwise it obeys a command on each line of its input, and answers with a line of JSON.
#include <chrono>

#include "statecast/hmac.h"
#include "statecast/protobuf.h"
#include "words.h"

namespace wire = statecast::wire;

// Prints a message's field names, and the same of each field that is a message.
struct Describer {
  template <class... Fields>
  void operator()(const Fields&... fields) {
    ((cout << ',', describe(fields)), ...);
  }
  template <template <class...> class Holder, class T, class... Rest>
  static std::enable_if_t<!std::is_same_v<T, char>> describe(const Holder<T, Rest...>&) {
    describe(T());
  }
  static void describe(const string&) { cout << "null"; }
  template <class T>
  static std::enable_if_t<std::is_arithmetic_v<T>> describe(T) {
    cout << "null";
  }
  template <class T>
  static std::enable_if_t<T::kNames[0] >= 0> describe(const T& message) {
    Describer inner;
    cout << "[\"" << T::kNames << '"';
    message.visit(inner);
    cout << ']';
  }
};

template <class Message>
static string recoded(const string& bytes) {
  Message message;
  return wire::decode(bytes, message) ? hex(wire::encode(message)) : "null";
}

struct Game {
  Level level;
  sc::Client client;
  sc::Scene& scene = client.scene();
  ue::Lens lens = lens_at({}, 90, 32, 18);
  std::vector<Actor> crowd;
  sc::View view;
  int exit_code = -1;

  explicit Game(sc::Options options) : client(options, &level) {}

  Actor add(const string& name, const ue::Transform& transform, const ue::Bounds& bounds) {
    const uint32_t entity = scene.spawn(ue::to_category(name), name);
    return {transform, bounds, entity, scene.add_part(entity, ue::to_pose(transform, bounds))};
  }

  void tick() {
    for (Actor& actor : crowd) actor.transform.translation.z += 1;
    for (const auto& action : level.held.actions) {
      level.actors.back().transform.translation.y += action.name == "move_right" ? 1 : -1;
    }
    const double started = sc::now();
    for (const auto* actors : {&level.actors, &crowd}) {
      for (const Actor& each : *actors)
        scene.move(each.part, ue::to_pose(each.transform, each.bounds));
    }
    scene.set_input(level.held);
    view.camera = ue::to_camera(lens);
    const auto notices = client.tick((client.current_tick() + 1) / 60.0, {view});
    const double seconds = sc::now() - started;
    const auto frame = client.frame();
    cout << '[' << client.current_tick() << ',' << seconds << ',' << (frame ? frame->tick : 0)
         << ',' << hex(frame ? frame->pixels.substr(0, 24) : "");
    for (const sc::Notice& notice : notices) {
      cout << ",[" << notice.type << ',' << hex(notice.message) << ']';
      if (notice.type == notice.kQuit) exit_code = static_cast<int>(notice.number);
    }
    cout << ']';
  }

  void add_landscape(uint32_t side, Words& words) {
    std::vector<ue::Vector> points;
    std::vector<bool> holes;
    for (uint32_t i = 0; i < side * side; ++i) {
      points.push_back({500.0 * (i % side), 500.0 * (i / side), words.number()});
      holes.push_back(points.back().z < -1000);
    }
    const ue::Bounds bounds = ue::Bounds::around(points);
    wire::Kind kind;
    kind.key = ue::to_key("landscape");
    if (ue::needs_proxy(bounds, {1, 1, 1}))
      kind.proxy = ue::to_proxy(points, ue::grid_triangles(side, holes), bounds);
    scene.add_part(scene.spawn("ground"), ue::to_pose(ue::Transform(), bounds),
                   scene.add_kind(kind));
  }

  // Prints an answer, or returns false.
  bool answer(const string& verb, Words& words) {
    if (verb == "ticks") {
      const uint32_t count = words.whole();
      const std::chrono::duration<double> pause(words.number());
      for (uint32_t i = 0; i < count; ++i) {
        cout << (i ? ',' : '['), tick(), std::this_thread::sleep_for(pause);
      }
      cout << ']';
    } else if (verb == "actor") {
      const string name = words.text();
      const ue::Transform transform = words.transform();
      const Actor actor = add(name, transform, {words.vector(), words.vector()});
      level.actors.push_back(actor);
      cout << actor.entity;
    } else if (verb == "schema") {
      words.text() == "ClientMessage" ? Describer::describe(wire::ClientMessage())
                                      : Describer::describe(wire::ServiceMessage());
    } else if (verb == "ClientMessage") {
      cout << recoded<wire::ClientMessage>(words.bytes());
    } else if (verb == "ServiceMessage") {
      cout << recoded<wire::ServiceMessage>(words.bytes());
    } else if (verb == "hmac") {
      const string key = words.bytes();
      cout << hex(sc::hmac_sha256(key, words.bytes()));
    } else if (verb == "category") {
      cout << hex(ue::to_category(words.text()));
    } else {
      return false;
    }
    return true;
  }

  void change_entity(const string& verb, uint32_t entity, Words& words) {
    const string name = words.bytes();
    if (verb == "attribute") {
      const string value = words.text();
      scene.set_attribute(entity, name, value.empty() ? sc::Value() : int64_t{stoll(value)});
    }
    if (verb == "relation") scene.set_relation(entity, name, {words.whole(), words.whole()});
    if (verb == "event") scene.emit_event(name, entity, {{"damage", 2.5}, {"by", "axe"}});
    if (verb == "despawn") scene.despawn(entity);
    for (Actor& actor : level.actors) {
      if (actor.entity != entity) continue;
      if (verb == "hide") scene.remove_part(actor.part);
      if (verb == "hide" || verb == "despawn") actor.part = 0;
      if (verb == "show") actor.part = scene.add_part(entity, {});
      if (verb == "lift") actor.transform.translation.z += 100;
    }
  }

  void obey(const string& verb, Words& words) {
    if (verb == "connect" || verb == "choose" || verb == "option") {
      const string first = words.text(), second = words.text();
      if (verb == "connect") client.connect(first, second), client.set_enabled(true);
      if (verb == "choose") client.choose(first, second);
      if (verb == "option") client.set_option(first, second);
    } else if (verb == "camera") {
      const ue::Transform pose = words.transform();
      const double fov = words.number(), width = words.number();
      lens = lens_at(pose, fov, uint32_t(width), words.whole());
    } else if (verb == "crowd") {
      for (uint32_t i = words.whole(); i--;) {
        crowd.push_back(add("Ant", {rotator(i, i, 0), {1.0 * i, 0, 0}}, {{}, {5, 5, 5}}));
      }
    } else if (verb == "landscape") {
      add_landscape(words.whole(), words);
    } else if (verb == "sun") {
      wire::Environment environment;
      environment.sun.emplace().direction = ue::to_direction(words.vector());
      scene.set_environment(environment);
    } else if (verb == "wish") {
      view.jpeg_quality = words.whole();
      view.depth = words.whole();
    } else if (verb == "lockstep") {
      client.set_lockstep(words.whole());
    } else if (verb == "enabled") {
      client.set_enabled(words.whole());
    } else if (verb == "record") {
      client.set_recording(words.whole());
    } else {
      change_entity(verb, words.whole(), words);
    }
  }
};

int main(int count, char** arguments) {
  sc::Options options;
  options.actions = {"move_left", "move_right"};
  options.format = sc::PixelFormat::kBgra8;
  options.decode_jpeg = [](string file, uint32_t width, uint32_t height) {
    if (file.rfind("\xff\xd8", 0) == 0) file.resize(4 * width * height);  // Its bytes as pixels.
    return file;
  };
  options.enabled = count > 1;
  if (count > 1) options.read_environment();
  Game game(options);
  if (count > 1) {
    uint32_t width = 160, height = 90;
    for (int i = 1; i < count; ++i) {
      cout << arguments[i] << '\n';
      sscanf(arguments[i], "-ResX=%u", &width), sscanf(arguments[i], "-ResY=%u", &height);
    }
    game.lens = lens_at({rotator(-20, 10, 0), {-500, -100, 250}}, 80, width, height);
    game.level.actors = {
        game.add("SM_Floor", {}, {{0, 0, -10}, {300, 300, 10}}),
        game.add("SM_Pillar", {rotator(5, 30, 10), {100, -120, 90}}, {{}, {30, 50, 90}}),
        game.add("BP_Hero_C", {}, {{0, 60, 50}, {40, 30, 50}})};
    cout.flush().setstate(cout.failbit);
    while (game.exit_code < 0) game.tick();
    return game.exit_code;
  }
  obey_lines(game);
}
