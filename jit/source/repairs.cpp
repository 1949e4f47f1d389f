#include "jit/source/repairs.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <ranges>
#include <set>

#include "jit/source/compiler_log.hpp"
#include "jit/source/header_paths.hpp"
#include "jit/source/headers.hpp"

namespace opclock {
namespace {

using Item = Outline::Item;
using Kind = Repair::Kind;

constexpr std::string_view marker = "opclock_host_code";

/// The directives of some text, each on its own line as before.
std::string only_directives(std::string_view text) {
  std::string kept(text);
  blank_out(kept, 0, kept.size());
  for (const Token& token : tokenize_header(text)) {
    if (token.kind == TokenKind::directive) kept.replace(token.offset, token.text.size(), token.text);
  }
  return kept;
}

bool leaves_out_name(const Repair& repair) { return repair.kind != Kind::include && repair.kind != Kind::body; }

/// One header, and what may go from it.
class Header {
 public:
  Header(std::string path, std::string_view text, const MacroTable& macros)
      : path_(std::move(path)), text_(text), macros_(macros), outline_(outline_of(text, macros)) {
    for (std::size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos;) line_starts_.push_back(++at);
  }

  /// The token at a place. Without a column, the line's first that is in a function's body, or else its first.
  [[nodiscard]] std::optional<std::size_t> token_at(int line, std::optional<int> column) const {
    if (line < 1 || std::cmp_greater(line, line_starts_.size())) return std::nullopt;
    const std::size_t line_end = std::cmp_less(line, line_starts_.size()) ? line_starts_[line] : text_.size();
    const auto index_of = [&](std::size_t offset) -> std::size_t {
      return std::ranges::lower_bound(outline_.tokens, offset, {}, &Token::offset) - outline_.tokens.begin();
    };
    const std::size_t first = index_of(line_starts_[line - 1] + column.value_or(1) - 1);
    const std::size_t end = index_of(line_end);
    for (std::size_t at = first; !column && at < end; ++at) {
      const Item* item = item_at(at);
      if (item != nullptr && item->kind == Item::Kind::function && item->body != 0 && at > item->body) return at;
    }
    return first < end ? std::optional(first) : std::nullopt;
  }

  [[nodiscard]] const Item* item_at(std::size_t token) const {
    for (const Item& item : outline_.items | std::views::reverse) {
      if (item.first <= token && token <= item.last) return &item;
    }
    return nullptr;
  }

  [[nodiscard]] bool needs_cpp20(const Item& item) const {
    const std::size_t end = item.body == 0 ? item.last : item.body;
    return spells(item.first, end, {"concept", "requires", "consteval", "constinit"}) ||
           spells(item.parameters, item.parameters_end, {"auto"});
  }

  /// The repair for an error at a token of an item. `lacks_host` says that it is for want of the host's libraries.
  [[nodiscard]] std::optional<Repair> repair(const Item& item, std::size_t token, const LogEntry& error,
                                             bool lacks_host) const {
    const bool is_syntax = error.message.starts_with("expected ");
    if (item.kind == Item::Kind::function) return repair_function(item, token, is_syntax, lacks_host);
    // Without a specialisation that it should have found, code would compile, and be other code.
    const bool is_special = item.after_template != item.first && names_arguments(item);
    if (is_syntax || (is_special && (token < item.after_template || !lacks_host))) return std::nullopt;
    if (item.kind == Item::Kind::type) {
      return token >= (item.colon == 0 ? item.body : item.colon) ? without_members(item) : whole(item);
    }
    const bool is_for_device = has(item, "__device__") || has(item, "__constant__") || has(item, "__shared__");
    if ((is_for_device || head_spells(item, {"constexpr", "enum"})) && !lacks_host) return std::nullopt;
    if (is_special && spells(item.after_template, token, {"="})) return std::nullopt;
    const bool takes_room = item.parent && !head_spells(item, {"static", "using", "typedef", "friend", "enum"});
    return takes_room ? without_members(outline_.items[*item.parent]) : whole(item);
  }

