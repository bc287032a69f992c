#include "statecast/link.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

#include "statecast/checks.h"
#include "statecast/hmac.h"
#include "statecast/protobuf.h"
#include "statecast/zmtp.h"

namespace statecast {
namespace {

using Lock = std::unique_lock<std::mutex>;
using Seconds = std::chrono::duration<double>;

constexpr double kGreetingSeconds = 5, kRetrySeconds = 0.25, kLingerSeconds = 0.25;
constexpr size_t kGreetingBytes = 1 << 20, kReadBytes = 1 << 18;
constexpr size_t kOutboxMessages = 256, kOutboxBytes = 16 << 20;
constexpr size_t kInboxItems = 64;

wire::Bytes to_bgra(const wire::Bytes& rgb) {
  wire::Bytes bgra(rgb.size() / 3 * 4, '\xff');
  char* to = bgra.data();
  for (const char *from = rgb.data(), *end = from + rgb.size(); from < end; from += 3, to += 4) {
    to[0] = from[2];
    to[1] = from[1];
    to[2] = from[0];
  }
  return bgra;
}

}  // namespace

double now() { return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// One TCP connection, from its opening to its end. It lives on the link's thread.
class Link::Call {
 public:
  Call(Link& link, const std::string& resolved, std::string token, uint64_t dialling)
      : link_(link), socket_(resolved), token_(std::move(token)), dialling_(dialling) {}

  void run() {
    std::string buffer(kReadBytes, '\0');
    while (socket_.is_valid() && heed_game() && !(deadline_ > 0 && now() > deadline_)) {
      if (sent_ == out_.size()) refill();
      const std::string_view unsent = std::string_view(out_).substr(sent_);
      if (unsent.empty() && is_leaving_) socket_.end_writing();
      if (!socket_.wait(!unsent.empty(), link_.bell_, 0.05)) continue;
      // Reading comes first: a service that refuses may close before it has read everything.
      const std::optional<size_t> got = socket_.read(buffer.data(), buffer.size());
      if (!got || !take(std::string_view(buffer.data(), *got))) break;
      if (sent_ == out_.size()) continue;
      const std::optional<size_t> put = socket_.write(std::string_view(out_).substr(sent_));
      if (!put) break;
      sent_ += *put;
    }
    lose();
  }

 private:
  // Posts news for the game, unless it has dialled anew since.
  template <class Change>
  void post(Change change) {
    Lock lock(link_.mutex_);
    if (link_.dialling_ != dialling_) return;
    change(link_.inbox_);
    link_.has_news_ = true;
    lock.unlock();
    link_.arrived_.notify_one();
  }

  void report(wire::Error error) {
    post([&](Inbox& inbox) {
      // The newest error settles the most orders.
      if (inbox.errors.size() == kInboxItems) inbox.errors.pop_back();
      inbox.errors.push_back(std::move(error));
    });
  }

  void complain(const char* message) {
    wire::Error error;
    error.message = message;
    report(std::move(error));
  }

  // False if the call should end at once.
  bool heed_game() {
    const Lock lock(link_.mutex_);
    if (std::exchange(link_.must_retry_, false) && is_refused_) must_greet_ = true;
    if (link_.dialling_ == dialling_ || is_leaving_) return true;
    is_leaving_ = true;
    deadline_ = now() + kLingerSeconds;
    return is_welcome_;
  }

  void lose() {
    is_welcome_ = false;
    post([](Inbox& inbox) {
      inbox.session = 0;
      inbox.welcome.reset();
      inbox.frames.clear();
      inbox.commands.clear();
    });
    std::deque<Outgoing> dropped;  // Freed after the lock.
    const Lock lock(link_.mutex_);
    dropped.swap(link_.outbox_);
    link_.outbox_bytes_ = 0;
  }

  // Stays silent on this connection: greeting again would not help.
  void give_up() {
    lose();
    is_refused_ = true;
    deadline_ = 0;
  }

  void queue(const wire::ClientMessage& message, const std::vector<wire::Bytes>& parts = {}) {
    const size_t before = out_.size();
    size_t start = zmtp::begin_part(out_);
    wire::encode_onto(out_, message);
    if (out_.size() - start > kMessageBytes) {
      out_.resize(before);
      complain("an update is past the limit of 256 MiB");
      return give_up();
    }
    for (const wire::Bytes& part : parts) {
      zmtp::end_part(out_, start, true);
      start = zmtp::begin_part(out_);
      out_ += part;
    }
    zmtp::end_part(out_, start, false);
  }

  void refill() {
    out_.clear();
    sent_ = 0;
    if (is_leaving_ && !is_welcome_) return;
    out_ += reader_.take_pong();
    wire::ClientMessage message;
    // The pause keeps a scene that is always refused from being sent on every tick.
    if (must_greet_ && reader_.is_ready() && now() > greeted_at_ + kRetrySeconds) {
      must_greet_ = is_refused_ = false;
      greeted_at_ = now();
      deadline_ = greeted_at_ + kGreetingSeconds;
      message.hello = link_.hello_;
      queue(message);
    } else if (nonce_) {
      message.proof = wire::Proof{hmac_sha256(token_, *std::exchange(nonce_, {}))};
      queue(message);
    } else if (is_welcome_ && !queue_next() && is_leaving_) {
      is_welcome_ = false;
      message.goodbye.emplace();
      queue(message);
    }
  }

  bool queue_next() {
    Lock lock(link_.mutex_);
    if (link_.outbox_.empty()) return false;
    Outgoing next = std::move(link_.outbox_.front());
    link_.outbox_.pop_front();
    link_.outbox_bytes_ -= next.bytes;
    lock.unlock();
    queue(next.message, next.parts);
    if (next.message.update && next.message.update->poses) {
      const Lock again(link_.mutex_);
      std::swap(link_.spare_, *next.message.update->poses);
    }
    return true;
  }

  bool take(std::string_view bytes) {
    if (is_leaving_) return true;  // Closing with bytes unread would reset what we last sent.
    std::vector<zmtp::Message> messages;
    const bool is_sound =
        reader_.feed(bytes, greeted_at_ > 0 ? kMessageBytes : kGreetingBytes, messages);
    for (zmtp::Message& parts : messages) take_message(parts);
    if (!is_sound) complain("what answers at the endpoint does not speak Statecast's wire");
    return is_sound;
  }

  void take_message(zmtp::Message& parts) {
    wire::ServiceMessage message;
    if (!wire::decode(parts[0], message)) {
      complain("the service sent a malformed message");
    } else if (message.error) {
      if (message.error->fatal) give_up();
      message.error->message = as_text(std::move(message.error->message));
      report(std::move(*message.error));
    } else if (!is_welcome_) {
      if (!is_refused_ && !must_greet_) take_greeting(message);
    } else if (message.resync) {
      lose();
      must_greet_ = true;
    } else if (message.frame) {
      take_frame(*message.frame, parts);
    } else if (message.command) {
      post([&](Inbox& inbox) {
        if (inbox.commands.size() < kInboxItems)
          inbox.commands.push_back(std::move(*message.command));
      });
    }
  }

  // Anything but these two answers something from before the greeting.
  void take_greeting(wire::ServiceMessage& message) {
    if (message.challenge && token_.empty()) {
      complain("the service asks for a token: set STATECAST_TOKEN");
      give_up();
    } else if (message.challenge) {
      nonce_ = std::move(message.challenge->nonce);
    } else if (message.welcome) {
      is_welcome_ = true;
      deadline_ = 0;
      post([&](Inbox& inbox) {
        inbox.session = ++link_.sessions_;
        inbox.welcome = std::move(message.welcome);
      });
    }
  }

  // Nothing, unless the part has the header's size.
  wire::Bytes unpack_color(const wire::Frame& header, wire::Bytes part) const {
    const uint32_t width = header.camera->width, height = header.camera->height;
    const size_t pixels = size_t{width} * height;
    const bool is_bgra = link_.format_ == PixelFormat::kBgra8;
    if (header.color == wire::kColorJpeg && link_.decode_jpeg_) {
      part = link_.decode_jpeg_(part, width, height);
      return part.size() == (is_bgra ? 4 : 3) * pixels ? std::move(part) : wire::Bytes();
    }
    if (header.color || part.size() != 3 * pixels) return {};
    return is_bgra ? to_bgra(part) : std::move(part);
  }

  void take_frame(wire::Frame& header, zmtp::Message& parts) {
    auto frame = std::make_shared<Frame>();
    if (header.camera && !camera_fault(*header.camera) && parts.size() > 1)
      frame->pixels = unpack_color(header, std::move(parts[1]));
    if (frame->pixels.empty()) return complain("a frame's pixels do not match its size");
    const size_t pixels = size_t{header.camera->width} * header.camera->height;
    frame->view = header.view;
    frame->tick = header.tick;
    frame->camera = std::move(*header.camera);
    frame->stages = std::move(header.stages);
    if (header.depth == wire::kDepthFloat32 && parts.size() > 2 && parts[2].size() == 4 * pixels) {
      frame->depth = std::move(parts[2]);
    }
    post([&](Inbox& inbox) {
      for (std::shared_ptr<Frame>& older : inbox.frames) {
        if (older->view == frame->view) return older.swap(frame);
      }
      if (inbox.frames.size() < kMostViews) inbox.frames.push_back(frame);
    });
  }

  Link& link_;
  Socket socket_;
  const std::string token_;
  const uint64_t dialling_;
  zmtp::Reader reader_;
  std::string out_ = zmtp::opening();
  size_t sent_ = 0;
  std::optional<wire::Bytes> nonce_;
  double deadline_ = now() + kGreetingSeconds;  // 0 is none.
  double greeted_at_ = -kGreetingSeconds;
  bool must_greet_ = true, is_welcome_ = false, is_refused_ = false, is_leaving_ = false;
};

Link::Link(wire::Hello hello, PixelFormat format, JpegDecoder decode_jpeg)
    : hello_(std::move(hello)),
      format_(format),
      decode_jpeg_(std::move(decode_jpeg)),
      thread_([this] { run(); }) {}

Link::~Link() {
  {
    const Lock lock(mutex_);
    is_closing_ = true;
  }
  dial({}, {});
  thread_.join();
}

void Link::dial(std::optional<Address> address, std::string token) {
  {
    const Lock lock(mutex_);
    address_ = std::move(address);
    token_ = std::move(token);
    ++dialling_;
    inbox_ = {};
  }
  dialled_.notify_one();
  bell_.write("!");
}

void Link::retry() {
  const Lock lock(mutex_);
  must_retry_ = true;
}

void Link::send(uint64_t session, wire::ClientMessage message, std::vector<wire::Bytes> parts) {
  size_t bytes = 0;
  if (message.update && message.update->poses) bytes = message.update->poses->world_from_box.size();
  for (const wire::Bytes& part : parts) bytes += part.size();
  {
    const Lock lock(mutex_);
    if (!session || session != inbox_.session) return;
    outbox_.push_back({std::move(message), std::move(parts), bytes});
    outbox_bytes_ += bytes;
  }
  bell_.write("!");
}

Inbox Link::receive(double seconds) {
  Lock lock(mutex_);
  if (seconds > 0) arrived_.wait_for(lock, Seconds(seconds), [this] { return has_news_; });
  has_news_ = false;
  Inbox news = std::exchange(inbox_, {});
  inbox_.session = news.session;
  return news;
}

bool Link::is_backed_up() {
  const Lock lock(mutex_);
  return outbox_.size() >= kOutboxMessages || outbox_bytes_ >= kOutboxBytes;
}

wire::Poses Link::spare_poses() {
  const Lock lock(mutex_);
  return std::move(spare_);
}

void Link::run() {
  wake_without_preempting();
  Lock lock(mutex_);
  for (size_t attempt = 0;; ++attempt) {
    dialled_.wait(lock, [this] { return address_ || is_closing_; });
    if (is_closing_) return;
    const Address address = *address_;
    const std::string token = token_;
    const uint64_t dialling = dialling_;
    lock.unlock();
    const std::vector<std::string> found = resolve(address, dialling);
    if (!found.empty()) Call(*this, found[attempt % found.size()], token, dialling).run();
    lock.lock();
    dialled_.wait_for(lock, Seconds(kRetrySeconds), [&] { return dialling_ != dialling; });
  }
}

// A look-up by name cannot be interrupted, so it gets a thread that nobody has to wait for.
std::vector<std::string> Link::resolve(const Address& address, uint64_t dialling) {
  if (auto numeric = address.resolve(false); !numeric.empty()) return numeric;
  struct Lookup {
    std::vector<std::string> found;
    std::atomic<bool> is_done{false};
  };
  const auto lookup = std::make_shared<Lookup>();
  std::thread([lookup, address] {
    lookup->found = address.resolve(true);
    lookup->is_done = true;
  }).detach();
  Lock lock(mutex_);
  while (dialling_ == dialling && !lookup->is_done) dialled_.wait_for(lock, Seconds(0.01));
  return dialling_ == dialling ? lookup->found : std::vector<std::string>();
}

}  // namespace statecast
