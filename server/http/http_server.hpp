#pragma once

#include <memory>
#include <string>

#include "server/queue/service.hpp"

namespace opclock {

/// Connects the routes to a socket.
class HttpServer {
 public:
  /// Takes the port, or throws. Connections wait until `start`.
  HttpServer(const std::string& host, int port);
  ~HttpServer();

  [[nodiscard]] int port() const;

  /// Answers on threads of its own until `stop`, which must come before the service ends.
  void start(Service& service);
  /// Drops the requests that are still arriving, and gives the answers under way a few seconds to go out.
  void stop();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace opclock