  /// Takes the body of every function that nvcc would compile for the host alone.
  void add_host_bodies(Repairs& repairs) const {
    for (const Item& item : outline_.items) {
      if (item.kind != Item::Kind::function || item.body == 0 || !is_host_only(item) || is_emptied(item)) continue;
      const auto line =
          std::ranges::upper_bound(line_starts_, outline_.tokens[item.body].offset) - line_starts_.begin();
      repairs.push_back(cut(Kind::body, item, item.body, item.body_end));
      repairs.back().cause =
          std::format("{}({}): error: {} is a host function: mark it __device__", path_, line, item.name);
    }
  }

 private:
  [[nodiscard]] std::span<const Token> tokens(std::size_t first, std::size_t end) const {
    return std::span(outline_.tokens).subspan(first, std::max(first, end) - first);
  }
  [[nodiscard]] bool spells(std::size_t first, std::size_t end, std::initializer_list<std::string_view> words) const {
    return std::ranges::any_of(tokens(first, end), [&](const Token& token) { return is_any(token, words); });
  }
  [[nodiscard]] static std::size_t head_end(const Item& item) {
    return item.parameters != 0 ? item.parameters : item.body != 0 ? item.body : item.last;
  }
  [[nodiscard]] bool head_spells(const Item& item, std::initializer_list<std::string_view> words) const {
    return spells(item.first, head_end(item), words);
  }
  /// Whether its head has a word, in itself or through a macro.
  [[nodiscard]] bool has(const Item& item, std::string_view word) const {
    return std::ranges::any_of(tokens(item.first, head_end(item)),
                               [&](const Token& token) { return macros_.yields(token.text, word); });
  }
  [[nodiscard]] bool is_host_only(const Item& item) const {
    return !has(item, "__device__") && !has(item, "constexpr");
  }
  [[nodiscard]] bool is_emptied(const Item& item) const { return spells(item.body, item.body_end, {marker}); }

  /// Whether its name has template arguments.
  [[nodiscard]] bool names_arguments(const Item& item) const {
    const auto head = tokens(item.after_template, head_end(item));
    const auto name = std::ranges::find(head, item.name, &Token::text);
    return name != head.end() && name + 1 != head.end() && name[1].is("<");
  }

  [[nodiscard]] Repair cut(Kind kind, const Item& item, std::size_t first, std::size_t last) const {
    return {kind, std::string(item.name), path_, outline_.tokens[first].offset,
            outline_.tokens[last].offset + outline_.tokens[last].text.size()};
  }
  [[nodiscard]] Repair whole(const Item& item) const {
    return cut(item.kind == Item::Kind::function ? Kind::function : Kind::declaration, item, item.first, item.last);
  }

  /// A class cannot lose one member that takes room, since device code would find the others elsewhere.
  [[nodiscard]] Repair without_members(const Item& type) const {
    const bool stands_alone = type.last == type.body_end + 1 && !head_spells(type, {"typedef"}) &&
                              !is_any(outline_.tokens[type.body - 1], {"struct", "class", "union"});
    if (!stands_alone) return type.parent ? without_members(outline_.items[*type.parent]) : whole(type);
    const std::size_t first = type.colon == 0 ? type.body : type.colon;
    return cut(Kind::members, type, first - (outline_.tokens[first - 1].is("final") ? 1 : 0), type.body_end);
  }

  [[nodiscard]] std::optional<Repair> repair_function(const Item& item, std::size_t token, bool is_syntax,
                                                      bool lacks_host) const {
    if (item.name == "static_assert") return lacks_host ? std::optional(whole(item)) : std::nullopt;
    const std::size_t definition = item.colon == 0 ? item.body : item.colon;
    if (item.body != 0 && token >= definition && !(is_emptied(item) && item.colon == 0)) {
      if (has(item, "__device__") && !has(item, "__host__") && !lacks_host) return std::nullopt;
      return cut(Kind::body, item, token > item.body && !is_emptied(item) ? item.body : definition, item.body_end);
    }
    if (is_syntax) return std::nullopt;
    if (!is_host_only(item)) {
      // Device code must not slip to another overload. It has no argument for a parameter of a host type.
      const bool is_parameter = item.parameters < token && token < item.parameters_end;
      const bool is_overloaded = std::ranges::count(outline_.items, item.name, &Item::name) > 1;
      if (!lacks_host || (!is_parameter && (is_overloaded || item.after_template != item.first))) return std::nullopt;
    }
    return item.parent && head_spells(item, {"virtual"}) ? without_members(outline_.items[*item.parent]) : whole(item);
  }

