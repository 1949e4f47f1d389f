#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "server/http/call.hpp"
#include "server/queue/service.hpp"

namespace opclock {

inline constexpr int max_waiting_calls = 1000;
inline constexpr int max_wait_s = 3600;

/// A call's right to wait for as long as its `wait` parameter says. Throws Refusal if too many are waiting.
class Waiter {
 public:
  Waiter(Service& service, const Call& call, int default_s);
  ~Waiter();
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;

  /// Asks `enough` whenever the batch changes, and each second. Gives up at the deadline, when the caller hangs up or
  /// when the daemon stops. Outlasts a database that is away.
  void until(const std::string& batch, const std::function<bool()>& enough);

 private:
  Service& service_;
  const Call& call_;
  const std::chrono::seconds patience_;
};

}  // namespace opclock
