#pragma once

#include <httplib.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <set>

#include "jit/process/descriptor.hpp"

namespace opclock {

/// One client's connection, as httplib reads and writes it. Unlike httplib's own, it limits the time and the bytes of a
/// whole request, not only the wait for its next byte.
class ClientSocket final : public httplib::Stream {
 public:
  using Clock = std::chrono::steady_clock;

  explicit ClientSocket(int socket) : socket_(socket) {}

  /// Waits for the start of the next request, and gives the client its time to send it. False if none comes.
  bool await_request();
  /// Reads fail once `bytes` more have been read.
  void allow(std::size_t bytes);
  /// Since `allow`.
  [[nodiscard]] std::size_t bytes_read() const { return bytes_read_; }
  /// Skips what the client still sends. Closing a socket with unread bytes would destroy the answer on its way.
  void linger(std::size_t most_bytes);

  // These three are for other threads.
  /// When the request began, if we are waiting for the client; otherwise the largest time.
  [[nodiscard]] Clock::time_point stalled_since() const { return stalled_since_; }
  void stop_reading();
  void cut();

  ssize_t read(char* data, std::size_t size) override;
  ssize_t write(const char* data, std::size_t size) override;
  [[nodiscard]] bool is_readable() const override { return !unread_.empty(); }
  // `read` and `write` do their own waiting.
  [[nodiscard]] bool wait_readable() const override { return true; }
  [[nodiscard]] bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& ip, int& port) const override;
  void get_local_ip_and_port(std::string& ip, int& port) const override;
  [[nodiscard]] int socket() const override { return socket_.get(); }
  [[nodiscard]] time_t duration() const override { return 0; }

 private:
  bool refill();
  bool wait(short events, Clock::duration longest);

  Descriptor socket_;
  std::array<char, 16384> buffer_{};
  std::string_view unread_;
  std::size_t allowed_bytes_ = 0;
  std::size_t bytes_read_ = 0;
  /// How much longer we wait for this request's bytes. The time that we take ourselves does not count.
  Clock::duration patience_{};
  Clock::time_point began_;
  std::atomic<Clock::time_point> stalled_since_ = Clock::time_point::max();
  std::atomic<bool> reading_ = true;
};

/// The connections that are open. Thread-safe.
class OpenSockets {
 public:
  static constexpr std::size_t most = 2000;

  /// When all places are taken, cuts off the client that has kept us waiting the longest. False if none is doing so, or
  /// after `close`.
  bool add(ClientSocket& socket);
  void remove(ClientSocket& socket);

  /// Reads no more requests, gives the answers under way `patience` to go out, and cuts off the rest.
  void close(std::chrono::seconds patience);

 private:
  std::mutex mutex_;
  std::condition_variable removed_;
  std::set<ClientSocket*> sockets_;
  bool closed_ = false;
};

}  // namespace opclock
