#include "jit/source/snippet.hpp"

#include <algorithm>
#include <format>
#include <memory>
#include <ranges>

#include "jit/source/declaration.hpp"
#include "jit/source/diagnostics.hpp"
#include "jit/source/head.hpp"
#include "jit/source/headers.hpp"
#include "jit/source/names.hpp"
#include "templates/protocol.h"

namespace opclock {
namespace {

/// The request's code, split into tokens and declarations.
struct Parsed {
  /// The prelude's C++, which `prelude` has views of.
  std::unique_ptr<const std::string> prelude_text;
  PartedPrelude parted;
  std::vector<PtxInput> ptx;
  Tokens expr;
  Tokens prelude;
  Tokens setup;
  std::vector<Declaration> declarations;
  PreludeNames prelude_names;
  Names used;
  /// Macros from flags, the sweep and the fields.
  Names macros;
  Names undeclared;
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
    if (!std::ranges::contains(launch_fields, axis.name)) macros.emplace_back(axis.name, axis.values.at(0));
  }
  return macros;
}

/// Takes the prelude's PTX out of it.
std::vector<PtxInput> ptx_inputs(const Request& request, std::string& prelude) {
  std::vector<PtxInput> inputs{take_ptx(prelude)};
  for (const auto& [path, text] : request.files) {
    if (path.ends_with(".ptx")) inputs.emplace_back(path, text, ptx_items(*text));
  }
  std::erase_if(inputs, [](const PtxInput& input) { return input.items.empty(); });
  return inputs;
}

/// What to say if `expr` is a whole function.
std::optional<Diagnostic> pasted_function(const Request& request, const Tokens& expr) {
  const auto at = [&](const Token& token, std::string message) {
    return diagnostic_at(request.expr, token.offset, "expr", std::move(message));
  };
  if (const auto word = std::ranges::find(expr, "__global__", &Token::text); word != expr.end()) {
    return at(
        *word,
        "this is a whole __global__ function, but opclock times the code inside a kernel, and launches it itself. "
        "Keep only the statements to time, such as `x * a + y`, and declare their variables in args; or make it "
        "a __device__ function in the prelude, and call that here");
  }
  if (is_any(expr[0], {"__device__", "__host__", "__forceinline__", "template", "inline"}))
    return at(expr[0], "this defines a function. Move it to the prelude, and call it here");
  if (expr[0].is(".")) return at(expr[0], "this looks like PTX. Move the .func to the prelude, and call it here");
  return std::nullopt;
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
  std::string prelude = request.prelude;
  parsed.ptx = ptx_inputs(request, prelude);
  parsed.prelude_text = std::make_unique<const std::string>(std::move(prelude));
  parsed.prelude = split(*parsed.prelude_text, "prelude");
  parsed.setup = split(request.setup, "setup");
  split(request.type, "type");
  for (const auto& [name, value] : request_macros(request)) {
    // What a macro's value names is an operand if the macro itself stands for a value.
    const Tokens words = split(value, "flags");
    if (undeclared_names(parsed.expr).contains(name)) parsed.undeclared.merge(undeclared_names(words));
    parsed.macros.insert(name);
  }
  for (const SweepAxis& axis : request.sweep) parsed.macros.insert(axis.name);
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
  if (auto pasted = pasted_function(request, parsed.expr)) return std::unexpected(std::move(*pasted));
  parsed.parted = part_prelude(without_shared_constructors(*parsed.prelude_text));
  parsed.prelude_names = prelude_names(parsed.prelude);
  parsed.undeclared.merge(undeclared_names(parsed.expr));
  return parsed;
}

/// Declares the single letters and the `assumed` names, and returns the other names that may need it.
Names declare_missing(Parsed& parsed, const Names& assumed) {
  Names others;
  for (const std::string& name : parsed.undeclared) {
    if (parsed.macros.contains(name) || parsed.prelude_names.declared.contains(name) ||
        std::ranges::contains(parsed.declarations, name, &Declaration::name))
      continue;
    // A header may well have a constant `N` or a type `T`.
    const bool is_letter = name.size() == 1 && !(parsed.parted.has_libraries && name[0] >= 'A' && name[0] <= 'Z');
    if (is_letter || assumed.contains(name)) {
      parsed.declarations.push_back({.field = "type", .text = name, .name = name, .has_type = false});
    } else if (name != "lane" && !name.starts_with("__") && !name.starts_with("opclock")) {
      others.insert(name);
    }
  }
  return others;
}

/// The `#include` lines for names that the code uses.
std::string needed_includes(const Parsed& parsed) {
  Names declared = parsed.prelude_names.declared;
  declared.insert(parsed.macros.begin(), parsed.macros.end());
  for (const Declaration& declaration : parsed.declarations) declared.insert(declaration.name);
  std::string lines;
  for (const std::string& header : headers_needed(parsed.used, declared)) lines += include_line(header);
  return lines;
}

/// Declares the PTX functions that the code names, unless the prelude or a header does.
SourceText ptx_prototypes(const Request& request, const Parsed& parsed) {
  Names done = parsed.prelude_names.declared;
  const auto in_header = [&](std::string_view name) {
    return std::ranges::any_of(request.files, [&](const auto& file) {
      const std::string& text = *file.second;
      return !file.first.ends_with(".ptx") && text.contains("extern \"C\"") &&
             find_word(text, name) != std::string::npos;
    });
  };
  // A declaration may stand in the braces of `extern "C"`.
  for (const auto& [type, name] : parsed.prelude | std::views::pairwise) {
    if (is_type_keyword(type.text)) done.emplace(name.text);
  }
  SourceText text;
  for (const PtxInput& input : parsed.ptx) {
    for (const PtxItem& item : input.items) {
      if (item.kind == PtxItem::Kind::function && item.has_body && parsed.used.contains(item.name) &&
          done.emplace(item.name).second && !in_header(item.name))
        text.add_field(input.field, prototype_of(item), input.line_at(item.begin));
    }
  }
  return text.text().empty() ? text : SourceText(include_line("ptx_types.cuh")).add(text);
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

std::string each_operand(const Snippet& snippet, std::format_string<const std::size_t&, const std::string&> format) {
  std::string list;
  for (std::size_t at = 0; at < snippet.operands.size(); ++at)
    list += std::format(format, std::as_const(at), snippet.operands[at]);
  return list;
}

SourceText body(const Request& request, const Parsed& parsed, const Snippet& snippet, const SourceText& constants) {
  SourceText text = each_operand(snippet,
                                 "const auto opclock_{0} = opclock_write_back<{0}>(opclock_list, "
                                 "&reinterpret_cast<const volatile char&>({1}));\n");
  text.add(constants);
  if (!snippet.declared.empty()) {
    return text.add("{\n")
        .add_field("expr", request.expr)
        .add(std::format("; return opclock_declared({});}}", snippet.declared));
  }
  if (is_statements(parsed.expr)) return text.add("{\n").add_field("expr", request.expr).add(";}");
  const Token& last = parsed.expr.back();
  return text.add("return (\n").add_field("expr", request.expr.substr(0, last.offset + last.text.size())).add(");");
}

/// Macros with reserved names may configure the compiler's built-in header, so they are options.
bool configures_headers(std::string_view name) {
  return name.starts_with('_') || name.starts_with("CUDA_") || name == "NDEBUG";
}

void choose_options(const Request& request, const Parsed& parsed, Dialect dialect, Snippet& snippet) {
  snippet.options = {"-default-device", "--device-int128", "--minimal", "--std=c++17", "-lineinfo"};
  if (dialect == Dialect::plain || parsed.parted.has_libraries) std::erase(snippet.options, "--minimal");
  if (dialect == Dialect::plain)
    std::ranges::replace(snippet.options, std::string("--std=c++17"), std::string("--std=c++20"));
  for (const std::string& flag : request.flags) {
    if (flag.starts_with("--maxrregcount=")) {
      snippet.register_limit = std::stoul(flag.substr(flag.find('=') + 1));
    } else if (!flag.starts_with("-D")) {
      // NVRTC refuses an option that is given twice; the last one holds.
      const std::string name = flag.substr(0, flag.find('='));
      std::erase_if(snippet.options, [&](const std::string& option) { return option.starts_with(name); });
      snippet.options.push_back(flag);
    }
  }
  for (const auto& [name, value] : request_macros(request)) {
    if (configures_headers(name)) {
      snippet.options.push_back(std::format("-D{}={}", name, value));
    } else if (parsed.parted.has_libraries || !parsed.parted.only_includes) {
      snippet.macros[name] = value;
    }
  }
}

/// The top of the source, up to the end of the head, and the lines that follow it.
std::pair<SourceText, SourceText> head_and_includes(const Request& request, const Parsed& parsed) {
  SourceText head = include_line("opclock.cuh");
  SourceText rest;
  // What this one expression needs comes after the libraries, or they would be parsed anew for it.
  (parsed.parted.has_libraries && parsed.parted.only_includes ? rest : head).add(needed_includes(parsed));
  // As macros, these would break a variable or a parameter of the same name.
  for (const SweepAxis& axis : request.sweep) {
    if (!std::ranges::contains(launch_fields, axis.name) || parsed.prelude_names.declared.contains(axis.name)) continue;
    (find_word(parsed.parted.head.text(), axis.name) == std::string::npos ? rest : head)
        .add(std::format("constexpr int {} = {};\n", axis.name, *launch_size(request, axis.name)));
  }
  return {head.add(parsed.parted.head), rest.add(ptx_prototypes(request, parsed))};
}

void write_source(const Request& request, const Parsed& parsed, Snippet& snippet, bool split) {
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
  if (snippet.has_setup) setup.add(constants).add("{\n").add_field("setup", request.setup).add(";}");

  std::string defines;
  std::string undefines;
  std::string escapes;
  for (const auto& [name, value] : request_macros(request)) {
    if (!configures_headers(name)) defines += std::format("#undef {0}\n#define {0} {1}\n", name, value);
  }
  for (const std::string& name : parsed.macros) undefines += std::format("#undef {}\n", name);
  for (const std::string& name : parsed.prelude_names.shared_variables)
    escapes += std::format("opclock::escape(&::{}); ", name);
  const std::string operands = each_operand(snippet, ", opclock_operand<{0}, decltype({1})>({1})");
  const auto [head, included] = head_and_includes(request, parsed);
  snippet.head_bytes = head.text().size();
  snippet.source = head;
  snippet.source.add(fill_template(
      "templates/snippet.cu",
      {{"includes", included},
       {"defines", defines},
       {"prelude", SourceText().add_field("prelude", parsed.parted.rest)},
       {"setup", setup},
       {"declarations", declarations},
       {"operands", operands.substr(std::min<std::size_t>(2, operands.size()))},
       {"result",
        snippet.fed ? std::format("opclock_plain<opclock_parameter<opclock_operand_list, {}>>", *snippet.fed) : "auto"},
       {"parameters", each_operand(snippet, ", opclock_parameter<opclock_operand_list, {}> {}")},
       {"body", body(request, parsed, snippet, constants)},
       {"undefines", undefines},
       {"split", std::format("{}", split)},
       {"escapes", escapes},
       {"arguments", each_operand(snippet, ", opclock::get<{0}>(list)")}}));
}

}  // namespace

std::expected<Snippet, Error> make_snippet(const Request& request, Dialect dialect, const Names& assumed) {
  auto parsed = parse_fields(request);
  if (!parsed) return std::unexpected(compile_error({parsed.error()}));

  Snippet snippet{.files = request.files,
                  .ptx = parsed->ptx,
                  .unknown_names = declare_missing(*parsed, assumed),
                  .declared = last_declared_names(parsed->expr) | std::views::join_with(std::string_view(", ")) |
                              std::ranges::to<std::string>(),
                  .mentions_shared = parsed->used.contains("__shared__"),
                  .has_setup = !parsed->setup.empty()};
  for (const Declaration& declaration : parsed->declarations) {
    if (declaration.is_constexpr) continue;
    if (declaration.name == request.feed) snippet.fed = snippet.operands.size();
    if (std::ranges::contains(request.carry, declaration.name) && snippet.operands.size() < protocol::max_operands)
      snippet.carried |= std::uint64_t{1} << snippet.operands.size();
    snippet.operands.push_back(declaration.name);
    if (declaration.field == "type") snippet.assumed.insert(declaration.name);
  }
  if (snippet.operands.size() > protocol::max_operands) {
    return std::unexpected(
        compile_error({{"expr", 1, 1,
                        std::format("there are {} operands; the limit is {}. Group some in a struct or an array",
                                    snippet.operands.size(), protocol::max_operands)}}));
  }
  if (auto error = missing_operand(request, snippet, snippet.unknown_names)) return std::unexpected(std::move(*error));
  choose_options(request, *parsed, dialect, snippet);
  write_source(request, *parsed, snippet, dialect == Dialect::quick);
  return snippet;
}

std::optional<Error> missing_operand(const Request& request, const Snippet& snippet, const Names& pending) {
  std::vector<std::string> names = request.carry;
  if (!request.feed.empty()) names.push_back(request.feed);
  for (const std::string& name : names) {
    if (std::ranges::contains(snippet.operands, name) || pending.contains(name)) continue;
    return compile_error(
        {{name == request.feed ? "feed" : "carry", 1, 1, std::format("{} is not an operand that can change", name)}});
  }
  return std::nullopt;
}

Names names_to_assume(const Snippet& snippet, std::string_view log) {
  // The math library has functions of these names, which people use for numbers too.
  static constexpr std::array<std::string_view, 9> taken{"j0", "j1", "jn", "y0", "y1", "yn", "min", "max", "norm"};
  Names names;
  for (const std::string& name : snippet.unknown_names) {
    if (std::ranges::contains(taken, name) || log.contains(std::format("identifier \"{}\" is undefined", name)))
      names.insert(name);
  }
  return names;
}

unsigned register_budget(const Snippet& snippet, unsigned threads) {
  constexpr unsigned registers_in_sm = 65536;
  constexpr unsigned registers_in_thread = 255;
  return std::min(snippet.register_limit.value_or(registers_in_thread), registers_in_sm / threads);
}

}  // namespace opclock
