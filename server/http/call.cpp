#include "server/http/call.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <sstream>

#include "server/input/slips.hpp"
#include "server/store/record.hpp"

namespace opclock {
namespace {

std::string value_of(const std::map<std::string, std::string>& map, const std::string& name) {
  const auto found = map.find(name);
  return found == map.end() ? "" : found->second;
}

}  // namespace

std::string Call::header(const std::string& name) const { return value_of(headers, name); }

std::string Call::text(const std::string& name) const {
  std::string value = value_of(query, name);
  if (!is_text(value)) throw Refusal("bad_request", std::format("`{}` is not UTF-8 text.", name));
  return value;
}

std::string Call::choice(const std::string& name, std::initializer_list<std::string_view> choices) const {
  std::string value = text(name);
  if (value.empty()) return std::string(*choices.begin());
  if (std::ranges::contains(choices, value)) return value;
  std::string known;
  for (const std::string_view one : choices) known += known.empty() || one.empty() ? one : ", " + std::string(one);
  throw Refusal("bad_request", std::format("`{}` must be one of {}.", name, known));
}

std::int64_t Call::integer(const std::string& name, std::int64_t absent, std::int64_t low, std::int64_t high) const {
  const std::string value = text(name);
  if (value.empty()) return absent;
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (error != std::errc() || *end != '\0' || number < low || number > high) {
    throw Refusal("bad_request", std::format("`{}` must be a whole number from {} to {}.", name, low, high));
  }
  return number;
}

std::vector<std::string> Call::ids(const std::string& name, std::size_t most) const {
  std::string value = text(name);
  std::ranges::replace(value, ',', ' ');
  std::vector<std::string> list;
  std::istringstream words(value);
  for (std::string id; words >> id;) list.push_back(id);
  if (list.empty()) throw Refusal("bad_request", std::format("`{}` must list run ids, with commas between.", name));
  if (list.size() > most) throw Refusal("too_large", std::format("`{}` may list at most {} runs.", name, most));
  return list;
}

Reply json_reply(const Json& body) { return {.body = json_text(body) + "\n"}; }

Reply table_reply(std::string_view format, std::string body) {
  return {.body = std::move(body), .content_type = std::format("text/{}; charset=utf-8", format)};
}

Json error_json(const Error& error) {
  Json result = error_result(error.code, error.message);
  for (const auto& [field, line, column, message] : error.diagnostics) {
    result["error"]["diagnostics"].push_back(
        {{"field", field}, {"line", line}, {"column", column}, {"message", message}});
  }
  return result;
}

Reply error_reply(const Error& error) {
  static const std::map<std::string_view, int> statuses{
      {"unauthorized", 401}, {"forbidden", 403},  {"not_found", 404}, {"conflict", 409},    {"files_missing", 409},
      {"too_large", 413},    {"queue_full", 429}, {"internal", 500},  {"unavailable", 503}, {"disk_full", 507}};
  Reply reply = json_reply(error_json(error));
  reply.status = statuses.contains(error.code) ? statuses.at(error.code) : 400;
  if (reply.status == 401) reply.headers["WWW-Authenticate"] = "Bearer";
  if (reply.status == 429 || reply.status == 503) reply.headers["Retry-After"] = "2";
  return reply;
}

}  // namespace opclock
