#include "jit/accuracy/check.hpp"

#include <algorithm>
#include <cstring>
#include <format>
#include <span>

namespace opclock {
namespace {

using accuracy::Arguments;
using accuracy::block_threads;
using accuracy::Header;
using accuracy::Task;

constexpr std::uint64_t first_job_inputs = 1U << 20U;
constexpr double job_ns = 12e6;
/// The first inputs may take a short cut that later ones do not.
constexpr double max_job_growth = 32;
/// For the results of one launch.
constexpr std::uint64_t max_result_bytes = 128U << 20U;
constexpr unsigned blocks_per_sm = 8;
constexpr double max_total_ns = 60e9;
/// A check that would pass the limit is given up after this long.
constexpr double patience_ns = 2e9;

/// The launches of one job. They share a buffer, which the first one clears.
class JobBuilder {
 public:
  explicit JobBuilder(const AccuracyModules& modules) : job_{.modules = {modules.expression, modules.reference}} {
    add(Arguments(), 1, 0);
    job_.launches.front().keeps_buffer = false;
  }

  /// Adds the expression's kernel and then the reference's.
  void add(const Arguments& arguments, unsigned blocks, std::size_t result_bytes) {
    const std::string bytes(reinterpret_cast<const char*>(&arguments), sizeof arguments);
    for (const std::size_t module : {0, 1}) {
      job_.launches.push_back({module, std::string(accuracy_kernel_name), blocks, block_threads, bytes,
                               sizeof(accuracy::Buffer) + result_bytes, 0, true});
    }
  }

  /// Reads the header after the launches so far.
  void read() { job_.launches.back().read_bytes = sizeof(Header); }

  std::expected<std::vector<Header>, Error> run(const AccuracyGpu& gpu) {
    const GpuResult result = gpu.run(std::move(job_));
    if (!result) return std::unexpected(result.error());
    std::vector<Header> headers;
    for (const std::string& bytes : *result) {
      if (bytes.size() == sizeof(Header)) std::memcpy(&headers.emplace_back(), bytes.data(), sizeof(Header));
    }
    return headers;
  }

