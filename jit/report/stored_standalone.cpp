#include "jit/report/stored_standalone.hpp"

#include <format>
#include <ranges>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "jit/report/standalone_text.hpp"
#include "jit/source/headers.hpp"
#include "jit/source/source_text.hpp"
#include "jit/support/embedded.hpp"

namespace opclock {
namespace {

// Landmarks in the parts that opclock 0.1.0 stored.
constexpr std::string_view protocol_start = "#ifndef OPCLOCK_PROTOCOL_H\n";
constexpr std::string_view host_start = "\nnamespace opclock::host {\n";
constexpr std::string_view host_end = "\n// nvcc's host pass refuses";
constexpr std::string_view device_start = "#ifndef OPCLOCK_CUH\n";
constexpr std::string_view device_end = "#define OPCLOCK_KERNEL(";
constexpr std::string_view launch = "  kernel<<<blocks, threads>>>(buffer, arguments);\n";

/// Takes the place of `launch`, since a kernel that is loaded at run time has no function on the host.
constexpr std::string_view launch_by_handle =
    "  check(launch_loaded((const void*)kernel, blocks, threads, buffer, arguments));\n";

/// From `first` up to, but without, `last`.
std::string_view between(std::string_view text, std::string_view first, std::string_view last) {
  const std::size_t start = text.find(first);
  const std::size_t end = text.find(last, start);
  if (end == std::string_view::npos) throw std::runtime_error("a run's stand-alone parts are damaged");
  return text.substr(start, end - start);
}

/// The options of the stored nvcc command, and the macros that follow it, as NVRTC takes them.
std::string options_of(std::string_view top) {
  std::string options;
  for (const auto piece : std::views::split(between(top, "-arch=", " repeat.cu"), ' ')) {
    if (const std::string_view option(piece); option != "--expt-relaxed-constexpr") options += literal(option) + ',';
  }
  constexpr std::string_view define = "#define ";
  for (const auto piece : std::views::split(top, '\n')) {
    if (!std::string_view(piece).starts_with(define)) continue;
    std::string macro(std::string_view(piece).substr(define.size()));
    options += literal("-D" + macro.replace(macro.find(' '), 1, "=")) + ',';
  }
  return options;
}

/// opclock's stand-ins for the standard headers, without today's harness.
std::string standard_headers() {
  std::string headers;
  for (const auto& [name, text, is_harness] : built_in_headers()) {
    if (!is_harness) headers += std::format("\n    {{\"{}\",{}}},", name, literal(text));
  }
  return headers;
}

}  // namespace

std::string stored_standalone_source(const Json& result, const Json& artifacts) {
  const auto text = [](const Json& object, std::string_view name) { return object.at(name).get<std::string>(); };
  const Json& parts = artifacts.at("standalone");
  const std::string harness = text(artifacts, "harness");
  // The harness and main() are opclock's own text. The author's is in the source, and in the macros at the top.
  std::string host(between(harness, "", host_end));
  host.replace(between(host, "", launch).size(), launch.size(), launch_by_handle);
  const std::string device_harness =
      std::format("{}\n{}", between(harness, protocol_start, host_start), between(harness, device_start, device_end));
  return fill_template("templates/stored_standalone.cu",
                       {{"figures", figures_comment(result)},
                        {"source", literal(text(artifacts, "source") + text(parts, "kernels"))},
                        {"options", options_of(text(parts, "top"))},
                        {"harness", literal(device_harness)},
                        {"headers", standard_headers()},
                        {"host", host},
                        {"main", text(parts, "main")}})
      .text();
}

}  // namespace opclock
