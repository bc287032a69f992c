// The DEALER's side of ZMTP 3 with the NULL mechanism (ZeroMQ RFC 23 and 37), as bytes in and out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace statecast::zmtp {

using Message = std::vector<std::string>;

// The greeting and the READY command.
std::string opening();

// A part is written in place, between these two. The first returns what the second takes.
size_t begin_part(std::string& out);
void end_part(std::string& out, size_t start, bool has_more);

class Reader {
 public:
  // Appends the messages that `bytes` complete. False if the peer is no ZeroMQ, has refused, or
  // announces a part of over `most_bytes`.
  bool feed(std::string_view bytes, size_t most_bytes, std::vector<Message>& messages);
  bool is_ready() const { return is_ready_; }
  // The answer to the latest PING, if one is owed. It goes between two messages.
  std::string take_pong();

 private:
  enum class Stage { kGreeting, kFlags, kSize, kBody };

  bool finish_stage(size_t most_bytes, std::vector<Message>& messages);
  bool take_command();

  Stage stage_ = Stage::kGreeting;
  size_t wanted_ = 64;
  uint8_t flags_ = 0;
  bool is_ready_ = false;
  std::string held_, pong_;
  Message parts_;
};

}  // namespace statecast::zmtp
