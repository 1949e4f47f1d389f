#include "jit/process/fork_server.hpp"

#include <sys/wait.h>

#include "jit/process/fork_loop.hpp"

namespace opclock {

std::optional<Child> ForkServer::fork(const Descriptor& input) {
  constexpr int timeout_ms = 30'000;
  auto [ours, theirs] = Channel::open();
  const ForkDescriptors given{.input = input.get(), .channel = theirs.get()};
  ForkRequest request;
  cmsghdr* rights = CMSG_FIRSTHDR(&request.header);
  *rights = {.cmsg_len = CMSG_LEN(sizeof given), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &given, sizeof given);

  const std::scoped_lock lock(mutex_);
  const Channel& server = child_.channel();
  if (sendmsg(server.descriptor(), &request.header, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) return std::nullopt;
  pid_t pid = 0;
  const auto answer = server.read(sizeof pid, after_ms(timeout_ms));
  if (!answer) {
    // A late answer must not be taken for that of the next request.
    server.hang_up();
    return std::nullopt;
  }
  std::memcpy(&pid, answer->data(), sizeof pid);
  // A server that has parsed a user's headers is not trusted to name a process that the daemon will kill.
  siginfo_t state{};
  if (pid <= 0 || waitid(P_PID, pid, &state, WEXITED | WNOHANG | WNOWAIT) < 0) return std::nullopt;
  return Child(pid, std::move(ours));
}

}  // namespace opclock
