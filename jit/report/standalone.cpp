#include "jit/report/standalone.hpp"

#include <format>

#include "jit/engine.hpp"
#include "jit/measure/figures.hpp"
#include "jit/report/standalone_text.hpp"
#include "jit/report/stored_standalone.hpp"
#include "jit/support/embedded.hpp"

namespace opclock {
namespace {

std::string entry_for(const Candidate& candidate) {
  return std::format("{{{}, {}, {},{}}}, ", candidate.layout().threads, candidate.loops.size(), candidate.copies(),
                     literal(candidate.ptx));
}

}  // namespace

void add_standalone(result::Artifacts& artifacts, const Evaluation& evaluation, const Candidate* latency,
                    const std::vector<const Candidate*>& throughputs) {
  const auto text = [](auto value) { return std::format("{}", value); };
  const protocol::Arguments arguments = usual_arguments(evaluation);
  const LatencyFormula formula = latency == nullptr ? LatencyFormula() : latency_formula(*latency);
  std::string entries;
  for (const Candidate* candidate : throughputs) entries += entry_for(*candidate);
  const SourceText main =
      fill_template("templates/standalone_main.cu", {{"row_bytes", text(row_bytes(evaluation.module()))},
                                                     {"target_cycles", text(arguments.target_cycles)},
                                                     {"samples", text(arguments.samples)},
                                                     {"warm_cycles", text(arguments.warm_cycles)},
                                                     {"setup_in_each_block", text(arguments.setup_in_each_block)},
                                                     {"whole_gpu", text(evaluation.reference.uses_global_memory)},
                                                     {"latency_scale", text(formula.scale)},
                                                     {"link_cycles", text(formula.offset)},
                                                     {"latency", latency == nullptr ? "" : entry_for(*latency)},
                                                     {"throughput", entries},
                                                     {"clock", literal(clock_kernel(evaluation.module().target))}});
  artifacts.harness = std::format("{}{}{}", embedded_file("templates/standalone_top.cu"),
                                  embedded_file("templates/protocol.h"), embedded_file("templates/standalone_host.cu"));
  artifacts.standalone = result::Map<std::string>{{"main", main.text()}};
}

std::string standalone_source(const Json& result, const Json& artifacts) {
  if (!artifacts.contains("standalone")) return "#error The run ended before it had any timed kernels.\n";
  const Json& parts = artifacts.at("standalone");
  if (parts.contains("prelude")) return stored_standalone_source(result, artifacts);
  return std::format("{}\n{}{}", artifacts.at("harness").get<std::string>(), figures_comment(result),
                     parts.at("main").get<std::string>());
}

}  // namespace opclock
