#include "jit/process/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <cstring>

namespace opclock {
namespace {

using Length = std::uint64_t;

void append_with_length(std::string& out, std::string_view bytes) {
  const Length length = bytes.size();
  out.append(reinterpret_cast<const char*>(&length), sizeof length).append(bytes);
}

Length length_at(std::string_view bytes) {
  Length length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  return length;
}

}  // namespace

std::string pack(const Message& message) {
  std::string bytes;
  for (const std::string& part : message) append_with_length(bytes, part);
  return bytes;
}

std::expected<Message, Silence> unpack(std::string_view bytes) {
  constexpr std::size_t max_parts = 1 << 16;
  Message message;
  while (!bytes.empty()) {
    if (bytes.size() < sizeof(Length) || message.size() == max_parts) return std::unexpected(Silence::closed);
    const Length length = length_at(bytes);
    bytes.remove_prefix(sizeof length);
    if (length > bytes.size()) return std::unexpected(Silence::closed);
    message.emplace_back(bytes.substr(0, length));
    bytes.remove_prefix(length);
  }
  return message;
}

std::pair<Channel, Descriptor> Channel::open() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "opening a channel to a child");
  return {Channel(Descriptor(ends[0])), Descriptor(ends[1])};
}

bool Channel::wait(short events, Deadline deadline) const {
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd entry{.fd = socket_.get(), .events = events, .revents = 0};
    if (poll(&entry, 1, static_cast<int>(std::clamp<long long>(left.count(), 0, INT_MAX))) > 0) return true;
    if (std::chrono::steady_clock::now() >= deadline) return false;
  }
}

void Channel::send(const Message& message, Deadline deadline) const {
  std::string frame;
  append_with_length(frame, pack(message));
  for (std::string_view left = frame; !left.empty();) {
    const ssize_t sent = ::send(socket_.get(), left.data(), left.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      left.remove_prefix(sent);
    } else if (errno != EAGAIN || !wait(POLLOUT, deadline)) {
      return;
    }
  }
}

std::expected<std::string, Silence> Channel::read_up_to(std::size_t count, Deadline deadline) const {
  std::string bytes;
  std::array<char, 1 << 15> chunk;
  while (bytes.size() < count) {
    const ssize_t got = recv(socket_.get(), chunk.data(), std::min(chunk.size(), count - bytes.size()), MSG_DONTWAIT);
    if (got > 0) {
      bytes.append(chunk.data(), got);
    } else if (got == 0 || errno != EAGAIN) {
      break;
    } else if (!wait(POLLIN, deadline)) {
      return std::unexpected(Silence::timed_out);
    }
  }
  return bytes;
}

std::expected<std::string, Silence> Channel::read(std::size_t count, Deadline deadline) const {
  if (count > max_message_bytes) return std::unexpected(Silence::closed);
  auto bytes = read_up_to(count, deadline);
  if (bytes && bytes->size() < count) return std::unexpected(Silence::closed);
  return bytes;
}

std::expected<std::string, Silence> Channel::read_to_end(Deadline deadline) const {
  auto bytes = read_up_to(max_message_bytes, deadline);
  if (bytes && bytes->size() == max_message_bytes) return std::unexpected(Silence::closed);
  return bytes;
}

std::expected<Message, Silence> Channel::receive(Deadline deadline) const {
  return read(sizeof(Length), deadline)
      .and_then([&](const std::string& header) { return read(length_at(header), deadline); })
      .and_then(unpack);
}

bool Channel::has_news(Deadline deadline) const { return wait(POLLIN, deadline); }

void Channel::hang_up() const { shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace opclock
