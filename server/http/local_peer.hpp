#pragma once

#include <string>

namespace opclock {

struct Endpoint {
  std::string address;
  int port = 0;
};

/// Whether the other end of a loopback connection belongs to an account that web servers run as, such as www-data.
/// A proxy need not show in the headers at all, as a bare nginx `proxy_pass` does not.
bool is_web_server(const Endpoint& peer, const Endpoint& own);

}  // namespace opclock
