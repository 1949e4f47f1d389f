#include "server/http/waiting.hpp"

#include <format>

namespace opclock {

using namespace std::chrono_literals;

Waiter::Waiter(Service& service, const Call& call, int default_s)
    : service_(service), call_(call), patience_(call.integer("wait", default_s, 0, max_wait_s)) {
  if (++service_.waiting_calls > max_waiting_calls && patience_ > 0s) {
    --service_.waiting_calls;
    throw Refusal("unavailable",
                  std::format("{} calls are waiting already. Try again, or add ?wait=0.", max_waiting_calls));
  }
}

Waiter::~Waiter() { --service_.waiting_calls; }

void Waiter::until(const std::string& batch, const std::function<bool()>& enough) {
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  Signals::Watch news(service_.database.signals(), batch);
  while (service_.phase != Service::Phase::drained && !call_.hung_up()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    try {
      if (left <= 0ms || enough()) return;
    } catch (const StoreError& error) {
      if (error.kind != StoreError::Kind::unavailable) throw;
    }
    news.wait(std::min(left, 1000ms));
  }
}

}  // namespace opclock
