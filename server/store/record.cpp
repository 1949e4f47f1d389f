#include "server/store/record.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <stdexcept>

#include "server/store/ids.hpp"

namespace opclock {
namespace {

constexpr std::array result_members{"verdict",     "latency",  "throughput",  "clock_mhz", "estimate",
                                    "value",       "sass",     "value_cases", "bound",     "operand_latency",
                                    "parallelism", "accuracy", "arch",        "gpu",       "toolchain",
                                    "timings_ms",  "notes",    "error"};

std::string compress(std::string_view text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  const std::size_t size = ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size)) throw std::runtime_error(ZSTD_getErrorName(size));
  return packed.substr(0, size);
}

/// Writes the known members in their order, then any others, without copying the tree.
std::string members_text(const Json& result, const std::function<std::string(std::string_view, const Json&)>& write) {
  std::string text;
  const auto add = [&](const std::string& name, const std::string& value) {
    text += (text.empty() ? "{" : ",") + json_text(name) + ":" + value;
  };
  for (const std::string name : result_members) {
    const auto found = result.find(name);
    const bool known = found != result.end() && !found->is_null();
    add(name, known ? write(name, *found) : name == "notes" ? "[]" : "null");
  }
  for (const auto& [name, value] : result.items()) {
    if (!std::ranges::contains(result_members, name)) add(name, write(name, value));
  }
  return text + "}";
}

Json without(const Json& object, std::initializer_list<std::string_view> names) {
  Json rest = Json::object();
  for (const auto& [name, value] : object.items()) {
    if (!std::ranges::contains(names, name)) rest[name] = value;
  }
  return rest;
}

}  // namespace

std::string json_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string result_text(const Json& result) {
  return members_text(result, [](std::string_view, const Json& value) { return json_text(value); });
}

std::string summary_text(const Json& result) {
  return members_text(result, [](std::string_view name, const Json& value) {
    const bool bulky = name == "sass" || name == "accuracy";
    return bulky ? json_text(without(value, {"text", "hoisted", "listing", "profile"})) : json_text(value);
  });
}

RunEnding make_ending(std::string status, const Json& result, const Json& artifacts) {
  RunEnding ending{std::move(status), utc_now(), summary_text(result), compress(result_text(result)),
                   compress(json_text(artifacts.is_object() ? without(artifacts, {"harness"}) : artifacts))};
  if (artifacts.contains("harness") && artifacts["harness"].is_string()) ending.harness = artifacts["harness"];
  return ending;
}

Json error_result(std::string_view code, std::string_view message) {
  return {{"error", {{"code", code}, {"message", message}, {"diagnostics", Json::array()}}}};
}

std::string decompress(std::string_view packed) {
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size < ZSTD_CONTENTSIZE_ERROR) {
    std::string text(size, '\0');
    if (ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size()) == size) return text;
  }
  throw std::runtime_error("a stored run is damaged");
}

std::string fingerprint(const Json& request) {
  Json what = Json::array();
  for (const char* field : {"expr", "type", "args", "prelude", "setup", "flags", "feed", "sweep"}) {
    what.push_back(request.value(field, Json()));
  }
  return sha256(json_text(what)).substr(0, 24);
}

}  // namespace opclock
