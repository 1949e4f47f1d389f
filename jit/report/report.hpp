#pragma once

#include <chrono>
#include <span>
#include <string_view>
#include <vector>

#include "jit/engine.hpp"
#include "jit/measure/explain.hpp"
#include "jit/measure/value_cases.hpp"
#include "jit/report/notes.hpp"

namespace opclock {

/// Gathers what the stages of a run find into the members that docs/api.md lists. Those never set stay null.
class Report {
 public:
  Report(const std::string& arch, Json toolchain);

  [[nodiscard]] const Json& result() const { return result_; }
  void set(std::string_view member, Json value) { result_[member] = std::move(value); }
  void note(const Note& note);
  /// Puts the time since the last lap down to a stage.
  void lap(std::string_view stage);

  void add_subject(const Subject& subject);
  void add_kernels(const Subject& subject, const std::vector<Built>& latencies, const std::vector<Built>& throughputs);
  void add_gpu(const GpuInfo& gpu);
  void add_value(const Subject& subject, std::span<const protocol::Leaf> leaves);
  void add_figures(const Subject& subject, const Figures& figures, std::optional<double> clock_mhz);
  void add_value_cases(const Subject& subject, const std::vector<ValueCase>& cases);
  void add_operand_latency(const Subject& subject, const std::vector<OperandLatency>& latencies);
  void add_parallelism(const std::vector<ParallelismPoint>& points);

  Outcome finish(std::string status);
  Outcome fail(const Error& error);

 private:
  using Clock = std::chrono::steady_clock;
  [[nodiscard]] Json cycles_and_ns(Json object, double cycles) const;

  Json result_;
  Json artifacts_;
  bool expects_latency_ = false;
  bool expects_throughput_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point lap_start_ = start_;
};

}  // namespace opclock
