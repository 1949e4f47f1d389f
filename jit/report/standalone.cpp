#include "jit/report/standalone.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "jit/engine.hpp"
#include "jit/measure/bench.hpp"
#include "jit/measure/kernel_source.hpp"
#include "jit/report/stored_standalone.hpp"
#include "jit/support/embedded.hpp"

namespace opclock {
namespace {

constexpr std::string_view include_start = "#include \"";

/// Appends a template, with each template that it includes in the place of its first mention.
void add_inlined(std::string& text, std::string_view name, std::set<std::string_view>& added) {
  if (!added.insert(name).second) return;
  for (const auto piece : std::views::split(embedded_file("templates/" + std::string(name)), '\n')) {
    const std::string_view line(piece);
    if (line.starts_with(include_start)) {
      add_inlined(text, line.substr(include_start.size(), line.rfind('"') - include_start.size()), added);
    } else {
      text.append(line).append("\n");
    }
  }
}

/// A macro's value is the user's text, so it goes in the file and not in a command.
std::string top_text(const Problem& problem, const std::string& arch) {
  std::string options = std::format("-arch={} --expt-relaxed-constexpr", arch);
  std::string defines;
  for (const std::string& option : problem.options) {
    const std::size_t equals = option.find('=');
    if (option.starts_with("-D")) {
      defines += std::format("#define {} {}\n", option.substr(2, equals - 2), option.substr(equals + 1));
    } else if (option.starts_with("--std") || !std::ranges::contains(default_options(), option)) {
      options += " " + option;
    }
  }
  return fill_template("templates/standalone_top.cu", {{"options", options}, {"defines", defines}}).text();
}

/// The kernels of a file.
struct KernelTexts {
  std::string definitions = clock_kernel_source();
  std::string declarations = std::format("OPCLOCK_KERNEL({})\n", clock_kernel_name);

  /// Returns the candidate's entries for main(). Candidates share names, so each gets a suffix.
  std::string add(const Subject& subject, const Built& built, std::string_view suffix) {
    std::string entries;
    for (const BuiltKernel& kernel : built.kernels) {
      const KernelPlan& plan = kernel.plan;
      const std::string name = plan.name + std::string(suffix);
      definitions +=
          kernel.source | std::views::split(plan.name) | std::views::join_with(name) | std::ranges::to<std::string>();
      declarations += std::format("OPCLOCK_KERNEL({})\n", name);
      const protocol::Arguments arguments = usual_arguments(subject, plan);
      entries += std::format("\n      {{{}, {}, {}, {}, {}}},", name, plan.threads, plan.copies(),
                             arguments.target_cycles, arguments.warm_cycles);
    }
    return entries;
  }
};

}  // namespace

const std::string& standalone_harness() {
  static const std::string harness = [] {
    std::string text;
    std::set<std::string_view> added;
    add_inlined(text, "standalone_harness.cu", added);
    return text;
  }();
  return harness;
}

Json standalone_parts(const Subject& subject, const std::string& arch, const std::vector<Built>& latencies,
                      const std::vector<Built>& throughputs) {
  KernelTexts kernels;
  std::string latency_entries;
  std::string throughput_entries;
  double link_cycles = 0;
  if (const Built* latency = best_latency(latencies)) {
    latency_entries = kernels.add(subject, *latency, "");
    // Trips that take no time leave only what is taken off for the links.
    link_cycles -= latency_cycles(*latency, std::vector<double>(latency->kernels.size()));
  }
  for (unsigned count = 0; const Built& built : throughputs) {
    if (!built.flaw) throughput_entries += kernels.add(subject, built, std::format("_{}", ++count));
  }
  const SourceText main = fill_template(
      "templates/standalone_main.cu",
      {{"declarations", kernels.declarations},
       {"buffer_bytes", std::to_string(buffer_bytes(subject))},
       {"latency", latency_entries},
       {"link_cycles", std::format("{}", link_cycles)},
       {"throughput", throughput_entries},
       {"whole_gpu", std::format("{}", subject.yardstick.uses_global_memory)},
       {"setup_in_each_block", std::format("{}", usual_arguments(subject, {}).setup_in_each_block != 0)}});
  // The prelude, with its includes and macros, lies between the line that includes the harness and the generated code.
  const std::string& source = subject.problem.source.text();
  return {{"top", top_text(subject.problem, arch)},
          {"main", main.text()},
          {"prelude", {source.find('\n'), source.rfind("\nstruct opclock_values")}},
          {"kernels", kernels.definitions}};
}

std::string standalone_source(const Json& result, const Json& artifacts) {
  if (!artifacts.contains("standalone")) return "#error The run ended before it had any timed kernels.\n";
  return stored_standalone_source(result, artifacts);
}

}  // namespace opclock
