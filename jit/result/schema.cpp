#include "jit/result/schema.hpp"

#include <ranges>
#include <source_location>
#include <string>
#include <string_view>
#include <type_traits>

#include "jit/result/reflection.hpp"

namespace opclock {
namespace {

/// GCC and clang both end a function's name with "T = opclock::result::Sass" and a bracket or semicolon.
template <typename T>
std::string name_of() {
  std::string_view name = std::source_location::current().function_name();
  name.remove_prefix(name.find("T = "));
  name = name.substr(0, name.find_first_of(";]"));
  return std::string(name.substr(name.rfind(':') + 1));
}

template <typename T>
Json schema_of(Json& components, std::string_view words = "");

template <typename T>
Json object_schema(Json& components) {
  Json schema{
      {"type", "object"}, {"properties", Json::object()}, {"required", Json::array()}, {"additionalProperties", false}};
  result::for_each_member(T(), [&]<typename Member>(std::string_view name, const Member&, const result::About& about) {
    Json property = schema_of<Member>(components, about.words);
    if (about.presence == result::Presence::when_set) property = Json(property.at("anyOf").at(0));
    if (!about.text.empty()) property["description"] = about.text;
    schema["properties"][name] = std::move(property);
    if (about.presence == result::Presence::always) schema["required"].push_back(name);
  });
  return schema;
}

/// Adds the structs that it meets to `components`.
template <typename T>
Json schema_of(Json& components, std::string_view words) {
  if constexpr (result::is_optional<T>) {
    return {{"anyOf", {schema_of<typename T::value_type>(components, words), {{"type", "null"}}}}};
  } else if constexpr (result::is_map<T>) {
    return {{"type", "object"}, {"additionalProperties", schema_of<typename T::value_type::second_type>(components)}};
  } else if constexpr (result::is_vector<T>) {
    return {{"type", "array"}, {"items", schema_of<typename T::value_type>(components, words)}};
  } else if constexpr (std::is_aggregate_v<T>) {
    components[name_of<T>()] = object_schema<T>(components);
    return {{"$ref", "#/components/schemas/" + name_of<T>()}};
  } else if constexpr (std::is_arithmetic_v<T>) {
    return {{"type", std::is_same_v<T, bool> ? "boolean" : std::is_integral_v<T> ? "integer" : "number"}};
  } else {
    static_assert(std::is_same_v<T, std::string>);
    Json schema{{"type", "string"}};
    for (const auto word : std::views::split(words, ' ')) schema["enum"].push_back(std::string_view(word));
    return schema;
  }
}

}  // namespace

Json result_schemas() {
  Json components = Json::object();
  schema_of<result::Result>(components);
  schema_of<result::Artifacts>(components);
  return components;
}

}  // namespace opclock
