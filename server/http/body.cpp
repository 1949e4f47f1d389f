#include "server/http/body.hpp"

#include <format>
#include <optional>
#include <set>
#include <vector>

namespace opclock {
namespace {

constexpr std::size_t max_depth = 8;
constexpr std::size_t max_members = 64;
constexpr std::size_t max_values = 100'000;

/// Finds what is wrong with a text before a tree is built of it: a deep tree overflows the stack, a wide object takes
/// quadratic time, and of two members with one name the first would silently be lost.
class Checker {
 public:
  std::optional<Error> error;

  bool null() { return value(); }
  bool boolean(bool) { return value(); }
  bool number_integer(Json::number_integer_t) { return value(); }
  bool number_unsigned(Json::number_unsigned_t) { return value(); }
  bool number_float(Json::number_float_t, const std::string&) { return value(); }
  bool string(std::string&) { return value(); }
  bool binary(Json::binary_t&) { return value(); }
  bool start_object(std::size_t) { return open(); }
  bool start_array(std::size_t) { return open(); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    if (!open_.back().insert(name).second)
      return fail("bad_request", std::format("\"{}\" is given twice in one object.", name.substr(0, 80)));
    return open_.back().size() <= max_members ||
           fail("too_large", std::format("An object may have at most {} members.", max_members));
  }

  bool parse_error(std::size_t, const std::string&, const Json::exception& cause) {
    const std::string_view what = cause.what();
    const bool early_end =
        what.contains("unexpected '}'; expected string") || what.contains("unexpected ']'; expected '['");
    return fail("bad_request", std::format("The body is not JSON: {}.{}", what.substr(what.find("] ") + 2, 300),
                                           early_end ? " JSON allows no comma after the last item." : ""));
  }

 private:
  bool value() {
    return ++values_ <= max_values ||
           fail("too_large", std::format("The body may have at most {} values.", max_values));
  }

  bool open() {
    open_.emplace_back();
    return value() && (open_.size() <= max_depth ||
                       fail("too_large", std::format("The body may be nested at most {} deep.", max_depth)));
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  bool fail(std::string code, std::string message) {
    error = {std::move(code), std::move(message)};
    return false;
  }

  std::vector<std::set<std::string>> open_;
  std::size_t values_ = 0;
};

/// For texts whose cause the parser's own message would hide.
std::optional<std::string> diagnose(std::string_view text) {
  constexpr std::string_view example = R"(Send JSON, such as {"expr": "a + b"}.)";
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) return std::format("The body is empty. {}", example);
  if (text.contains('\0')) return "The body has NUL bytes, as text saved in UTF-16 does. Save it as UTF-8.";
  const std::size_t name_end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", start);
  if (name_end > start && name_end != std::string_view::npos && text[name_end] == '=') {
    return std::format("The body is a form, in which a + may mean a plus or a space. {}", example);
  }
  if (text[start] == '\'') return R"(The body starts with a quote. In cmd.exe, write -d "{\"expr\": \"a + b\"}".)";
  if (text[start] == '`') return "The body starts with a Markdown fence. Send only the JSON inside it.";
  return std::nullopt;
}

}  // namespace

std::expected<Json, Error> parse_body(std::string_view text) {
  if (auto cause = diagnose(text)) return std::unexpected(Error{"bad_request", std::move(*cause)});
  constexpr bool with_comments = true;
  Checker checker;
  if (Json::sax_parse(text, &checker, Json::input_format_t::json, true, with_comments)) {
    return Json::parse(text, nullptr, true, with_comments);
  }
  if (checker.error->code == "bad_request" && (text.contains("\u201c") || text.contains("\u201d"))) {
    checker.error->message += " It has curly quotes, where JSON needs straight ones.";
  }
  return std::unexpected(*checker.error);
}

}  // namespace opclock
