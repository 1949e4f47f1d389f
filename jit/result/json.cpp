#include "jit/result/json.hpp"

#include <type_traits>

#include "jit/result/reflection.hpp"

namespace opclock {
namespace {

template <typename T>
Json json_of(const T& value) {
  if constexpr (result::is_optional<T>) {
    return value ? json_of(*value) : Json();
  } else if constexpr (result::is_map<T>) {
    Json object = Json::object();
    for (const auto& [name, item] : value) object[name] = json_of(item);
    return object;
  } else if constexpr (result::is_vector<T>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(json_of(item));
    return array;
  } else if constexpr (std::is_aggregate_v<T>) {
    Json object = Json::object();
    result::for_each_member(value, [&](std::string_view name, const auto& member, const result::About& about) {
      Json json = json_of(member);
      if (!json.is_null() || about.presence != result::Presence::when_set) object[name] = std::move(json);
    });
    return object;
  } else {
    return value;
  }
}

}  // namespace

Json to_json(const result::Result& result) { return json_of(result); }
Json to_json(const result::Artifacts& artifacts) { return json_of(artifacts); }
Json to_json(const result::Accuracy& accuracy) { return json_of(accuracy); }
Json to_json(const result::Toolchain& toolchain) { return json_of(toolchain); }

bool is_from_earlier_engine(const Json& run) {
  const auto toolchain = run.find("toolchain");
  return toolchain != run.end() && toolchain->is_object() && !toolchain->contains("engine");
}

}  // namespace opclock
