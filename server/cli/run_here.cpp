#include <algorithm>
#include <atomic>
#include <format>
#include <future>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>

#include "jit/engine.hpp"
#include "server/cli/runner.hpp"
#include "server/cli/terminal.hpp"
#include "server/queue/fleet.hpp"

namespace opclock {
namespace {

/// A run to be made, or already refused.
struct Job {
  std::size_t index = 0;
  std::expected<Request, Error> request;
  std::optional<std::string> gpu_uuid;
};

std::vector<Job> expand(const std::vector<Json>& requests) {
  std::vector<Job> jobs;
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const auto request = parse_request(requests[index]);
    if (!request) {
      jobs.push_back({index, request});
      continue;
    }
    for (Request& single : expand_sweep(*request)) jobs.push_back({index, std::move(single)});
    if (jobs.size() > max_runs_per_call) {
      throw std::runtime_error(std::format("that is more than {} runs", max_runs_per_call));
    }
  }
  return jobs;
}

/// Chooses as a daemon would, then takes the first GPU that fits, so that variants meet on the same one.
Job place(std::size_t index, const Request& request, const std::vector<FleetGpu>& gpus) {
  const auto target = choose_target(request, gpus, true);
  if (!target) return {index, std::unexpected(target.error())};
  const auto gpu = std::ranges::find_if(gpus, [&](const FleetGpu& one) { return is_served(*target, {one}); });
  return {index, request, target->empty() ? std::nullopt : std::optional(gpu->status.info.uuid)};
}

std::vector<Job> place_all(const std::vector<Job>& jobs, const Engine& engine) {
  std::vector<FleetGpu> gpus;
  for (GpuStatus& gpu : engine.gpus()) gpus.push_back({std::move(gpu), "this machine"});
  std::vector<Job> placed;
  for (const Job& job : jobs) {
    if (!job.request) {
      placed.push_back(job);
    } else if (job.request->gpu == "all") {
      for (const Request& request : for_each_model(*job.request, gpus))
        placed.push_back(place(job.index, request, gpus));
    } else {
      placed.push_back(place(job.index, *job.request, gpus));
    }
  }
  return placed;
}

Json carry_out(Engine& engine, const Job& job) {
  Json run{{"id", nullptr}, {"url", nullptr}, {"index", job.index}};
  if (!job.request) {
    const Error& error = job.request.error();
    run["status"] = "failed";
    run["error"] = {{"code", error.code}, {"message", error.message}, {"diagnostics", Json::array()}};
    return run;
  }
  const Outcome outcome =
      engine.run(*job.request, {.gpu_uuid = job.gpu_uuid, .progress = [](std::string_view, const Json&) {}});
  run["author"] = job.request->author;
  run["title"] = job.request->title;
  run["tags"] = job.request->tags;
  run["request"] = to_json(*job.request);
  run["status"] = outcome.status;
  run.update(outcome.result);
  return run;
}

}  // namespace

std::vector<Json> run_here(const std::vector<Json>& requests, EngineSettings settings) {
  std::vector<Job> jobs = expand(requests);
  // Children that are started ahead pay off only when more runs follow.
  settings.keep_warm = jobs.size() > 4;
  Engine engine(settings);
  jobs = place_all(jobs, engine);

  std::vector<Json> runs(jobs.size());
  const ProgressBar bar;
  std::mutex bar_mutex;
  std::size_t done = 0;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t at = next++; at < jobs.size(); at = next++) {
      runs[at] = carry_out(engine, jobs[at]);
      const std::scoped_lock lock(bar_mutex);
      bar.show(++done, jobs.size());
    }
  };
  // A few more runs than cores, so that the compilers stay busy while some runs wait for the GPU.
  const std::size_t cores = settings.cores ? settings.cores : std::thread::hardware_concurrency();
  std::vector<std::future<void>> workers(std::min(jobs.size(), cores + 2));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
  return runs;
}

}  // namespace opclock
