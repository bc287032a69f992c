#include "statecast/client.h"

#include <cmath>
#include <cstdlib>
#include <utility>

#ifdef _MSC_VER
#pragma warning(disable : 4996)  // getenv
#endif

namespace statecast {
namespace {

constexpr double kLockstepGreetingSeconds = 5;
constexpr double kGiveUpSeconds = 30;  // On a connection that owes a frame.
constexpr float kCutMetres = 10;
constexpr size_t kTicksRemembered = 4096, kFaultsRemembered = 64;

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value && *value ? value : nullptr;
}

wire::Hello hello(const Options& options, bool can_capture) {
  wire::Hello message;
  message.protocol = wire::kProtocol;
  message.adapter = options.adapter;
  message.actions = options.actions;
  if (options.capture && can_capture) message.features = {"capture"};
  return message;
}

bool is_jump(const wire::Floats& from, const wire::Floats& to) {
  return from.empty() ||
         std::hypot(to[3] - from[3], to[7] - from[7], to[11] - from[11]) > kCutMetres;
}

}  // namespace

void Options::read_environment() {
  if (const char* text = variable("STATECAST_ENDPOINT")) endpoint = text;
  if (const char* text = variable("STATECAST_TOKEN")) token = text;
  if (const char* text = variable("STATECAST_LOCKSTEP")) lockstep = std::string(text) != "0";
  if (const char* text = variable("STATECAST_CAPTURE")) capture = std::string(text) != "0";
  if (const char* text = variable("STATECAST_TICKS")) last_tick = std::strtoull(text, nullptr, 10);
  if (const char* text = variable("STATECAST_SEED")) seed = std::strtoll(text, nullptr, 10);
}

Client::Client(Options options, Studio* studio)
    : options_(std::move(options)),
      studio_(studio),
      link_(hello(options_, studio != nullptr), options_.format, options_.decode_jpeg) {
  options_.capture = options_.capture && studio;
  dial();
}

void Client::dial() {
  const std::optional<Address> address = Address::parse(options_.endpoint);
  const bool is_wanted = options_.enabled || options_.capture;
  if (is_wanted && !address) {
    complain(("the endpoint '" + options_.endpoint + "' is not like tcp://127.0.0.1:5757").c_str());
  }
  link_.dial(is_wanted ? address : std::nullopt, options_.token);
  begin_session(0);
}

void Client::connect(std::string endpoint, std::string token) {
  options_.endpoint = std::move(endpoint);
  options_.token = std::move(token);
  told_.clear();
  dial();
}

void Client::set_enabled(bool enabled) {
  if (std::exchange(options_.enabled, enabled) != enabled && !options_.capture) dial();
}

bool Client::complain(const char* fault) {
  if (told_.size() == kFaultsRemembered) told_.clear();
  if (fault && told_.insert(fault).second) notices_.push_back({Notice::kFailed, 0, fault});
  return fault != nullptr;
}

bool Client::choose(const std::string& renderer, const std::string& look) {
  if (complain(name_fault(renderer)) || complain(name_fault(look))) return false;
  if (renderer == settings_.renderer && look == settings_.look) return true;
  settings_.renderer = renderer;
  settings_.look = look;
  has_new_settings_ = true;
  told_.clear();
  link_.retry();
  return true;
}

bool Client::set_option(const std::string& name, const Value& value) {
  if (complain(attribute_fault(name, value))) return false;
  if (value.is_nothing()) {
    renderer_options_.erase(name);
  } else if (renderer_options_.count(name) || renderer_options_.size() < kMostNamed) {
    renderer_options_[name] = value;
  } else {
    return !complain("a renderer has at most 1,024 options");
  }
  settings_.options.clear();
  for (const auto& [key, each] : renderer_options_) settings_.options.push_back(each.named(key));
  has_new_settings_ = true;
  return true;
}

Value Client::option(const std::string& name) const {
  const auto found = renderer_options_.find(name);
  return found == renderer_options_.end() ? Value() : found->second;
}

void Client::set_recording(bool recording) {
  // A stop is sent even if a start follows it in the same tick.
  must_end_recording_ = must_end_recording_ || (settings_.record && !recording);
  wants_recording_ = recording;
}

std::shared_ptr<const Frame> Client::frame(uint32_t view) const {
  const auto found = screens_.find(view);
  return found == screens_.end() ? nullptr : found->second.frame;
}

std::vector<Notice> Client::tick(double time, std::vector<View> views) {
  ++tick_;
  if (is_sound(static_cast<float>(time))) time_ = time;
  ticked_at_.push_back(now());
  if (ticked_at_.size() > kTicksRemembered) ticked_at_.pop_front();
  poll();
  if (tick_ == 1 && (options_.capture || (options_.lockstep && options_.enabled))) {
    const double deadline = now() + kLockstepGreetingSeconds;
    while (!session_ && now() < deadline) poll(deadline - now());
  }
  take_views(std::move(views));
  if (!has_quit_) options_.capture ? direct() : play();
  if (!session_ || has_quit_) scene_.forget_changes();
  present();
  for (const std::string& complaint : scene_.take_complaints()) complain(complaint.c_str());
  if (tick_ == options_.last_tick) quit(0);
  return std::exchange(notices_, {});
}

