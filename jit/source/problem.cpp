#include "jit/source/problem.hpp"

#include <algorithm>
#include <format>

#include "jit/source/declaration.hpp"
#include "jit/source/diagnostics.hpp"
#include "jit/source/headers.hpp"
#include "jit/source/names.hpp"
#include "templates/protocol.h"

namespace opclock {
namespace {

/// The request's code, split into tokens and declarations.
struct Parsed {
  Tokens expr;
  Tokens prelude;
  Tokens setup;
  std::vector<Declaration> declarations;
  PreludeNames prelude_names;
  Names used;
  /// Macros from flags, the sweep and the fields.
  Names macros;
};

std::vector<std::pair<std::string, std::string>> request_macros(const Request& request) {
  std::vector<std::pair<std::string, std::string>> macros;
  for (const std::string& flag : request.flags) {
    if (!flag.starts_with("-D")) continue;
    const std::size_t equals = flag.find('=');
    macros.emplace_back(flag.substr(2, equals - 2), equals == std::string::npos ? "1" : flag.substr(equals + 1));
  }
  for (const SweepAxis& axis : request.sweep) {
    std::erase_if(macros, [&](const auto& macro) { return macro.first == axis.name; });
    macros.emplace_back(axis.name, axis.values.at(0));
  }
  return macros;
}

std::expected<Parsed, Diagnostic> parse_fields(const Request& request) {
  Parsed parsed;
  std::optional<Diagnostic> problem;
  const auto split = [&](std::string_view text, const std::string& field) {
    auto tokens = tokenize(text, field);
    if (!tokens && !problem) problem = tokens.error();
    for (const Token& token : tokens.value_or(Tokens())) {
      if (token.kind == TokenKind::identifier) parsed.used.emplace(token.text);
      if (token.kind != TokenKind::directive) continue;
      for (const Token& word : tokenize(token.text.substr(1), field).value_or(Tokens())) parsed.used.emplace(word.text);
    }
    parsed.macros.merge(macro_names(tokens.value_or(Tokens())));
    return tokens.value_or(Tokens());
  };
  parsed.expr = split(request.expr, "expr");
  parsed.prelude = split(request.prelude, "prelude");
  parsed.setup = split(request.setup, "setup");
  split(request.type, "type");
  for (const auto& [name, value] : request_macros(request)) {
    split(value, "flags");
    parsed.macros.insert(name);
  }
  for (std::size_t at = 0; at < request.args.size(); ++at) {
    const std::string field = std::format("args[{}]", at);
    if (split(request.args[at], field).empty()) continue;
    auto declaration = parse_declaration(request.args[at], field);
    if (!declaration) return std::unexpected(declaration.error());
    parsed.declarations.push_back(std::move(*declaration));
  }
  if (problem) return std::unexpected(*problem);
  while (!parsed.expr.empty() && parsed.expr.back().is(";")) parsed.expr.pop_back();
  if (parsed.expr.empty()) return std::unexpected(Diagnostic{"expr", 1, 1, "there is no code here"});
  parsed.prelude_names = prelude_names(parsed.prelude);
  return parsed;
}

void declare_letters(Parsed& parsed) {
  for (const std::string& letter : undeclared_letters(parsed.expr)) {
    if (!parsed.macros.contains(letter) && !parsed.prelude_names.declared.contains(letter) &&
        !std::ranges::contains(parsed.declarations, letter, &Declaration::name)) {
      parsed.declarations.push_back({.field = "type", .text = letter, .name = letter, .has_type = false});
    }
  }
}

/// A directive up to the end of the header's name, if it includes one and at most a comment follows. Otherwise empty.
std::string_view include_directive(std::string_view text) {
  const auto after_blanks = [&](std::size_t at) { return std::min(text.find_first_not_of(" \t", at), text.size()); };
  constexpr std::string_view word = "include";
  if (!text.starts_with('#') || text.contains('\n') || !text.substr(after_blanks(1)).starts_with(word)) return "";
  const std::size_t open = after_blanks(after_blanks(1) + word.size());
  if (open == text.size() || (text[open] != '<' && text[open] != '"')) return "";
  const std::size_t close = text.find(text[open] == '<' ? '>' : '"', open + 1);
  if (close == std::string_view::npos) return "";
  const std::string_view rest = text.substr(after_blanks(close + 1));
  return rest.empty() || rest.starts_with("//") || rest.starts_with("/*") ? text.substr(0, close + 1) : "";
}

/// The needed headers, then the includes that open the prelude, which are blanked there. Includes at the very top of
/// the source are parsed once for all compiles.
SourceText includes(const Parsed& parsed, std::string& prelude) {
  Names declared = parsed.prelude_names.declared;
  declared.insert(parsed.macros.begin(), parsed.macros.end());
  for (const Declaration& declaration : parsed.declarations) declared.insert(declaration.name);
  SourceText text;
  for (const std::string& header : headers_needed(parsed.used, declared))
    text.add(std::format("#include <{}>\n", header));
  for (const Token& token : parsed.prelude) {
    if (token.text.starts_with("#pragma once")) continue;
    const std::string_view directive = include_directive(token.text);
    if (directive.empty()) break;
    text.add_field("prelude", std::format("#include {}", directive.substr(directive.find_first_of("<\""))),
                   diagnostic_at(prelude, token.offset, "", "").line);
    prelude.replace(token.offset, directive.size(), directive.size(), ' ');
  }
  return text;
}

SourceText declare(const Request& request, const Parsed& parsed, const Declaration& declaration, bool split) {
  SourceText text;
  if (!declaration.has_type) text.add_field("type", request.type);
  if (declaration.field == "type") {
    text.add(declaration.text);
  } else {
    text.add_field(declaration.field, declaration.text);
  }
  if (declaration.has_initialiser || declaration.is_constexpr) return text.add(";\n");
  const auto position =
      std::ranges::count_if(parsed.declarations, [&](const auto& other) { return other.name < declaration.name; });
  if (declaration.is_array)
    return text.add(std::format(" = {{}}; opclock_fill<{}>({}, {});\n", split, declaration.name, position));
  return text.add(std::format(" = opclock_ordinary<{}, decltype({})>({});\n", split, declaration.name, position));
}

SourceText body(const Request& request, const Parsed& parsed, const SourceText& constants) {
  SourceText text = constants;
  if (is_statements(parsed.expr)) return text.add("{\n").add_field("expr", request.expr).add(";}");
  const Token& last = parsed.expr.back();
  return text.add("return (\n").add_field("expr", request.expr.substr(0, last.offset + last.text.size())).add(");");
}

std::string each_operand(const Problem& problem, std::format_string<const std::size_t&, const std::string&> format) {
  std::string list;
  for (std::size_t at = 0; at < problem.operands.size(); ++at) {
    list += (at == 0 ? "" : ", ") + std::format(format, std::as_const(at), problem.operands[at]);
  }
  return list;
}

/// Macros with reserved names configure the toolkit's headers, so they go to the compiler. The rest are defined after
/// the headers, which they could otherwise break.
bool configures_headers(std::string_view name) {
  return name.starts_with('_') || name.starts_with("CUDA_") || name == "NDEBUG";
}

void choose_options(const Request& request, Dialect dialect, Problem& problem) {
  problem.options = default_options();
  if (dialect == Dialect::plain) {
    std::erase(problem.options, "--minimal");
    std::ranges::replace(problem.options, std::string("--std=c++17"), std::string("--std=c++20"));
  }
  for (const std::string& flag : request.flags) {
    if (flag.starts_with("--maxrregcount=")) {
      problem.register_limit = std::stoul(flag.substr(flag.find('=') + 1));
    } else if (!flag.starts_with("-D")) {
      // NVRTC refuses an option that is given twice; the last one holds.
      const std::string name = flag.substr(0, flag.find('='));
      std::erase_if(problem.options, [&](const std::string& option) { return option.starts_with(name); });
      problem.options.push_back(flag);
    }
  }
  for (const auto& [name, value] : request_macros(request)) {
    if (configures_headers(name)) problem.options.push_back(std::format("-D{}={}", name, value));
  }
}

SourceText problem_source(const Request& request, const Parsed& parsed, const Problem& problem, bool split) {
  SourceText declarations;
  SourceText constants;
  for (const std::string_view name : {"lane", "uniform", "random_bits"}) {
    if (parsed.prelude_names.declared.contains(name) && !parsed.macros.contains(name))
      declarations.add(std::format("using ::{};\n", name));
  }
  SourceText setup = declarations;
  for (const Declaration& declaration : parsed.declarations) {
    const SourceText text = declare(request, parsed, declaration, split);
    declarations.add(text);
    if (declaration.is_constexpr) constants.add(text);
  }
  if (problem.has_setup) setup.add(constants).add("{\n").add_field("setup", request.setup).add(";}");

  std::string defines;
  std::string undefines;
  std::string escapes;
  for (const auto& [name, value] : request_macros(request)) {
    if (!configures_headers(name)) defines += std::format("#define {} {}\n", name, value);
  }
  for (const std::string& name : parsed.macros) undefines += std::format("#undef {}\n", name);
  for (const std::string& name : parsed.prelude_names.shared_variables)
    escapes += std::format("opclock::escape(&::{}); ", name);
  std::string prelude = request.prelude;
  const SourceText included = includes(parsed, prelude);
  return fill_template(
      "templates/problem.cu",
      {{"includes", included},
       {"defines", defines},
       {"prelude", SourceText().add_field("prelude", prelude)},
       {"setup", setup},
       {"declarations", declarations},
       {"operands", each_operand(problem, "opclock_operand<{0}, decltype({1})>({1})")},
       {"result",
        problem.fed ? std::format("opclock_plain<opclock_parameter<opclock_operand_list, {}>>", *problem.fed) : "auto"},
       {"parameters", each_operand(problem, "opclock_parameter<opclock_operand_list, {}> {}")},
       {"body", body(request, parsed, constants)},
       {"undefines", undefines},
       {"split", std::format("{}", split)},
       {"fed", problem.fed ? std::to_string(*problem.fed) : "-1"},
       {"escapes", escapes},
       {"arguments", each_operand(problem, "opclock::get<{0}>(list)")}});
}

}  // namespace

std::expected<Problem, Error> make_problem(const Request& request, Dialect dialect) {
  auto parsed = parse_fields(request);
  if (!parsed) return std::unexpected(compile_error({parsed.error()}));
  declare_letters(*parsed);

  Problem problem{.mentions_shared = parsed->used.contains("__shared__"), .has_setup = !parsed->setup.empty()};
  for (const Declaration& declaration : parsed->declarations) {
    if (declaration.is_constexpr) continue;
    if (declaration.name == request.feed) problem.fed = problem.operands.size();
    problem.operands.push_back(declaration.name);
  }
  if (problem.operands.size() > protocol::max_operands) {
    return std::unexpected(
        compile_error({{"expr", 1, 1,
                        std::format("there are {} operands; the limit is {}. Group some in a struct or an array",
                                    problem.operands.size(), protocol::max_operands)}}));
  }
  if (!request.feed.empty() && !problem.fed) {
    return std::unexpected(
        compile_error({{"feed", 1, 1, std::format("{} is not an operand that can change", request.feed)}}));
  }
  choose_options(request, dialect, problem);
  problem.source = problem_source(request, *parsed, problem, dialect == Dialect::quick);
  return problem;
}

std::vector<std::string> default_options() {
  return {"-default-device", "--device-int128", "--minimal", "--std=c++17"};
}

std::string launch_bounds(const Problem& problem, unsigned threads) {
  constexpr unsigned registers_in_sm = 65536;
  if (problem.register_limit)
    return std::format("__maxnreg__({})", std::min(*problem.register_limit, registers_in_sm / threads));
  return std::format("__launch_bounds__({}, 1)", threads);
}

CompileJob compile_job(const Problem& problem, const SourceText& kernels, const std::string& arch) {
  return {problem.source.text() + kernels.text(), problem.options, arch};
}

}  // namespace opclock
