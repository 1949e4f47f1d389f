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

/// `json` is that of a T. What is kept is copied, and the bulk is never visited.
template <typename T>
Json without_bulk(const Json& json) {
  if constexpr (result::is_optional<T>) {
    return without_bulk<typename T::value_type>(json);
  } else if constexpr (std::is_aggregate_v<T>) {
    if (!json.is_object()) return json;
    Json kept = Json::object();
    result::for_each_member(T(),
                            [&]<typename Member>(std::string_view name, const Member&, const result::About& about) {
                              if (about.presence != result::Presence::bulk && json.contains(name))
                                kept[name] = without_bulk<Member>(json.at(name));
                            });
    return kept;
  } else {
    return json;
  }
}

}  // namespace

Json to_json(const result::Result& result) { return json_of(result); }
Json to_json(const result::Artifacts& artifacts) { return json_of(artifacts); }
Json to_json(const result::Accuracy& accuracy) { return json_of(accuracy); }
Json to_json(const result::Toolchain& toolchain) { return json_of(toolchain); }

const Json& blank_result() {
  static const Json blank = to_json(result::Result());
  return blank;
}

Json summary_of(const Json& result) { return without_bulk<result::Result>(result); }

bool is_from_earlier_engine(const Json& run) {
  const auto toolchain = run.find("toolchain");
  return toolchain != run.end() && toolchain->is_object() && !toolchain->contains("engine");
}

}  // namespace opclock
