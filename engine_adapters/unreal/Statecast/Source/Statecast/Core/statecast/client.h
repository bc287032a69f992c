// The adapter: change the scene, call `tick` once a frame, and show `frame` if there is one.
// Use it from one thread. It waits for the service only in lockstep and in a capture.
#pragma once

#include "statecast/link.h"
#include "statecast/orders.h"
#include "statecast/scene.h"
#include "statecast/studio.h"

namespace statecast {

struct Options {
  std::string endpoint = "tcp://127.0.0.1:5757";
  std::string token;
  std::string adapter = "C++";  // For people, such as the engine's name and version.
  wire::Names actions;          // The game's input actions.
  PixelFormat format = PixelFormat::kRgb8;
  JpegDecoder decode_jpeg;  // The engine's own. Without one, frames come raw.
  bool enabled = true;
  bool lockstep = false;
  bool capture = false;         // Obey the service's commands. It needs a studio.
  uint64_t last_tick = 0;       // Ask to quit after this one; 0 is never.
  std::optional<int64_t> seed;  // For the game's random numbers. The client does not use it.

  // Takes what the STATECAST_ variables say, which is how `play` and `bake` steer a game.
  void read_environment();
};

struct Notice {
  enum Type { kConnected, kDisconnected, kShowing, kNotShowing, kFrameShown, kFailed, kQuit };
  Type type;
  uint64_t number = 0;  // The frame's tick, or the exit code.
  std::string message;  // Of a failure. One that comes back on every tick is told once.
};

struct View {
  uint32_t id = 0;
  wire::Camera camera;        // With no pixels, as in a minimised window, nothing is drawn.
  bool depth = false;         // Asks for `Frame::depth`.
  bool any_size = false;      // The game stretches a smaller frame itself.
  bool timed = false;         // Asks for `Frame::stages`.
  uint32_t jpeg_quality = 0;  // From 1 to 100. Frames stay raw at 0, and with `depth`.
};

class Client {
 public:
  explicit Client(Options options, Studio* studio = nullptr);

  Scene& scene() { return scene_; }

  // Sends what has changed, orders frames and takes those that have come. `time` is the game's, in
  // seconds. `kFrameShown` is for the first view.
  std::vector<Notice> tick(double time, std::vector<View> views);
  uint64_t current_tick() const { return tick_; }

  // What to show. While it is null, the game draws itself.
  std::shared_ptr<const Frame> frame(uint32_t view = 0) const;
  bool is_showing() const { return is_showing_; }
  // Null while there is no service.
  const wire::Welcome* service() const { return session_ ? &welcome_ : nullptr; }
  // Whether it is being surveyed, so that nobody looks at its window.
  bool is_surveyed() const {
    return options_.capture && session_ && welcome_.capture_interval <= 0;
  }

  const Options& options() const { return options_; }
  const wire::Settings& settings() const { return settings_; }
  void connect(std::string endpoint, std::string token);
  void set_enabled(bool enabled);
  void set_lockstep(bool lockstep) { options_.lockstep = lockstep; }
  // Names from those that the service offers. Empty is its default.
  bool choose(const std::string& renderer, const std::string& look);
  bool set_option(const std::string& name, const Value& value);
  Value option(const std::string& name) const;
  // Has the renderer forget its history. A jump of over 10 m is a cut by itself.
  void mark_cut() { is_cut_ = true; }
  void set_recording(bool recording);
  bool is_recording() const { return wants_recording_ && session_; }

 private:
  struct Screen {
    Orders orders;
    std::shared_ptr<Frame> frame;
    bool is_new = false;
    wire::Floats pose;  // Of the last camera that was sent.
  };

  void dial();
  void notify(Notice::Type type, uint64_t number = 0) { notices_.push_back({type, number, {}}); }
  bool complain(const char* fault);
  void poll(double seconds = 0);
  void begin_session(uint64_t session);
  void take_views(std::vector<View> views);
  void send_update(bool orders_frames);
  void write_settings(wire::Update& update);
  void play();
  void present();

  // In capture.cpp.
  void direct();
  void obey(wire::Command& command);
  std::string begin_step(uint64_t command, const wire::Step& step);
  std::string photograph(uint64_t command, wire::Capture capture);
  void send_done(uint64_t command, std::string error);
  void quit(uint64_t exit_code);

  Options options_;
  Studio* const studio_;
  Scene scene_;
  Link link_;
  uint64_t session_ = 0, tick_ = 0;
  double time_ = 0;
  wire::Welcome welcome_;
  wire::Settings settings_;
  Attributes renderer_options_;
  bool must_send_all_ = false, has_new_settings_ = false, is_cut_ = false;
  bool wants_recording_ = false, must_end_recording_ = false;
  bool is_showing_ = false, has_quit_ = false;
  std::vector<View> views_;
  std::map<uint32_t, Screen> screens_;
  std::deque<double> ticked_at_;  // The latest ticks' times on the clock.
  std::vector<Notice> notices_;
  std::set<std::string> told_;

  std::deque<wire::Command> commands_;
  uint64_t step_ = 0;
  uint32_t ticks_left_ = 0;
  std::optional<double> photographed_at_;
};

}  // namespace statecast
