#include "statecast/socket.h"

#include <cctype>
#include <cerrno>

#ifdef _WIN32
#ifdef _MSC_VER
#pragma warning(disable : 4668)  // Windows' headers test undefined macros, which Unreal forbids.
#endif
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>
#endif

namespace statecast {
namespace {

#ifdef _WIN32
using Native = SOCKET;
using Length = int;
bool must_wait() { return WSAGetLastError() == WSAEWOULDBLOCK; }
void start_sockets() {
  static WSADATA data;
  [[maybe_unused]] static const int started = WSAStartup(MAKEWORD(2, 2), &data);
}
#else
using Native = int;
using Length = size_t;
bool must_wait() { return errno == EAGAIN || errno == EINPROGRESS || errno == EINTR; }
void start_sockets() {}
#endif

#ifdef MSG_NOSIGNAL
constexpr int kSendFlags = MSG_NOSIGNAL;
#else
constexpr int kSendFlags = 0;
#endif

Native native(intptr_t handle) { return static_cast<Native>(handle); }

void switch_on(intptr_t handle, int level, int option) {
  const int on = 1;
  setsockopt(native(handle), level, option, reinterpret_cast<const char*>(&on), sizeof on);
}

}  // namespace

void wake_without_preempting() {
#if defined(_WIN32)
  SetThreadPriorityBoost(GetCurrentThread(), TRUE);
#elif defined(SCHED_BATCH)
  const sched_param unchanged{};
  sched_setscheduler(0, SCHED_BATCH, &unchanged);  // Of this thread alone.
#endif
}

std::optional<Address> Address::parse(std::string_view endpoint) {
  std::string text;
  for (char c : endpoint) text += static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  text.erase(text.find_last_not_of(" \t\r\n/") + 1);
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  if (text.rfind("tcp://", 0) == 0) text.erase(0, 6);
  const size_t colon = text.rfind(':');
  if (colon == text.npos || colon == 0 || text.size() - colon > 6) return {};
  int number = 0;
  for (char digit : text.substr(colon + 1)) {
    if (digit < '0' || digit > '9') return {};
    number = 10 * number + digit - '0';
  }
  std::string name = text.substr(0, colon);
  const bool is_ipv6 = name.size() > 2 && name.front() == '[' && name.back() == ']';
  if (is_ipv6) name = name.substr(1, name.size() - 2);
  const char* allowed = is_ipv6 ? "0123456789abcdef:." : "0123456789abcdefghijklmnopqrstuvwxyz.-_";
  if (number < 1 || number > 65535 || name.find_first_not_of(allowed) != name.npos) return {};
  return Address{name == "localhost" ? "127.0.0.1" : name, static_cast<uint16_t>(number)};
}

std::vector<std::string> Address::resolve(bool by_name) const {
  start_sockets();
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = by_name ? 0 : AI_NUMERICHOST;
  addrinfo* first = nullptr;
  std::vector<std::string> found;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first) != 0) return found;
  for (const addrinfo* each = first; each; each = each->ai_next) {
    found.emplace_back(reinterpret_cast<const char*>(each->ai_addr), each->ai_addrlen);
  }
  freeaddrinfo(first);
  return found;
}

Socket::Socket(const std::string& resolved) {
  sockaddr_storage storage{};
  const size_t size = resolved.copy(reinterpret_cast<char*>(&storage), sizeof storage);
  open(storage.ss_family, SOCK_STREAM);
  if (!is_valid()) return;
  switch_on(handle_, IPPROTO_TCP, TCP_NODELAY);
#ifdef SO_NOSIGPIPE
  switch_on(handle_, SOL_SOCKET, SO_NOSIGPIPE);
#endif
  const auto* peer = reinterpret_cast<const sockaddr*>(&storage);
  if (connect(native(handle_), peer, static_cast<socklen_t>(size)) != 0 && !must_wait()) close();
}

// Winsock can poll no pipe, so the bell is a loopback datagram socket connected to itself.
Socket::Socket() {
  open(AF_INET, SOCK_DGRAM);
  sockaddr_in own{};
  own.sin_family = AF_INET;
  own.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof own;
  auto* name = reinterpret_cast<sockaddr*>(&own);
  const Native bell = native(handle_);
  if (bind(bell, name, size) || getsockname(bell, name, &size) || connect(bell, name, size))
    close();
}

Socket::~Socket() { close(); }

void Socket::open(int family, int type) {
  start_sockets();
  // A service that the game starts must not inherit its connection.
#ifdef _WIN32
  const DWORD flags = WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT;
  handle_ = static_cast<intptr_t>(WSASocketW(family, type, 0, nullptr, 0, flags));
  u_long on = 1;
  if (ioctlsocket(native(handle_), FIONBIO, &on) != 0) close();
#else
  handle_ = socket(family, type, 0);
  fcntl(native(handle_), F_SETFD, FD_CLOEXEC);
  if (fcntl(native(handle_), F_SETFL, O_NONBLOCK) != 0) close();
#endif
}

void Socket::close() {
#ifdef _WIN32
  if (is_valid()) closesocket(native(handle_));
#else
  if (is_valid()) ::close(native(handle_));
#endif
  handle_ = -1;
}

std::optional<size_t> Socket::read(char* into, size_t size) {
  const auto count = recv(native(handle_), into, static_cast<Length>(size), 0);
  if (count > 0) return static_cast<size_t>(count);
  if (count < 0 && must_wait()) return 0;
  return {};
}

std::optional<size_t> Socket::write(std::string_view bytes) {
  bytes = bytes.substr(0, 1 << 20);  // Winsock would copy all of any size into its own buffer.
  const auto count =
      send(native(handle_), bytes.data(), static_cast<Length>(bytes.size()), kSendFlags);
  if (count >= 0) return static_cast<size_t>(count);
  if (must_wait()) return 0;
  return {};
}

void Socket::end_writing() { shutdown(native(handle_), 1); }  // SHUT_WR, and Winsock's SD_SEND.

bool Socket::wait(bool for_writing, Socket& bell, double seconds) {
  pollfd watched[2] = {{native(handle_), POLLIN, 0}, {native(bell.handle_), POLLIN, 0}};
  if (for_writing) watched[0].events |= POLLOUT;
  // Without a bell, looking often has to do.
  const int count = bell.is_valid() ? 2 : 1;
  const int milliseconds = bell.is_valid() ? static_cast<int>(1000 * seconds) : 1;
#ifdef _WIN32
  WSAPoll(watched, count, milliseconds);
#else
  poll(watched, count, milliseconds);
#endif
  char ring;
  while (watched[1].revents && bell.read(&ring, 1).value_or(0)) continue;
  return watched[0].revents != 0;
}

}  // namespace statecast
