#include <algorithm>
#include <csignal>
#include <map>
#include <stdexcept>
#include <string>

#include "server/cli/runner.hpp"
#include "server/cli/terminal.hpp"
#include "server/compare/text.hpp"

namespace opclock {
namespace {

volatile std::sig_atomic_t interrupted = 0;

/// While it lives, the first Ctrl-C only sets `interrupted`, so that the runs can be taken off the queue.
class InterruptGuard {
 public:
  InterruptGuard() {
    struct sigaction action{};
    action.sa_handler = [](int) { interrupted = 1; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, &action, &before_);
  }
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard() { sigaction(SIGINT, &before_, nullptr); }

 private:
  struct sigaction before_{};
};

bool is_pending(const Json& run) { return member(run, "status") == "queued" || member(run, "status") == "running"; }

void wait_for_batch(Client& client, const std::string& batch, const std::string& first_run) {
  const ProgressBar bar;
  for (std::string wait = "0"; !interrupted; wait = "1") {
    const Json counts = client.get(batch, {{"view", "count"}, {"wait", wait}});
    const std::size_t done = counts.at("done");
    const std::size_t total = counts.at("total");
    if (done >= total) return;
    const std::string position = done ? "" : text_at(client.get("/runs/" + first_run), "queue.position");
    bar.show(done, total, position.empty() ? "" : "number " + position + " in the queue");
  }
  client.post(batch + "/cancel", Json::object());
  throw std::runtime_error("interrupted; the runs that had not ended are cancelled");
}

}  // namespace

std::vector<Json> run_on_server(const std::vector<Json>& requests, const ServerSettings& settings) {
  Client client(settings);
  const InterruptGuard guard;
  std::vector<Json> runs = client.post("/runs?wait=1", requests);
  const auto pending = std::ranges::find_if(runs, is_pending);
  if (pending == runs.end()) return runs;

  const std::string batch = "/batches/" + text_at(*pending, "batch");
  wait_for_batch(client, batch, text_at(*pending, "id"));
  Json answer = client.get(batch, {{"view", "full"}});
  std::map<std::string, Json*> ended;
  for (Json& run : answer.at("runs")) ended[text_at(run, "id")] = &run;
  for (Json& run : runs) {
    const auto found = ended.find(text_at(run, "id"));
    if (found == ended.end()) continue;
    (*found->second)["index"] = run.at("index");
    run = std::move(*found->second);
  }
  return runs;
}

}  // namespace opclock
