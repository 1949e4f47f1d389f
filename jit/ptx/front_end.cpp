#include "jit/ptx/front_end.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <optional>
#include <ranges>

#include "jit/source/compiler_log.hpp"
#include "jit/source/diagnostics.hpp"
#include "jit/support/fallbacks.hpp"

namespace opclock {
namespace {

constexpr double mebibyte = 0x1p20;
/// A gibibyte of data, and room for some small tables beside it.
constexpr double max_data_bytes = (1024 + 16) * mebibyte;

double number_at(std::string_view text, std::size_t at) {
  double number = 0;
  if (at < text.size()) std::from_chars(text.begin() + at, text.end(), number);
  return number;
}

/// The size of the arrays in a state space, which are declared like `.global .align 4 .b8 table[4096];`.
double array_bytes(std::string_view ptx, std::string_view space) {
  double bytes = 0;
  for (const auto part : std::views::split(ptx, '\n')) {
    std::string_view line(part);
    line = line.substr(0, line.find_first_of("=/"));
    const std::size_t open = line.find('[');
    if (open == std::string_view::npos || line[line.find_first_not_of(" \t")] != '.' || !line.contains(space)) continue;
    const std::size_t type = line.rfind('.', open);
    bytes += number_at(line, line.find_first_of("123456789", type)) / 8 * number_at(line, open + 1);
  }
  return bytes;
}

/// ptxas cannot be left to judge these, since its sizes wrap around at 32 bits.
std::optional<Error> too_much_data(std::string_view ptx) {
  if (const double bytes = array_bytes(ptx, ".global "); bytes > max_data_bytes) {
    return Error{
        "too_much_data",
        std::format("the static __device__ data takes {:.0f} MiB of memory; the limit is 1 GiB", bytes / mebibyte)};
  }
  if (const double bytes = array_bytes(ptx, ".shared "); bytes > max_data_bytes) {
    return Error{"too_much_data", std::format("the __shared__ data takes {:.0f} MiB, far more than a block has. {}",
                                              bytes / mebibyte, dynamic_shared_advice)};
  }
  return std::nullopt;
}

/// The dialect in which code that failed may yet compile.
std::optional<Dialect> next_dialect(Dialect dialect, const Snippet& snippet, std::string_view log) {
  std::vector<LogEntry> errors = parse_log(log);
  std::erase_if(errors, [](const LogEntry& entry) { return !entry.is_error(); });
  const auto all = [&](auto test) { return !errors.empty() && std::ranges::all_of(errors, test); };
  // Only the same options find their headers parsed.
  if (dialect == Dialect::quick && all([](const LogEntry& error) { return error.place.file.ends_with("/words.cuh"); }))
    return Dialect::unsplit;
  const bool is_misspelt = !std::ranges::contains(snippet.options, "--minimal") && all([](const LogEntry& error) {
    const bool is_undefined = error.message.starts_with("identifier ") && error.place.in_source() &&
                              !error.quoted_line.contains("concept") && !error.quoted_line.contains("requires") &&
                              !error.message.contains("\"const") && !error.message.contains("char8_t");
    return is_undefined || error.message.contains("open source file");
  });
  return dialect == Dialect::plain || is_misspelt ? std::nullopt : std::optional(Dialect::plain);
}

}  // namespace

Error never_returns() {
  return {"never_returns", "the expression cannot be timed: it always traps, exits or loops for ever"};
}

std::expected<Program, Error> run_front_end(const Toolchain& tools, const Request& request) {
  Names assumed;
  for (Dialect dialect = Dialect::quick;;) {
    auto snippet = make_snippet(request, dialect, assumed);
    if (!snippet) return std::unexpected(snippet.error());
    std::string log;
    auto ptx = tools.compile(
        *snippet,
        fill_template("templates/evaluation_kernels.cu", {{"fed", std::format("{}", snippet->fed.has_value())},
                                                          {"carried", std::to_string(snippet->carried)}}),
        log);
    if (ptx) {
      if (auto error = missing_operand(request, *snippet)) return std::unexpected(std::move(*error));
      if (auto error = too_much_data(*ptx)) return std::unexpected(std::move(*error));
      auto module = parse_module(*ptx, static_cast<unsigned>(snippet->operands.size()));
      if (!module) return std::unexpected(never_returns());
      // A header or a PTX function may declare it.
      snippet->mentions_shared |= ptx->contains(".shared .align");
      if (dialect != Dialect::quick) count_fallback(FastPath::quick_dialect);
      return Program{std::move(*snippet), std::move(*ptx), std::move(log), std::move(*module)};
    }
    // Only the compiler can tell an operand from a name that a header declares. Such a pass ends before the optimiser.
    if (Names more = names_to_assume(*snippet, log); !more.empty() && !log.empty()) {
      assumed.merge(more);
    } else if (const auto next = next_dialect(dialect, *snippet, log); next && ptx.error().code == "compile_error") {
      dialect = *next;
    } else {
      return std::unexpected(ptx.error());
    }
  }
}

}  // namespace opclock
