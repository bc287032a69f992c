#include "statecast/zmtp.h"

#include <utility>

namespace statecast::zmtp {
namespace {

using namespace std::string_literals;

constexpr uint8_t kMore = 1, kLong = 2, kCommand = 4;
constexpr size_t kHeader = 9;
constexpr size_t kMostParts = 4;

std::string command(const std::string& body) {
  return std::string{static_cast<char>(kCommand), static_cast<char>(body.size())} + body;
}

}  // namespace

std::string opening() {
  std::string greeting = "\xff\0\0\0\0\0\0\0\0\x7f\3\1NULL"s;
  greeting.resize(64);
  return greeting + command("\5READY\13Socket-Type\0\0\0\6DEALER"s);
}

size_t begin_part(std::string& out) {
  out.append(kHeader, '\0');
  return out.size();
}

// The long form of the header is legal for a part of any size.
void end_part(std::string& out, size_t start, bool has_more) {
  const uint64_t size = out.size() - start;
  out[start - kHeader] = static_cast<char>(has_more ? kLong | kMore : kLong);
  for (size_t i = 0; i < 8; ++i) out[start - 1 - i] = static_cast<char>(size >> 8 * i);
}

bool Reader::feed(std::string_view bytes, size_t most_bytes, std::vector<Message>& messages) {
  for (;;) {
    const std::string_view taken = bytes.substr(0, wanted_ - held_.size());
    held_ += taken;
    bytes.remove_prefix(taken.size());
    if (held_.size() < wanted_) return true;
    if (!finish_stage(most_bytes, messages)) return false;
  }
}

std::string Reader::take_pong() { return std::exchange(pong_, {}); }

bool Reader::finish_stage(size_t most_bytes, std::vector<Message>& messages) {
  Stage next = Stage::kFlags;
  uint64_t size = 1;
  if (stage_ == Stage::kGreeting) {
    const bool is_zmtp_3 = held_[0] == '\xff' && held_[9] == '\x7f' && held_[10] >= 3;
    if (!is_zmtp_3 || held_.compare(12, 5, "NULL\0"s) != 0) return false;
  } else if (stage_ == Stage::kFlags) {
    flags_ = static_cast<uint8_t>(held_[0]);
    if (flags_ > (kMore | kLong | kCommand)) return false;
    next = Stage::kSize;
    size = flags_ & kLong ? 8 : 1;
  } else if (stage_ == Stage::kSize) {
    size = 0;
    for (char byte : held_) size = size << 8 | static_cast<uint8_t>(byte);
    if (size > most_bytes) return false;
    next = Stage::kBody;
  } else if (flags_ & kCommand) {
    if (!take_command()) return false;
  } else {
    if (!is_ready_ || parts_.size() == kMostParts) return false;
    parts_.push_back(std::move(held_));
    if (!(flags_ & kMore)) messages.push_back(std::exchange(parts_, {}));
  }
  stage_ = next;
  wanted_ = static_cast<size_t>(size);
  held_.clear();
  held_.reserve(wanted_);
  return true;
}

bool Reader::take_command() {
  const auto is = [&](const char* name) { return held_.rfind(name, 0) == 0; };
  if (is("\5READY")) is_ready_ = true;
  // After its name, a PING has two bytes of time to live, then up to 16 that come back.
  if (is("\4PING") && held_.size() >= 7) pong_ = command("\4PONG" + held_.substr(7, 16));
  return !is("\5ERROR");
}

}  // namespace statecast::zmtp
