#include "server/http/client_socket.hpp"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

namespace opclock {
namespace {

using namespace std::chrono_literals;

constexpr auto idle_patience = 5s;
constexpr auto request_patience = 10s;
/// Each byte that arrives adds this, so a long body needs 32 KB a second.
constexpr auto patience_per_byte = 31us;
constexpr auto write_patience = 30s;

void read_address(int socket, decltype(getpeername) ask, std::string& ip, int& port) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> service{};
  if (ask(socket, address, &size) != 0 || getnameinfo(address, size, host.data(), host.size(), service.data(),
                                                      service.size(), NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return;
  }
  ip = host.data();
  port = std::stoi(service.data());
}

}  // namespace

bool ClientSocket::await_request() {
  began_ = Clock::now();
  patience_ = idle_patience;
  if (!reading_ || (unread_.empty() && !refill())) return false;
  patience_ = request_patience;
  return true;
}

void ClientSocket::allow(std::size_t bytes) {
  allowed_bytes_ = bytes;
  bytes_read_ = 0;
}

void ClientSocket::linger(std::size_t most_bytes) {
  shutdown(socket(), SHUT_WR);
  for (std::size_t skipped = 0; skipped < most_bytes && refill();) skipped += unread_.size();
}

void ClientSocket::stop_reading() {
  reading_ = false;
  shutdown(socket(), SHUT_RD);
}

void ClientSocket::cut() {
  reading_ = false;
  shutdown(socket(), SHUT_RDWR);
}

ssize_t ClientSocket::read(char* data, std::size_t size) {
  if (bytes_read_ == allowed_bytes_ || (unread_.empty() && !refill())) return -1;
  const std::size_t count = unread_.copy(data, std::min(size, allowed_bytes_ - bytes_read_));
  unread_.remove_prefix(count);
  bytes_read_ += count;
  return static_cast<ssize_t>(count);
}

ssize_t ClientSocket::write(const char* data, std::size_t size) {
  for (std::string_view rest(data, size); !rest.empty();) {
    const ssize_t count = send(socket(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && (errno != EAGAIN || !wait(POLLOUT, write_patience))) return -1;
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return static_cast<ssize_t>(size);
}

void ClientSocket::get_remote_ip_and_port(std::string& ip, int& port) const {
  read_address(socket(), getpeername, ip, port);
}

void ClientSocket::get_local_ip_and_port(std::string& ip, int& port) const {
  read_address(socket(), getsockname, ip, port);
}

bool ClientSocket::refill() {
  while (reading_ && patience_ > 0s) {
    const ssize_t count = recv(socket(), buffer_.data(), buffer_.size(), MSG_DONTWAIT);
    if (count > 0) {
      unread_ = {buffer_.data(), static_cast<std::size_t>(count)};
      patience_ = std::min<Clock::duration>(patience_ + count * patience_per_byte, request_patience);
      return true;
    }
    if (count == 0 || errno != EAGAIN) break;
    const auto start = Clock::now();
    wait(POLLIN, patience_);
    patience_ -= Clock::now() - start;
  }
  return false;
}

bool ClientSocket::wait(short events, Clock::duration longest) {
  pollfd wanted{socket(), events, 0};
  stalled_since_ = began_;
  const int ready = poll(&wanted, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(longest).count()));
  stalled_since_ = Clock::time_point::max();
  return ready != 0;
}

bool OpenSockets::add(ClientSocket& socket) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return false;
  if (sockets_.size() >= most) {
    const auto slowest = std::ranges::min_element(sockets_, {}, &ClientSocket::stalled_since);
    if ((*slowest)->stalled_since() == ClientSocket::Clock::time_point::max()) return false;
    (*slowest)->cut();
    sockets_.erase(slowest);
  }
  sockets_.insert(&socket);
  return true;
}

void OpenSockets::remove(ClientSocket& socket) {
  const std::scoped_lock lock(mutex_);
  sockets_.erase(&socket);
  removed_.notify_all();
}

void OpenSockets::close(std::chrono::seconds patience) {
  std::unique_lock lock(mutex_);
  closed_ = true;
  std::ranges::for_each(sockets_, &ClientSocket::stop_reading);
  removed_.wait_for(lock, patience, [this] { return sockets_.empty(); });
  std::ranges::for_each(sockets_, &ClientSocket::cut);
}

}  // namespace opclock
