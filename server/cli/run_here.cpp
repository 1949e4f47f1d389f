#include <algorithm>
#include <atomic>
#include <format>
#include <future>
#include <mutex>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>

#include "jit/engine.hpp"
#include "server/cli/runner.hpp"
#include "server/cli/terminal.hpp"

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

/// Gives each job the first GPU that fits, so that variants meet on the same one; "all" takes one of each model.
std::vector<Job> place(const std::vector<Job>& jobs, const std::vector<GpuStatus>& gpus) {
  std::vector<Job> placed;
  for (const Job& job : jobs) {
    const bool all = job.request && job.request->gpu == "all";
    std::set<std::string> models;
    for (const GpuStatus& gpu : gpus) {
      if (!job.request || !gpu.up || !gpu_fits(gpu.info, all ? "" : job.request->gpu, job.request->arch)) continue;
      if (!models.insert(gpu.info.name).second) continue;
      placed.push_back({job.index, job.request, gpu.info.uuid});
      if (!all) break;
      placed.back().request->gpu = gpu.info.name;
    }
    if (!models.empty()) continue;
    placed.push_back(job);
    if (!job.request || all || job.request->gpu.empty()) continue;
    const std::string message = std::format("No working GPU here fits \"{}\"; see `opclock doctor`.", job.request->gpu);
    placed.back().request = std::unexpected(Error{"gpu_unknown", message});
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
  const Outcome outcome = engine.run(*job.request, {.gpu_uuid = job.gpu_uuid});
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
  jobs = place(jobs, engine.gpus());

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
