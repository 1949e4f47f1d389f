#include "server/http/openapi.hpp"

#include <algorithm>
#include <string>

#include "jit/result/schema.hpp"
#include "jit/support/embedded.hpp"

namespace opclock {
namespace {

void inherit(Json& schema, const Json& schemas, const std::string& keyword, bool required) {
  if (!schema.contains(keyword)) return;
  const Json& base = schemas.at(schema[keyword].get<std::string>());
  schema.erase(keyword);
  for (const auto& [name, property] : base.at("properties").items()) {
    if (!schema["properties"].emplace(name, Json(property)).second) continue;
    if (required && std::ranges::contains(base.at("required"), Json(name))) schema["required"].push_back(name);
  }
}

}  // namespace

Json openapi_document() {
  Json document = Json::parse(embedded_file("server/http/openapi.json"));
  Json schemas = result_schemas();
  schemas.merge_patch(document["components"]["schemas"]);
  for (Json& schema : schemas) {
    inherit(schema, schemas, "x-members-of", true);
    inherit(schema, schemas, "x-optional-members-of", false);
  }
  document["components"]["schemas"] = std::move(schemas);
  return document;
}

}  // namespace opclock
