#include "jit/compile/ptx_inliner.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <map>
#include <ranges>
#include <span>

#include "jit/compile/compile_job.hpp"
#include "jit/source/header_paths.hpp"

namespace opclock {
namespace {

using Words = std::vector<std::string_view>;

/// NVRTC's name for a function's local memory, by which the evaluation's own is found.
constexpr std::string_view frame_name = "__local_depot";

/// The 32-bit registers that take the place of a `.param` variable.
struct Slot {
  std::string prefix;
  std::size_t words = 0;

  [[nodiscard]] std::string word(std::size_t byte) const { return std::format("{}{}", prefix, byte / 4); }
};

struct Position {
  std::size_t offset = 0;
  int line = 1;

  void advance(const PtxInput& input, std::size_t to) {
    line += static_cast<int>(std::ranges::count(std::string_view(*input.text).substr(offset, to - offset), '\n'));
    offset = to;
  }
};

/// What one copy of a function has declared. The caller's own code has no input.
struct Frame {
  const PtxInput* input = nullptr;
  Position position;
  std::string end_label;
  std::map<std::string_view, Slot> slots;
  /// The bytes of its registers, by their names without a number at the end.
  std::map<std::string_view, std::size_t> registers;
};

/// A statement that cannot be inlined.
struct Refusal {
  std::string message;
};

std::string_view stem(std::string_view name) {
  name = name.substr(0, name.find('.'));
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

/// The items between the commas of some words, with braces and parentheses dropped.
std::vector<Words> list_in(std::span<const std::string_view> words) {
  std::vector<Words> items(1);
  for (const std::string_view word : words) {
    if (word == ",") {
      items.emplace_back();
    } else if (!std::string_view("{}()").contains(word)) {
      items.back().push_back(word);
    }
  }
  std::erase(items, Words());
  return items;
}

/// The words of `call (results), function, (arguments)`.
struct Call {
  explicit Call(const Words& words) {
    auto at = words.begin() + 1;
    if (at != words.end() && *at == "(") {
      const auto close = std::ranges::find(at, words.end(), ")");
      results = list_in({at, close});
      at = close + std::min<std::ptrdiff_t>(2, words.end() - close);
    }
    if (at == words.end()) return;
    function = *at;
    arguments = list_in({at + 1, words.end()});
  }
  std::vector<Words> results;
  std::string_view function;
  std::vector<Words> arguments;
};

bool is_call(const Words& words) { return !words.empty() && (words[0] == "call" || words[0] == "call.uni"); }

class Inliner {
 public:
  Inliner(const std::vector<PtxInput>& inputs, std::size_t first_file) : inputs_(inputs), first_file_(first_file) {
    for (const PtxInput& input : inputs) {
      Position start;
      for (const PtxItem& item : input.items) {
        start.advance(input, item.begin);
        if (item.kind == PtxItem::Kind::function && item.has_body)
          functions_.emplace(item.name, Function{&input, &item, start});
      }
    }
  }

  /// Adds one of NVRTC's call sequences, inlined if it calls one of the functions. Throws a Diagnostic.
  void add_call_sequence(std::string_view text) {
    const std::vector<PtxStatement> statements = ptx_statements(text);
    const bool is_ours = std::ranges::any_of(statements, [&](const PtxStatement& statement) {
      const Words words = ptx_words(statement.text);
      return is_call(words) && functions_.contains(Call(words).function);
    });
    if (!is_ours) {
      out += text;
      return;
    }
    Frame frame;
    add_statements(statements, frame);
  }

  std::string out;

 private:
  struct Function {
    const PtxInput* input;
    const PtxItem* item;
    Position start;
  };

  template <class... Arguments>
  void emit(std::format_string<Arguments...> format, Arguments&&... arguments) {
    out.append(std::format(format, std::forward<Arguments>(arguments)...)).push_back('\n');
  }

  /// A function's registers get other names, so that the analysis of the PTX cannot take them for NVRTC's.
  static std::string spelled(std::span<const std::string_view> words, const Frame& frame) {
    std::string text;
    for (const std::string_view word : words) {
      if (frame.slots.contains(word))
        throw Refusal{std::format("{} is used other than by ld.param and st.param, so it cannot be inlined", word)};
      const bool is_tight =
          text.empty() || std::string_view("@![<").contains(text.back()) || std::string_view(",]<>:").contains(word);
      if (!is_tight) text += ' ';
      if (word.starts_with('%') && frame.input != nullptr && frame.registers.contains(stem(word))) {
        text.append("%ptx_").append(word.substr(1));
      } else if (word.starts_with(frame_name)) {
        text.append("$ptx_depot").append(word.substr(frame_name.size()));
      } else {
        text.append(word);
      }
    }
    return text;
  }

  static bool is_wide(const Words& value, const Frame& frame) {
    const auto known = frame.registers.find(stem(value[0]));
    return known != frame.registers.end() ? known->second == 8 : value[0].starts_with("%rd");
  }

  Slot new_slot(std::size_t bytes) {
    Slot slot{std::format("%ptx_slot{}_", names_++), (bytes + 3) / 4};
    // The last is for narrow values on their way.
    emit(".reg .b32 {}<{}>;", slot.prefix, slot.words + 1);
    return slot;
  }

  void load(const Words& value, const Frame& frame, std::string_view type, const Slot& slot, std::size_t at) {
    const std::size_t bytes = ptx_type_bytes(type);
    const std::string target = spelled(value, frame);
    const char sign = type.starts_with(".s") ? 's' : 'u';
    if (bytes == 8) return emit("mov.b64 {}, {{{}, {}}};", target, slot.word(at), slot.word(at + 4));
    if (bytes == 4 && !is_wide(value, frame)) return emit("mov.b32 {}, {};", target, slot.word(at));
    emit("shr.b32 {}, {}, {};", slot.word(4 * slot.words), slot.word(at), at % 4 * 8);
    emit("cvt.{0}{1}.{0}32 {2}, {3};", sign, 8 * bytes, target, slot.word(4 * slot.words));
  }

  void store(const Words& value, const Frame& frame, std::string_view type, const Slot& slot, std::size_t at) {
    const std::size_t bytes = ptx_type_bytes(type);
    const std::string source = spelled(value, frame);
    if (bytes == 8)
      return emit("{{\n.reg .b64 %ptx_pair;\nmov.b64 %ptx_pair, {};\nmov.b64 {{{}, {}}}, %ptx_pair;\n}}", source,
                  slot.word(at), slot.word(at + 4));
    if (bytes == 4) return emit("{} {}, {};", is_wide(value, frame) ? "cvt.u32.u64" : "mov.b32", slot.word(at), source);
    const std::string narrow = slot.word(at % 4 == 0 && slot.words == 1 ? at : 4 * slot.words);
    emit("cvt.u32.u{} {}, {};", 8 * bytes, narrow, source);
    if (narrow != slot.word(at)) emit("bfi.b32 {0}, {1}, {0}, {2}, {3};", slot.word(at), narrow, at % 4 * 8, 8 * bytes);
  }

  /// `ld.param.v2.f32 {a, b}, [p+8]` or `st.param.b32 [p], a`.
  void add_access(const Words& words, const Frame& frame) {
    const auto open = std::ranges::find(words, "[");
    const auto close = std::ranges::find(open, words.end(), "]");
    const auto slot = close - open >= 2 && close != words.end() ? frame.slots.find(open[1]) : frame.slots.end();
    if (slot == frame.slots.end()) throw Refusal{"this must name a parameter, with at most a constant offset"};
    std::size_t at = 0;
    if (close - open == 4) std::from_chars(open[3].begin(), open[3].end(), at);
    const std::string_view type = words[0].substr(words[0].rfind('.'));
    const std::size_t bytes = ptx_type_bytes(type);
    const bool is_load = words[0].starts_with("ld");
    for (const Words& value : is_load ? list_in({words.begin() + 1, open}) : list_in({close + 1, words.end()})) {
      if (bytes == 0 || bytes > 8 || at > 4 * slot->second.words || at + bytes > 4 * slot->second.words)
        throw Refusal{std::format("this does not fit {}", slot->first)};
      if (value[0] != "_") (this->*(is_load ? &Inliner::load : &Inliner::store))(value, frame, type, slot->second, at);
      at += bytes;
    }
  }

  /// The slot through which the caller passes or takes a value.
  Slot slot_for(const Words& actual, const Frame& caller, const PtxParameter& formal, std::string_view function) {
    const auto given = caller.slots.find(actual[0]);
    if (formal.bytes == 0)
      throw Refusal{std::format("{} of {} has a type that cannot be passed", formal.name, function)};
    if (given == caller.slots.end()) return new_slot(formal.bytes);
    if (given->second.words == (formal.bytes + 3) / 4) return given->second;
    throw Refusal{std::format("{} of the PTX function {} has {} bytes, but the call has {}: check its declaration",
                              formal.name, function, formal.bytes, 4 * given->second.words)};
  }

  void add_call(const Call& call, const Frame& caller) {
    const auto found = functions_.find(call.function);
    if (found == functions_.end())
      throw Refusal{std::format("this calls {}, which is not among the request's PTX functions", call.function)};
    if (std::ranges::contains(calling_, call.function) || calling_.size() > 100)
      throw Refusal{std::format("{} is recursive, so it cannot be inlined", call.function)};
    inlined_bytes_ += found->second.item->end - found->second.item->begin;
    if (std::max(inlined_bytes_, out.size()) > max_compiled_bytes)
      throw Refusal{"the PTX functions are too large to inline"};
    const auto [results, parameters] = signature_of(*found->second.item);
    if (results.size() != call.results.size() || parameters.size() != call.arguments.size()) {
      throw Refusal{std::format("the PTX function {} has {} parameters and {} results, but the call has {} and {}",
                                call.function, parameters.size(), results.size(), call.arguments.size(),
                                call.results.size())};
    }
    emit("{{");
    std::vector<Slot> in;
    std::vector<Slot> back;
    for (const auto& [actual, formal] : std::views::zip(call.arguments, parameters)) {
      in.push_back(slot_for(actual, caller, formal, call.function));
      if (!caller.slots.contains(actual[0])) store(actual, caller, formal.type, in.back(), 0);
    }
    for (const auto& [actual, formal] : std::views::zip(call.results, results))
      back.push_back(slot_for(actual, caller, formal, call.function));

    emit("{{");
    Frame frame{found->second.input, found->second.start, std::format("$ptx_return{}", names_++)};
    const auto bind = [&](const PtxParameter& formal, const Slot& slot) {
      if (!formal.is_register) return void(frame.slots[formal.name] = slot);
      frame.registers[stem(formal.name)] = formal.bytes;
      emit(".reg {} {};", formal.type, spelled({&formal.name, 1}, frame));
    };
    for (const auto& [formal, slot] : std::views::zip(results, back)) bind(formal, slot);
    for (const auto& [formal, slot] : std::views::zip(parameters, in)) {
      bind(formal, slot);
      if (formal.is_register) load({formal.name}, frame, formal.type, slot, 0);
    }
    calling_.push_back(call.function);
    std::span<const PtxStatement> body = found->second.item->body;
    if (!body.empty() && ptx_words(body.back().text) == Words{"ret"}) body = body.first(body.size() - 1);
    add_statements(body, frame);
    calling_.pop_back();
    emit("{}:", frame.end_label);
    for (const auto& [formal, slot] : std::views::zip(results, back)) {
      if (formal.is_register) store({formal.name}, frame, formal.type, slot, 0);
    }
    emit("}}");
    for (const auto& [actual, formal, slot] : std::views::zip(call.results, results, back)) {
      if (!caller.slots.contains(actual[0])) load(actual, caller, formal.type, slot, 0);
    }
    emit("}}");
  }

  void add_statement(Words words, Frame& frame) {
    const auto guard_size = words[0] != "@" ? 0 : words.size() > 1 && words[1] == "!" ? 3 : 2;
    if (std::ssize(words) <= guard_size) throw Refusal{"this predicate has no instruction"};
    const std::string guard = spelled({words.begin(), words.begin() + guard_size}, frame) + (guard_size > 0 ? " " : "");
    words.erase(words.begin(), words.begin() + guard_size);
    const std::string_view opcode = words[0];
    const bool is_access = opcode.starts_with("ld.param") || opcode.starts_with("st.param");
    if (opcode == ".param") {
      const PtxParameter parameter = ptx_parameter(words);
      frame.slots[parameter.name] = new_slot(parameter.bytes);
    } else if (opcode == "ret" || opcode == "ret.uni") {
      emit("{}bra {};", guard, frame.end_label);
    } else if (is_access || is_call(words)) {
      const std::string skip = std::format("$ptx_skip{}", names_++);
      if (guard_size > 0) emit("@{}{}bra {};", guard_size == 2 ? "!" : "", guard.substr(guard_size - 1), skip);
      is_access ? add_access(words, frame) : add_call(Call(words), frame);
      if (guard_size > 0) emit("{}:", skip);
    } else {
      for (const std::string_view word : opcode == ".reg" ? words : Words()) {
        if (word[0] == '%' || std::isalpha(static_cast<unsigned char>(word[0])) != 0)
          frame.registers[stem(word)] = ptx_parameter(words).bytes;
      }
      emit("{}{}{}", guard, spelled(words, frame), opcode == "{" || opcode == "}" || words.back() == ":" ? "" : ";");
    }
  }

  void add_statements(std::span<const PtxStatement> statements, Frame& frame) {
    for (const PtxStatement& statement : statements) {
      const Words words = ptx_words(statement.text);
      if (words.empty() || words[0] == ".loc" || words[0] == ".file") continue;
      if (frame.input != nullptr) {
        frame.position.advance(*frame.input, statement.offset);
        if (words[0][0] != '.') emit(".loc {} {} 0", first_file_ + (frame.input - inputs_.data()), frame.position.line);
      }
      try {
        add_statement(words, frame);
      } catch (const Refusal& refusal) {
        throw frame.input == nullptr ? Diagnostic{.message = refusal.message}
                                     : Diagnostic{frame.input->field, frame.position.line, 1, refusal.message};
      }
    }
  }

  const std::vector<PtxInput>& inputs_;
  std::size_t first_file_;
  std::map<std::string_view, Function> functions_;
  std::vector<std::string_view> calling_;
  unsigned names_ = 0;
  std::size_t inlined_bytes_ = 0;
};

}  // namespace

std::expected<std::string, Diagnostic> inline_ptx(std::string_view ptx, const std::vector<PtxInput>& inputs) try {
  const std::size_t first_file = std::ranges::distance(std::views::split(ptx, std::string_view("\t.file\t")));
  Inliner inliner(inputs, first_file);
  std::size_t at = std::min(ptx.find('\n', ptx.find(".address_size")), ptx.size());
  inliner.out = ptx.substr(0, at);
  for (const PtxInput& input : inputs) {
    for (const PtxItem& item : input.items) {
      if (item.kind == PtxItem::Kind::data) inliner.out += std::format("\n{};", item.head);
    }
  }
  for (std::size_t start = 0, end = 0;
       (end = ptx.find("} // callseq", start = ptx.find("{ // callseq", at))) != std::string_view::npos; at = end + 1) {
    inliner.out += ptx.substr(at, start - at);
    inliner.add_call_sequence(ptx.substr(start, end + 1 - start));
  }
  inliner.out += ptx.substr(at);
  for (const auto& [index, input] : std::views::enumerate(inputs))
    inliner.out += std::format("\n.file {} \"{}{}\"\n", first_file + index, files_folder, input.field);
  return std::move(inliner.out);
} catch (const Diagnostic& diagnostic) {
  return std::unexpected(diagnostic);
}

}  // namespace opclock