  std::string path_;
  std::string_view text_;
  const MacroTable& macros_;
  Outline outline_;
  std::vector<std::size_t> line_starts_{0};
};

/// Whether an error comes of a name or a feature that only the host has.
bool lacks_host(const LogEntry& error, const std::set<std::string, std::less<>>& left_out) {
  static constexpr std::array<std::string_view, 6> signs{
      "namespace \"std",        "\"std::", "name followed by \"::\"", "exception handling",
      "dynamic initialization", "typeid"};
  if (std::ranges::any_of(signs, [&](std::string_view sign) { return error.message.contains(sign); })) return true;
  return std::ranges::any_of(error.quoted_names(), [&](std::string_view name) {
    const bool is_api = std::ranges::any_of(std::array{"cuda", "cublas", "cudnn", "CUDA_", "CUBLAS_", "CUDNN_", "nccl"},
                                            [&](std::string_view start) { return name.starts_with(start); });
    return left_out.contains(name) || (is_api && error.message.ends_with("is undefined"));
  });
}

/// The headers that declare what the errors miss, and that no one has included.
Repairs missing_includes(const std::vector<LogEntry>& errors, const OpenedHeaders& headers,
                         std::span<const Repair> earlier) {
  Repairs repairs;
  for (const LogEntry& error : errors) {
    const std::vector<std::string_view> names = error.quoted_names();
    Names missed;
    if (error.message.starts_with("identifier ") && !names.empty()) missed.emplace(names[0]);
    if (error.message.starts_with("namespace \"std\" has no member") && names.size() > 1)
      missed = {"std", std::format("std::{}", names[1])};
    std::vector<std::string> needed = headers_needed(missed, {});
    if (error.message.contains("numeric_limits") &&
        (error.message.contains("cannot be specialized") || error.message.ends_with("is not a template")))
      needed.emplace_back("opclock_limits.h");
    for (const std::string& name : needed) {
      if (!std::ranges::contains(earlier, name, &Repair::name) && !std::ranges::contains(repairs, name, &Repair::name))
        repairs.push_back({Kind::include, name});
    }
  }
  // Host code has many uses for `std`, so these two come only if they are not there at all.
  std::erase_if(repairs, [&](const Repair& repair) {
    return (repair.name == "math.h" || repair.name == "algorithm") &&
           headers.contains(std::string(stand_in_folder) + repair.name);
  });
  return repairs;
}

/// In the order to make them in, without those that lie in another.
Repairs from_the_end(Repairs repairs) {
  std::ranges::stable_sort(repairs, [](const Repair& left, const Repair& right) {
    return std::tie(left.path, left.begin, right.end) < std::tie(right.path, right.begin, left.end);
  });
  Repairs kept;
  for (Repair& repair : repairs) {
    if (kept.empty() || kept.back().path != repair.path || kept.back().end <= repair.begin)
      kept.push_back(std::move(repair));
  }
  std::ranges::reverse(kept);
  return kept;
}

}  // namespace

std::optional<std::string> repaired(std::string_view path, std::string_view text, std::span<const Repair> repairs) {
  std::optional<std::string> changed;
  for (const auto& [number, repair] : std::views::enumerate(repairs)) {
    if (repair.path != path) continue;
    if (!changed) changed = text;
    if (repair.begin > repair.end || repair.end > changed->size()) continue;
    const std::string kept =
        only_directives(std::string_view(*changed).substr(repair.begin, repair.end - repair.begin));
    changed->replace(repair.begin, repair.end - repair.begin,
                     repair.kind == Kind::body ? std::format("{{ ::{}<{}>();{}}}", marker, number, kept) : kept);
  }
  return changed;
}

std::optional<std::string> without_kernels(std::string_view text) {
  if (!text.contains("__global__")) return std::nullopt;
  MacroTable macros;
  macros.add_header(text);
  const Outline outline = outline_of(text, macros);
  std::string changed(text);
  for (const Item& item : outline.items) {
    if (item.kind != Item::Kind::function || item.body == 0 || item.body_end <= item.body) continue;
    const auto head = std::span(outline.tokens).subspan(item.first, std::max(item.first, item.parameters) - item.first);
    if (!std::ranges::contains(head, "__global__", &Token::text)) continue;
    const std::size_t begin = outline.tokens[item.body].offset + 1;
    const std::size_t length = outline.tokens[item.body_end].offset - begin;
    changed.replace(begin, length, only_directives(text.substr(begin, length)));
  }
  return changed;
}

Repairs find_repairs(std::string_view log, const OpenedHeaders& headers, const MacroTable& macros,
                     std::span<const Repair> earlier, bool is_cpp20) {
  std::vector<LogEntry> errors = parse_log(log);
  std::erase_if(errors, [&](const LogEntry& entry) {
    const LogPlace& outermost = entry.instantiated_at.empty() ? entry.place : entry.instantiated_at.back();
    return !entry.is_error() || !headers.contains(outermost.file) || outermost.file.starts_with(harness_folder);
  });
  Repairs repairs = missing_includes(errors, headers, earlier);
  if (!repairs.empty()) return repairs;

  std::set<std::string, std::less<>> left_out;
  for (const Repair& repair : earlier | std::views::filter(leaves_out_name)) left_out.insert(repair.name);
  std::map<std::string, Header> read;
  // The first error in a part of a declaration decides. The others may only follow from it.
  std::set<std::pair<const Item*, bool>> judged;
  for (const LogEntry& error : errors) {
    // A template is not at fault for what host code makes of it.
    const bool is_direct = error.instantiated_at.empty();
    const LogPlace& place = is_direct ? error.place : error.instantiated_at.back();
    const Header& header = read.try_emplace(place.file, place.file, headers.at(place.file), macros).first->second;
    const auto token = header.token_at(place.line, is_direct ? std::optional(error.column) : std::nullopt);
    const Item* item = token ? header.item_at(*token) : nullptr;
    if (item == nullptr || !judged.emplace(item, *token > item->body).second) continue;
    if (!is_cpp20 && header.needs_cpp20(*item)) return {};
    if (auto repair = header.repair(*item, *token, error, lacks_host(error, left_out))) {
      repair->cause = error.text;
      repairs.push_back(std::move(*repair));
    }
  }
  // NVRTC stops at a hundred errors, so one by one it would take a pass for every few functions.
  if (log.contains("Error limit reached")) {
    for (const auto& [path, header] : read) header.add_host_bodies(repairs);
  }
  return from_the_end(std::move(repairs));
}

const Repair* missed_host_code(std::string_view ptx, std::string_view log, std::span<const Repair> repairs) {
  if (!ptx.empty()) {
    const std::string mangled = std::format("{}ILi", marker);
    const std::size_t at = repairs.empty() ? std::string_view::npos : ptx.find(mangled);
    std::size_t number = repairs.size();
    if (at != std::string_view::npos) std::from_chars(ptx.begin() + at + mangled.size(), ptx.end(), number);
    return number < repairs.size() ? &repairs[number] : nullptr;
  }
  for (const LogEntry& error : parse_log(log) | std::views::filter(&LogEntry::is_error)) {
    const bool misses = std::ranges::any_of(std::array{"is undefined", "has no member", "incomplete", "not a template"},
                                            [&](std::string_view sign) { return error.message.contains(sign); });
    for (const std::string_view name : misses ? error.quoted_names() : std::vector<std::string_view>()) {
      const auto found = std::ranges::find_if(repairs, [&](const Repair& repair) {
        // An operand may well be named as some host function is.
        return leaves_out_name(repair) && repair.name == name &&
               (repair.kind != Kind::function || error.quoted_line.contains(repair.name + '('));
      });
      if (found == repairs.end()) continue;
      const Repair* deeper = missed_host_code("", found->cause, repairs.first(found - repairs.begin()));
      return deeper != nullptr && found->kind != Kind::members ? deeper : &*found;
    }
  }
  return nullptr;
}

}  // namespace opclock
