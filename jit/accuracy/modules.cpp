#include "jit/accuracy/modules.hpp"

#include <algorithm>
#include <format>
#include <future>

#include "jit/source/declaration.hpp"
#include "jit/source/diagnostics.hpp"
#include "jit/source/tokens.hpp"
#include "templates/accuracy_protocol.h"

namespace opclock {
namespace {

constexpr std::string_view reference_field = "accuracy.reference";

/// The request with every operand declared, so that the reference has the same ones in the same order. A constexpr
/// operand that is given a range becomes an ordinary one.
Request with_operands_declared(Request request, const Snippet& snippet, const AccuracyRequest& wanted) {
  std::vector<std::string> undeclared = snippet.operands;
  for (std::string& arg : request.args) {
    const auto declaration = parse_declaration(arg, "");
    if (!declaration) continue;
    std::erase(undeclared, declaration->name);
    if (!std::ranges::contains(wanted.over, declaration->name, &AccuracyRequest::Range::operand)) continue;
    const Tokens tokens = tokenize(arg, "").value_or(Tokens());
    const auto word = std::ranges::find(tokens, "constexpr", &Token::text);
    if (word != tokens.end()) arg.replace(word->offset, word->text.size(), word->text.size(), ' ');
  }
  request.args.insert(request.args.end(), undeclared.begin(), undeclared.end());
  return request;
}

Request as_reference(Request request, const AccuracyRequest& wanted) {
  request.expr = wanted.reference;
  request.feed.clear();
  std::erase_if(request.flags, [](const auto& flag) { return !flag.starts_with("-D") && !flag.starts_with("--std"); });
  return request;
}

/// The reference is compiled in the place of `expr`.
Error in_reference(Error error) {
  if (error.diagnostics.empty()) return {error.code, std::format("{}: {}", reference_field, error.message)};
  for (Diagnostic& diagnostic : error.diagnostics) {
    if (diagnostic.field == "expr") diagnostic.field = reference_field;
  }
  return compile_error(std::move(error.diagnostics));
}

std::optional<Error> unknown_name(const Snippet& expression, const Snippet& reference, const AccuracyRequest& wanted) {
  for (const std::string& name : reference.operands) {
    if (std::ranges::contains(expression.operands, name)) continue;
    const Tokens tokens = tokenize(wanted.reference, "").value_or(Tokens());
    const auto use = std::ranges::find(tokens, name, &Token::text);
    return compile_error({diagnostic_at(
        wanted.reference, use == tokens.end() ? 0 : use->offset, std::string(reference_field),
        std::format("{} is not an operand of the expression. Declare it in args if only the reference needs it",
                    name))});
  }
  for (const AccuracyRequest::Range& range : wanted.over) {
    if (std::ranges::contains(expression.operands, range.operand)) continue;
    return compile_error(
        {{"accuracy.over", 1, 1, std::format("{} is not an operand of the expression", range.operand)}});
  }
  return std::nullopt;
}

std::expected<std::string, Error> compile_side(const Toolchain& tools, const Snippet& snippet, std::string_view side) {
  const std::string bounds = snippet.register_limit
                                 ? std::format("__maxnreg__({})", register_budget(snippet, accuracy::block_threads))
                                 : std::format("__launch_bounds__({}, 1)", accuracy::block_threads);
  std::string log;
  return tools
      .compile(snippet, fill_template("templates/accuracy_kernel.cu", {{"bounds", bounds}, {"side", side}}), log)
      .and_then([&](const std::string& ptx) { return tools.assemble(snippet, ptx); });
}

/// Both modules take one dialect, so that they split operands and results alike.
std::expected<AccuracyModules, Error> compile_modules(const Toolchain& tools, const Request& own, const Request& other,
                                                      const AccuracyRequest& wanted, Dialect dialect) {
  const auto expression = make_snippet(own, dialect);
  if (!expression) return std::unexpected(expression.error());
  const auto reference = make_snippet(other, dialect);
  if (!reference) return std::unexpected(in_reference(reference.error()));
  if (auto error = unknown_name(*expression, *reference, wanted)) return std::unexpected(std::move(*error));

  auto compiling = std::async(std::launch::async, [&] { return compile_side(tools, *expression, "expression"); });
  auto second = compile_side(tools, *reference, "reference");
  auto first = compiling.get();
  if (!first) return std::unexpected(first.error());
  if (!second) return std::unexpected(in_reference(second.error()));
  AccuracyModules modules{std::move(*first), std::move(*second)};
  for (const std::string& name : expression->operands) modules.operands.push_back({name});
  return modules;
}

bool returns_nothing(const Evaluation& evaluation) {
  return evaluation.module().outputs_of(protocol::result_index).empty();
}

Error nothing_to_compare(std::string_view side) {
  return {"not_comparable", std::format("accuracy cannot be checked: the {} returns nothing, and operands that it "
                                        "writes are not compared. Return the value, as in "
                                        "`sincosf(x, &s, &c); return s;`",
                                        side)};
}

/// Adds what the SASS of one evaluation shows.
void add_hazards(AccuracyModules& modules, const Evaluation& evaluation) {
  const ValueDependence& dependence = evaluation.dependence;
  for (CheckedOperand& operand : modules.operands) {
    const auto& names = evaluation.snippet().operands;
    const auto slot = std::ranges::find(names, operand.name);
    if (slot == names.end()) continue;
    operand.is_delicate |=
        ((dependence.unsafe | dependence.unsafe_unless_floating) >> (slot - names.begin()) & 1U) != 0;
  }
  modules.has_setup_for_each_block |= evaluation.snippet().has_setup && evaluation.snippet().mentions_shared;
  modules.writes |= writes_global_memory(evaluation.reference.loop, false);
}

}  // namespace

std::expected<AccuracyModules, Error> build_accuracy_modules(const Toolchain& tools, const Request& request,
                                                             const Evaluation& evaluation) {
  if (returns_nothing(evaluation)) return std::unexpected(nothing_to_compare("expression"));
  const AccuracyRequest wanted = request.accuracy.value_or(AccuracyRequest());
  const Request own = with_operands_declared(request, evaluation.snippet(), wanted);
  const Request other = as_reference(own, wanted);
  auto reading = std::async(std::launch::async, [&] { return build_evaluation(tools, other); });
  auto modules = compile_modules(tools, own, other, wanted, Dialect::quick);
  const auto reference = reading.get();
  if (!reference) return std::unexpected(in_reference(reference.error()));
  if (returns_nothing(*reference)) return std::unexpected(nothing_to_compare("reference"));
  if (!modules && modules.error().code == "compile_error")
    modules = compile_modules(tools, own, other, wanted, Dialect::plain);
  if (!modules) return modules;
  add_hazards(*modules, evaluation);
  add_hazards(*modules, *reference);
  return modules;
}

}  // namespace opclock
