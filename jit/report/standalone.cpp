#include "jit/report/standalone.hpp"

#include <format>
#include <functional>

#include "jit/engine.hpp"
#include "jit/report/standalone_text.hpp"
#include "jit/report/stored_standalone.hpp"
#include "jit/support/embedded.hpp"

namespace opclock {
namespace {

std::string joined(const auto& items, auto text_of) {
  std::string text;
  for (const auto& item : items) text += std::format("{}{}", text.empty() ? "" : ", ", text_of(item));
  return text;
}

std::string arguments_text(const protocol::Arguments& arguments) {
  return std::format("{{{}, {}, {}, {}, {}, {}, {}, 0, 0, {:#x}}}", arguments.trips, arguments.target_cycles,
                     arguments.samples, arguments.warm_cycles, arguments.setup_in_each_block, arguments.given_operand,
                     arguments.passes, arguments.script);
}

/// A `Timed` of standalone_host.cu.
std::string entry_for(const Evaluation& evaluation, const Candidate& candidate, const std::optional<Measured>& figure) {
  const bool fills = fills_gpu(evaluation, candidate);
  const protocol::Arguments usual = fills ? whole_gpu_arguments(evaluation) : usual_arguments(evaluation);
  const Script script = figure.value_or(Measured()).script.value_or(Script());
  return std::format("{{{}, {}, {}, {}, {}, {}, {{{}}}, {},{}}}", candidate.threads, candidate.loops.size(),
                     candidate.timed_copies(), fills, candidate.has_movable_arrays,
                     arguments_text(script.steps.empty() ? usual : script.arguments(usual)),
                     joined(script.weights, std::identity()), script.launches, literal(candidate.ptx));
}

}  // namespace

void add_standalone(result::Artifacts& artifacts, const Evaluation& evaluation, const Candidate* latency,
                    const std::vector<const Candidate*>& throughputs, const Figures& figures) {
  const auto text = [](auto value) { return std::format("{}", value); };
  const LatencyFormula formula = latency == nullptr ? LatencyFormula() : latency_formula(*latency);
  const GlobalData& data = evaluation.features().data;
  const auto array_text = [](const GlobalArray& array) {
    return std::format("{{{}, {}}}", array.bytes, array.is_initialised ? Json(array.name).dump() : "nullptr");
  };
  const SourceText main = fill_template(
      "templates/standalone_main.cu",
      {{"row_bytes", text(row_bytes(evaluation.module()))},
       {"cluster", text(evaluation.launch().cluster)},
       {"shared_bytes", text(dynamic_shared_bytes(evaluation))},
       {"arrays", data.is_movable ? joined(data.arrays, array_text) : ""},
       {"tensor_maps", joined(data.tensor_maps, [](const std::string& name) { return Json(name).dump(); })},
       {"whole_gpu", evaluation.reference.uses_global_memory ? arguments_text(whole_gpu_arguments(evaluation)) : "{}"},
       {"link_cycles", text(formula.offset)},
       {"latency", latency == nullptr ? "" : entry_for(evaluation, *latency, figures.latency)},
       {"throughput",
        joined(throughputs, [&](const Candidate* one) { return entry_for(evaluation, *one, figures.throughput); })},
       {"clock", literal(clock_kernel(evaluation.module().target))}});
  artifacts.harness =
      std::format("{}{}{}{}", embedded_file("templates/standalone_top.cu"), embedded_file("templates/protocol.h"),
                  embedded_file("templates/tensor_map_encoding.h"), embedded_file("templates/standalone_host.cu"));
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
