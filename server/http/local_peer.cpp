#include "server/http/local_peer.hpp"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <set>

#include "jit/process/descriptor.hpp"

namespace opclock {
namespace {

std::set<uid_t> web_server_accounts() {
  std::set<uid_t> accounts;
  for (const char* name : {"www-data", "nginx", "http", "apache", "wwwrun", "caddy", "haproxy", "traefik", "nobody"}) {
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 4096> text{};
    getpwnam_r(name, &entry, text.data(), text.size(), &found);
    if (found && found->pw_uid != geteuid()) accounts.insert(found->pw_uid);
  }
  return accounts;
}

/// Asks the kernel about the one socket, as `ss` would.
std::optional<uid_t> socket_owner(const Endpoint& peer, const Endpoint& own) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } question{{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST}, {}};
  const int family = peer.address.contains(':') ? AF_INET6 : AF_INET;
  question.body.sdiag_family = family;
  question.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = question.body.id;
  id.idiag_sport = htons(peer.port);
  id.idiag_dport = htons(own.port);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  inet_pton(family, peer.address.c_str(), id.idiag_src);
  inet_pton(family, own.address.c_str(), id.idiag_dst);

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  const Descriptor kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG));
  const bool answered =
      send(kernel.get(), &question, sizeof question, 0) > 0 && recv(kernel.get(), &answer, sizeof answer, 0) > 0;
  if (!answered || answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return std::nullopt;
  return answer.body.idiag_uid;
}

}  // namespace

bool is_web_server(const Endpoint& peer, const Endpoint& own) {
  static const std::set<uid_t> accounts = web_server_accounts();
  const auto owner = socket_owner(peer, own);
  return owner && accounts.contains(*owner);
}

}  // namespace opclock