 private:
  GpuJob job_;
};

std::size_t result_bytes(const InputPlan& plan) {
  std::size_t bytes = 0;
  for (const accuracy::Format format : std::span(plan.expression.results, plan.expression.result_parts))
    bytes += format.width > 32 ? 8 : 4;
  return bytes;
}

std::uint64_t whole_blocks(std::uint64_t inputs) { return inputs / block_threads * block_threads; }

void add_inputs(JobBuilder& job, const InputPlan& plan, Arguments arguments, std::uint64_t first, std::uint64_t end,
                unsigned blocks) {
  const std::size_t bytes = result_bytes(plan);
  for (; first < end; first += arguments.count) {
    arguments.first = static_cast<unsigned>(first);
    arguments.count = static_cast<unsigned>(std::min(end - first, whole_blocks(max_result_bytes / bytes)));
    job.add(arguments, std::min(blocks, (arguments.count + block_threads - 1) / block_threads),
            arguments.count * bytes);
  }
  job.read();
}

void add_tally(accuracy::Tally& total, const accuracy::Tally& more) {
  const auto greater = [](auto a, auto b) { return std::max(a, b); };
  std::ranges::transform(total.records, more.records, total.records, greater);
  std::ranges::transform(total.bins, more.bins, total.bins, greater);
  std::ranges::transform(total.counts, more.counts, total.counts, std::plus());
}

std::expected<accuracy::Tally, Error> try_inputs(const AccuracyGpu& gpu, const AccuracyModules& modules,
                                                 const InputPlan& plan) {
  // A block that runs the setup could otherwise rewrite global data while another reads it.
  const unsigned blocks = modules.has_setup_for_each_block && gpu.setup_writes ? 1 : blocks_per_sm * gpu.sm_count;
  accuracy::Tally total;
  double spent_ns = 0;
  std::uint64_t size = first_job_inputs;
  for (std::uint64_t done = 0; done < plan.inputs;) {
    const std::uint64_t end = std::min(done + size, plan.inputs);
    JobBuilder job(modules);
    add_inputs(job, plan, plan.arguments, done, end, blocks);
    const auto headers = job.run(gpu);
    if (!headers) return std::unexpected(headers.error());
    const accuracy::Tally& tally = headers->at(0).tally;
    add_tally(total, tally);
    done = end;

    const double took_ns =
        std::max(static_cast<double>(tally.end_ns) - static_cast<double>(tally.start_ns), job_ns / max_job_growth);
    size = std::max(whole_blocks(static_cast<std::uint64_t>(static_cast<double>(size) * job_ns / took_ns)),
                    std::uint64_t{blocks} * block_threads);
    spent_ns += took_ns;
    const double needed_ns = spent_ns * static_cast<double>(plan.inputs) / static_cast<double>(done);
    if (done < plan.inputs && spent_ns > patience_ns && needed_ns > max_total_ns) {
      return std::unexpected(Error{
          "gpu_timeout", std::format("its {} inputs would take about {:.0f} s of the GPU, and the limit is {:.0f} s",
                                     plan.inputs, needed_ns / 1e9, max_total_ns / 1e9)});
    }
  }
  return total;
}

/// Runs the block that holds each record's input again, and has that input written down.
std::expected<void, Error> fetch_examples(const AccuracyGpu& gpu, const AccuracyModules& modules,
                                          AccuracyFindings& findings) {
  const InputPlan& plan = findings.plan;
  JobBuilder job(modules);
  std::vector<unsigned> asked;
  for (unsigned extreme = 0; extreme < accuracy::extremes; ++extreme) {
    const accuracy::Record record = findings.tally.records[extreme];
    Arguments arguments = plan.arguments;
    arguments.task = Task::show;
    arguments.shown = ~static_cast<unsigned>(record);
    if (record == 0 || arguments.shown >= plan.inputs) continue;
    const std::uint64_t first = whole_blocks(arguments.shown);
    add_inputs(job, plan, arguments, first, std::min(first + block_threads, plan.inputs), 1);
    asked.push_back(extreme);
  }
  if (asked.empty()) return {};
  const auto headers = job.run(gpu);
  if (!headers) return std::unexpected(headers.error());
  for (std::size_t at = 0; at < asked.size(); ++at) findings.examples.at(asked[at]) = headers->at(at).example;
  return {};
}

std::unexpected<Error> failure(Error error, const std::vector<std::string>& suspects) {
  if (error.code == "cancelled") return std::unexpected(std::move(error));
  error.message = "the accuracy check failed: " + error.message;
  if (error.code == "gpu_fault" || error.code == "gpu_timeout") {
    error.message += suspects.empty() ? ". Narrow its inputs with accuracy.over"
                                      : std::format(
                                            ". It tries any value of {}, which forms an address or bounds a loop: give "
                                            "that a range in accuracy.over",
                                            suspects.front());
  }
  return std::unexpected(std::move(error));
}

}  // namespace

std::expected<AccuracyFindings, Error> check_accuracy(const AccuracyGpu& gpu, const AccuracyModules& modules,
                                                      const AccuracyRequest& wanted) {
  if (modules.writes) {
    return std::unexpected(Error{"not_comparable",
                                 "accuracy cannot be checked: the expression or the reference stores to global memory, "
                                 "so its results depend on the order of the inputs"});
  }
  JobBuilder describing(modules);
  describing.read();
  const auto described = describing.run(gpu);
  if (!described) return failure(described.error(), {});
  const auto plan = plan_inputs(described->at(0).expression, described->at(0).reference, modules.operands, wanted);
  if (!plan) return std::unexpected(plan.error());

  AccuracyFindings findings{*plan};
  findings.plan.arguments.task = Task::check;
  findings.plan.arguments.setup_in_each_block = modules.has_setup_for_each_block ? 1 : 0;
  const auto tally = try_inputs(gpu, modules, findings.plan);
  if (!tally) return failure(tally.error(), plan->risked);
  findings.tally = *tally;
  if (const auto done = fetch_examples(gpu, modules, findings); !done) return failure(done.error(), plan->risked);
  return findings;
}

}  // namespace opclock
