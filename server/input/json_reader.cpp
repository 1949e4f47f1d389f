#include "server/input/json_reader.hpp"

#include <algorithm>
#include <format>
#include <iterator>
#include <optional>
#include <set>
#include <spanstream>
#include <vector>

#include "server/compare/text.hpp"
#include "server/input/slips.hpp"

namespace opclock {
namespace {

constexpr bool with_comments = true;
/// How far past a syntax error its cause is looked for.
constexpr std::size_t context_bytes = 200;

/// An input iterator that keeps what has been read through it. It equals any other at the end of the input.
struct Recorder : std::iterator_traits<std::istreambuf_iterator<char>> {
  std::streambuf* in;
  std::string* text;

  char operator*() const { return static_cast<char>(in->sgetc()); }
  Recorder& operator++() {
    text->push_back(static_cast<char>(in->sbumpc()));
    return *this;
  }
  bool operator==(const Recorder&) const { return in->sgetc() == EOF; }
};

/// Builds a value as the parser reads it, and stops at the first thing that is wrong with it.
struct Builder {
  const JsonLimits& limits;
  std::size_t& values;
  /// An array or object that is open. An object is made once it is whole, as it would copy its members in growing.
  struct Level {
    std::set<std::string> known;
    std::vector<std::string> names;
    Json::array_t items;
  };
  std::vector<Level> levels;
  Json whole;
  /// Either what is wrong with sound JSON, or else the parser's complaint and the index of the byte that caused it.
  std::optional<Error> error;
  std::string reason;
  std::size_t place = 0;

  bool null() { return value(nullptr); }
  bool boolean(bool truth) { return value(truth); }
  bool number_integer(Json::number_integer_t number) { return value(number); }
  bool number_unsigned(Json::number_unsigned_t number) { return value(number); }
  bool number_float(Json::number_float_t number, const std::string&) { return value(number); }
  bool string(std::string& text) { return value(text); }
  bool binary(Json::binary_t& bytes) { return value(bytes); }
  bool start_object(std::size_t) { return open(); }
  bool start_array(std::size_t) { return open(); }
  bool end_array() { return close(std::move(levels.back().items)); }

  bool end_object() {
    Level& level = levels.back();
    Json::object_t members;
    members.reserve(level.names.size());
    for (std::size_t at = 0; at < level.names.size(); ++at)
      members.emplace_back(std::move(level.names[at]), std::move(level.items[at]));
    return close(std::move(members));
  }

  bool key(std::string& name) {
    // The first of the two would be lost in silence.
    if (!levels.back().known.insert(name).second)
      return fail("bad_request", std::format("has \"{}\" twice in one object", one_line(name, 80)));
    levels.back().names.push_back(name);
    const std::size_t count = levels.back().names.size();
    if (levels.size() > 1 && !levels.end()[-2].names.empty() && levels.end()[-2].names.back() == "files")
      return count <= limits.files || fail("too_large", std::format("has more than {} files", limits.files));
    return count <= limits.members ||
           fail("too_large", std::format("has an object of more than {} members", limits.members));
  }

  bool parse_error(std::size_t bytes_read, const std::string&, const Json::exception& cause) {
    // The parser's own place counts from the start of this value, and what it last read can be any bytes.
    std::string_view what = cause.what();
    what = what.substr(0, what.find("; last read"));
    reason = one_line(what.substr(what.contains(" - ") ? what.find(" - ") + 3 : what.find("] ") + 2), 200);
    place = bytes_read - 1;
    return false;
  }

  bool count_value() {
    return ++values <= limits.values || fail("too_large", std::format("has more than {} values", limits.values));
  }

  bool value(Json item) {
    if (levels.empty()) return fail("bad_request", "has something other than an object or an array");
    levels.back().items.push_back(std::move(item));
    return count_value();
  }

  bool open() {
    levels.emplace_back();
    return count_value() && (levels.size() <= limits.depth ||
                             fail("too_large", std::format("is nested more than {} deep", limits.depth)));
  }

  bool close(Json item) {
    levels.pop_back();
    (levels.empty() ? whole : levels.back().items.emplace_back()) = std::move(item);
    return true;
  }

  bool fail(std::string code, std::string message) {
    error = {std::move(code), std::move(message)};
    return false;
  }
};

}  // namespace

JsonReader::JsonReader(std::istream& in, std::string name, JsonLimits limits)
    : in_(*in.rdbuf()), name_(std::move(name)), limits_(limits) {}

std::expected<Json, Error> JsonReader::next() {
  std::string text;
  Recorder input{{}, &in_, &text};
  while (std::string_view(" \t\r\n").contains(*input)) ++input;
  pass(std::exchange(text, ""));

  Builder builder{limits_, values_};
  constexpr bool up_to_the_end = false;
  if (Json::sax_parse(input, input, &builder, Json::input_format_t::json, up_to_the_end, with_comments)) {
    pass(text);
    return std::move(builder.whole);
  }
  if (builder.error) {
    pass(text);
    return std::unexpected(
        Error{builder.error->code, std::format("{} {}, at line {}.", name_, builder.error->message, line_)});
  }
  // Nothing but comments was left, if a value after them would have been in order.
  if (builder.levels.empty() && builder.place >= text.size() && Json::accept(text + "\n{}", with_comments))
    return Json();
  return std::unexpected(syntax_error(std::move(text), builder.place, builder.reason));
}

void JsonReader::pass(std::string_view text) {
  line_ += std::ranges::count(text, '\n');
  column_ = (text.contains('\n') ? 1 : column_) + text_width(text.substr(text.rfind('\n') + 1));
}

Error JsonReader::syntax_error(std::string text, std::size_t place, std::string_view reason) {
  // The context ends on a whole character.
  Recorder input{{}, &in_, &text};
  for (std::size_t read = 0; in_.sgetc() != EOF && read < context_bytes + 3; ++read) {
    if (read >= context_bytes && (*input & 0xc0) != 0x80) break;
    ++input;
  }
  // An input that is cut off may end in half a character.
  if (const auto cause = place < text.size() ? why_not_text(text, line_) : std::nullopt)
    return {"bad_request", std::format("{} {}.", name_, *cause)};
  const std::string cause = json_slip(text, place, reason).value_or(std::format("The parser found: {}.", reason));
  pass(std::string_view(text).substr(0, place));
  return {"bad_request", std::format("{} is not JSON at line {}, column {}. {}", name_, line_, column_, cause)};
}

std::expected<Json, Error> read_json(std::string_view text, const std::string& name, JsonLimits limits) {
  std::ispanstream in(text);
  JsonReader reader(in, name, limits);
  Json all = Json::array();
  for (std::size_t count = 0, arrays = 0;; ++count) {
    auto value = reader.next();
    if (!value) return value;
    if (value->is_null()) {
      if (count == 0) return std::unexpected(Error{"bad_request", name + " is empty."});
      return count == 1 && arrays == 0 ? std::move(all[0]) : std::move(all);
    }
    if (value->is_array()) {
      ++arrays;
      std::ranges::move(value->get_ref<Json::array_t&>(), std::back_inserter(all));
    } else {
      all.push_back(std::move(*value));
    }
  }
}

}  // namespace opclock
