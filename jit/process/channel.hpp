#pragma once

#include <chrono>
#include <cstddef>
#include <expected>
#include <string>
#include <utility>
#include <vector>

#include "jit/process/descriptor.hpp"

namespace opclock {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline after_ms(long long ms) { return std::chrono::steady_clock::now() + std::chrono::milliseconds(ms); }

/// What the daemon and its children say to each other: a list of byte strings.
using Message = std::vector<std::string>;

/// The most that one message or listing may hold.
inline constexpr std::size_t max_message_bytes = std::size_t{256} << 20;

/// Why nothing arrived. A peer that sends too much or nonsense counts as closed.
enum class Silence { closed, timed_out };

/// One end of a stream socket. Only a child waits without a deadline: it is killed when it is no longer wanted.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
  /// Our end, and the descriptor for the child.
  static std::pair<Channel, Descriptor> open();

  /// A failure to send shows in the next receive.
  void send(const Message& message, Deadline deadline = Deadline::max()) const;
  [[nodiscard]] std::expected<Message, Silence> receive(Deadline deadline = Deadline::max()) const;

  /// Unframed bytes: `count` of them, or all up to the end of the stream.
  [[nodiscard]] std::expected<std::string, Silence> read(std::size_t count, Deadline deadline) const;
  [[nodiscard]] std::expected<std::string, Silence> read_to_end(Deadline deadline) const;

  /// Waits until there is something to read, or the peer has gone.
  [[nodiscard]] bool has_news(Deadline deadline) const;

  /// Ends a wait in another thread.
  void hang_up() const;

  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  [[nodiscard]] bool wait(short events, Deadline deadline) const;
  /// Stops short of `count` only at the end of the stream.
  [[nodiscard]] std::expected<std::string, Silence> read_up_to(std::size_t count, Deadline deadline) const;

  Descriptor socket_;
};

/// A message as one string, and back. Distinct messages give distinct strings, so these serve as cache keys too.
std::string pack(const Message& message);
std::expected<Message, Silence> unpack(std::string_view bytes);

}  // namespace opclock
