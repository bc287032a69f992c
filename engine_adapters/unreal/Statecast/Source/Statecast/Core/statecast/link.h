// The conversation with a service, on a thread of its own: connecting, the greeting, the token,
// encoding and decoding. The game's thread only swaps queues with it, under a lock that is never
// held across a system call that waits.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "statecast/messages.h"
#include "statecast/socket.h"

namespace statecast {

// Seconds on a clock that never goes back.
double now();

enum class PixelFormat { kRgb8, kBgra8 };

// Gives a JPEG's pixels in the client's format, or nothing if it is damaged or of another size.
// It runs on the link's thread.
using JpegDecoder =
    std::function<wire::Bytes(const wire::Bytes& jpeg, uint32_t width, uint32_t height)>;

struct Frame {
  uint32_t view = 0;
  uint64_t tick = 0;
  wire::Camera camera;  // What it was drawn from, and its size.
  wire::Bytes pixels;   // sRGB, top row first, with no padding.
  wire::Bytes depth;    // Float metres, if the view asked for it and the renderer has it.
  double latency = 0;   // Seconds from its tick to its showing.
  std::vector<wire::Stage> stages;  // The service's work, if the view is timed.
};

// What has arrived since the last look.
struct Inbox {
  uint64_t session = 0;  // Each welcome starts a new one, with an empty scene. 0 is none.
  std::optional<wire::Welcome> welcome;
  std::vector<std::shared_ptr<Frame>> frames;  // The newest of each view.
  std::vector<wire::Error> errors;             // The link's own faults too.
  std::vector<wire::Command> commands;
};

class Link {
 public:
  Link(wire::Hello hello, PixelFormat format, JpegDecoder decode_jpeg);
  // Gives what is queued a quarter of a second to leave.
  ~Link();

  // Ends any connection, then keeps trying this address. With none it stays quiet.
  void dial(std::optional<Address> address, std::string token);
  // Greets a service again that has refused this game.
  void retry();

  // A message of a session that is over is dropped.
  void send(uint64_t session, wire::ClientMessage message, std::vector<wire::Bytes> parts = {});
  // If nothing is new, it first waits for up to `seconds`.
  Inbox receive(double seconds = 0);
  // Whether the service reads so slowly that more should not be queued.
  bool is_backed_up();
  // The buffers of poses that have been sent, so that a tick need not allocate.
  wire::Poses spare_poses();

 private:
  class Call;
  struct Outgoing {
    wire::ClientMessage message;
    std::vector<wire::Bytes> parts;
    size_t bytes = 0;
  };

  void run();
  std::vector<std::string> resolve(const Address& address, uint64_t dialling);

  const wire::Hello hello_;
  const PixelFormat format_;
  const JpegDecoder decode_jpeg_;
  Socket bell_;

  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable dialled_, arrived_;
  std::optional<Address> address_;
  std::string token_;
  uint64_t dialling_ = 0;  // Counts calls of `dial`.
  uint64_t sessions_ = 0;
  bool is_closing_ = false, must_retry_ = false, has_news_ = false;
  Inbox inbox_;
  std::deque<Outgoing> outbox_;
  size_t outbox_bytes_ = 0;
  wire::Poses spare_;

  std::thread thread_;
};

}  // namespace statecast