void Client::begin_session(uint64_t session) {
  if (session_) notify(Notice::kDisconnected);
  if (session) notify(Notice::kConnected);
  session_ = session;
  must_send_all_ = true;
  screens_.clear();
  commands_.clear();
  ticks_left_ = 0;
}

void Client::poll(double seconds) {
  Inbox news = link_.receive(seconds);
  if (news.session != session_) begin_session(news.session);
  if (news.welcome) welcome_ = std::move(*news.welcome);
  for (std::shared_ptr<Frame>& arrival : news.frames) {
    const auto found = screens_.find(arrival->view);
    if (found == screens_.end() || arrival->tick > tick_) continue;
    const uint64_t age = std::min<uint64_t>(tick_ - arrival->tick, ticked_at_.size() - 1);
    arrival->latency = now() - ticked_at_[ticked_at_.size() - 1 - static_cast<size_t>(age)];
    found->second.orders.fill(arrival->tick, now());
    found->second.frame = std::move(arrival);
    found->second.is_new = true;
  }
  for (const wire::Error& error : news.errors) {
    if (error.recording) {
      set_recording(false);
      told_.erase(error.message);
    }
    complain(error.message.c_str());
    for (auto& each : screens_) each.second.orders.cancel(error.recording ? 0 : error.tick);
  }
  for (wire::Command& command : news.commands) {
    if (options_.capture) {
      commands_.push_back(std::move(command));
    } else if (!link_.is_backed_up()) {
      send_done(command.id, "the game was not started for capture");
    }
  }
}

void Client::take_views(std::vector<View> views) {
  views_.clear();
  std::map<uint32_t, Screen> kept;
  for (View& view : views) {
    if (!view.camera.width || !view.camera.height || complain(camera_fault(view.camera))) continue;
    if (kept.count(view.id) || kept.size() == kMostViews) {
      complain("a game has at most 16 views, each with its own id");
      continue;
    }
    kept[view.id] = std::move(screens_[view.id]);
    views_.push_back(std::move(view));
  }
  screens_.swap(kept);
}

void Client::write_settings(wire::Update& update) {
  const bool records = !std::exchange(must_end_recording_, false) && wants_recording_;
  has_new_settings_ |= std::exchange(settings_.record, records) != records;
  has_new_settings_ |= std::exchange(settings_.lockstep, options_.lockstep) != options_.lockstep;
  if (std::exchange(has_new_settings_, false) || update.full) update.settings = settings_;
}

void Client::send_update(bool orders_frames) {
  wire::ClientMessage message;
  wire::Update& update = message.update.emplace();
  update.tick = tick_;
  update.time = time_;
  update.full = std::exchange(must_send_all_, false);
  scene_.write(update, link_.spare_poses());
  write_settings(update);
  for (const View& view : views_) {
    Screen& screen = screens_[view.id];
    wire::View& order = update.views.emplace_back();
    order.id = view.id;
    order.camera = view.camera;
    order.draw = orders_frames && (options_.lockstep || screen.orders.has_room());
    order.cut = is_cut_ || is_jump(screen.pose, view.camera.world_from_camera);
    order.depth = view.depth;
    order.any_size = view.any_size;
    order.timed = view.timed;
    // Depth would come under Zstandard, which the core cannot read.
    if (options_.decode_jpeg && !view.depth)
      order.jpeg_quality = (std::min)(view.jpeg_quality, 100u);
    screen.pose = view.camera.world_from_camera;
    if (order.draw) screen.orders.place(tick_, now());
  }
  is_cut_ = false;
  link_.send(session_, std::move(message));
}

void Client::play() {
  // While the service does not read, changes gather in the scene, and go in one later update.
  if (session_ && (options_.lockstep || !link_.is_backed_up())) send_update(true);
  while (session_) {
    double waited = -1;
    for (const auto& [id, screen] : screens_) {
      if (!screen.orders.is_empty()) waited = (std::max)(waited, screen.orders.waited(now()));
    }
    if (waited > kGiveUpSeconds) {
      complain("the service has stopped drawing");
      dial();
    } else if (options_.lockstep && waited >= 0) {
      poll(kGiveUpSeconds + 0.001 - waited);
    } else {
      break;
    }
  }
}

void Client::present() {
  bool shows_any = false;
  uint64_t shown_tick = 0;
  for (auto& [id, screen] : screens_) {
    // An order that the link is too full to take is as late as one that is not answered.
    if (!options_.lockstep &&
        (screen.orders.is_overdue(now()) || (screen.orders.is_empty() && link_.is_backed_up())))
      screen.frame.reset();
    shows_any = shows_any || screen.frame;
    if (std::exchange(screen.is_new, false) && screen.frame && id == views_[0].id)
      shown_tick = screen.frame->tick;
  }
  if (std::exchange(is_showing_, shows_any) != shows_any)
    notify(shows_any ? Notice::kShowing : Notice::kNotShowing);
  if (shown_tick) notify(Notice::kFrameShown, shown_tick);
}

void Client::quit(uint64_t exit_code) {
  if (!std::exchange(has_quit_, true)) notify(Notice::kQuit, exit_code);
}

}  // namespace statecast
