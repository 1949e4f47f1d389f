#include <algorithm>
#include <chrono>
#include <csignal>
#include <format>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>

#include "server/cli/runner.hpp"
#include "server/cli/terminal.hpp"
#include "server/compare/text.hpp"
#include "server/input/slips.hpp"

namespace opclock {
namespace {

using namespace std::chrono_literals;

constexpr auto restart_patience = 5min;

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

/// JSON can carry only UTF-8, and the command line's arguments are whatever the terminal made them.
void check_encoding(const std::vector<Json>& requests) {
  for (const Json& request : requests) {
    for (const auto& [field, value] : request.items()) {
      const std::string text = as_text(value);
      if (const auto cause = text.contains('\0') ? std::nullopt : why_not_text(text))
        throw std::runtime_error(std::format("{} {}", field, *cause));
    }
  }
}

/// Repeats a call while the daemon is away, as long as `may_repeat` agrees. `remark` is told to the user meanwhile.
Json patiently(const std::function<Json()>& call, const std::function<bool(DaemonAway::Sign)>& may_repeat,
               const std::string& remark) {
  std::optional<std::chrono::steady_clock::time_point> deadline;
  for (;; std::this_thread::sleep_for(500ms)) {
    try {
      return call();
    } catch (const DaemonAway& away) {
      const auto now = std::chrono::steady_clock::now();
      if (interrupted || !may_repeat(away.sign) || now > deadline.value_or(now)) throw;
      if (deadline) continue;
      deadline = now + restart_patience;
      print_error(std::format("{}\nWaiting up to {} minutes for the daemon to come back. {}\n", away.what(),
                              restart_patience.count(), remark));
    }
  }
}

/// Names the files by their digests, and sends the text of those that the daemon lacks.
void send_files(Client& client, const FileSet& set) {
  const Json answer = client.post("/file-sets", {{"files", digests_json(set)}});
  const std::set<std::string> missing = answer.at("missing");
  const auto is_wanted = [&](const std::string& path) { return missing.contains(path) && set.at(path).text; };
  if (missing.empty()) return;
  const Json lacking = client.post("/file-sets", {{"files", files_json(set, is_wanted)}}).at("missing");
  if (!lacking.empty()) throw std::runtime_error("the daemon lacks the text of " + one_line(as_text(lacking), 200));
}

/// The call does not wait, so that the ids are here before the daemon can go away.
std::vector<Json> submit(Client& client, const std::vector<Json>& requests, const FileSets& files) {
  // Only a daemon that has been seen to stop is waited for, and never at the risk of submitting twice.
  bool seen = false;
  const auto may_repeat = [&](DaemonAway::Sign sign) {
    seen = seen || sign == DaemonAway::Sign::refusal;
    return seen && sign != DaemonAway::Sign::no_answer;
  };
  const auto send = [&] {
    for (const auto& [id, set] : files) {
      if (std::ranges::any_of(requests, [&](const Json& request) { return member(request, "files") == id; }))
        send_files(client, set);
    }
    return client.post("/runs?wait=0", requests);
  };
  return patiently(send, may_repeat, "Nothing is submitted yet.");
}

/// The whole runs of the batch that `first` is in, once all have ended.
Json await_batch(Client& client, const Json& first, const std::string& link) {
  const std::string batch = "/batches/" + text_at(first, "batch");
  const auto get = [&](const std::string& path, const Client::Query& query) {
    return patiently([&] { return client.get(path, query); }, [](DaemonAway::Sign) { return true; }, link);
  };
  const ProgressBar bar;
  while (!interrupted) {
    const Json counts = get(batch, {{"view", "count"}, {"wait", "1"}});
    const std::size_t done = counts.at("done");
    const std::size_t total = counts.at("total");
    if (done >= total) return std::move(get(batch, {{"view", "full"}}).at("runs"));
    const std::string position = done ? "" : text_at(get("/runs/" + text_at(first, "id"), {}), "queue.position");
    bar.show(done, total, position.empty() ? "" : "number " + position + " in the queue");
  }
  client.post(batch + "/cancel", Json::object());
  throw std::runtime_error("interrupted; the runs that had not ended are cancelled");
}

}  // namespace

std::vector<Json> run_on_server(const std::vector<Json>& requests, const ServerSettings& settings,
                                const FileSets& files) {
  check_encoding(requests);
  Client client(settings);
  const InterruptGuard guard;
  std::vector<Json> runs = submit(client, requests, files);
  const auto pending = std::ranges::find_if(runs, is_pending);
  if (pending == runs.end()) return runs;

  std::string url = text_at(*pending, "url");
  if (runs.size() > 1) url = url.substr(0, url.rfind("/runs/")) + "/compare?batch=" + text_at(*pending, "batch");
  const std::string link = "The runs stay in its queue, and will be at " + url;
  std::map<std::string, Json> ended;
  try {
    for (Json& run : await_batch(client, *pending, link)) ended[text_at(run, "id")].swap(run);
  } catch (const DaemonAway& away) {
    throw std::runtime_error(std::format("{}\n{}", away.what(), link));
  }
  // `index` and `comparison` come only with the answer to the submission.
  for (Json& run : runs) {
    if (const auto found = ended.find(text_at(run, "id")); found != ended.end()) run.update(found->second);
  }
  return runs;
}

}  // namespace opclock
