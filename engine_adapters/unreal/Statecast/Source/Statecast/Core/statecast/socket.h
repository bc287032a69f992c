// Non-blocking sockets over POSIX and Winsock. No system header leaks from here.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace statecast {

// For the calling thread. The system likes to run a woken thread at once on its waker's core, and
// the game would then stand still while its update is encoded and sent.
void wake_without_preempting();

struct Address {
  std::string host;
  uint16_t port = 0;

  // From the form tcp://HOST:PORT, with an IPv6 host in brackets.
  static std::optional<Address> parse(std::string_view endpoint);

  // The system's socket addresses for it. Only a look-up by name can block.
  std::vector<std::string> resolve(bool by_name) const;
};

class Socket {
 public:
  // A TCP connection that is under way. A failure shows when it is read or written.
  explicit Socket(const std::string& resolved);
  // A bell: it becomes readable when it is written to, from any thread.
  Socket();
  ~Socket();
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  bool is_valid() const { return handle_ != -1; }
  // Both give the bytes that were moved, or nothing once the connection is over.
  std::optional<size_t> read(char* into, size_t size);
  std::optional<size_t> write(std::string_view bytes);
  void end_writing();

  // Waits until it can be read, or written if `for_writing`, or `bell` rings, or `seconds` pass.
  // Returns whether this socket is ready.
  bool wait(bool for_writing, Socket& bell, double seconds);

 private:
  void open(int family, int type);
  void close();

  intptr_t handle_ = -1;
};

}  // namespace statecast
