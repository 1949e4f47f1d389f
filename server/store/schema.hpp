#pragma once

#include <span>
#include <string_view>

#include "server/store/database.hpp"

namespace opclock {

/// What takes the schema from one version to the next: statements for both databases, then those for each.
struct SchemaStep {
  std::string_view both;
  std::string_view sqlite;
  std::string_view postgres;
  /// Whether the text that a search looks in has changed. It is written anew after the last step.
  bool reindex = false;
};

/// Step N makes version N + 1. A step that has been released never changes: append another.
std::span<const SchemaStep> schema_steps();

/// Applies the steps that the database lacks, all or none. Throws if it has had more steps than these.
void migrate(Database& database, std::span<const SchemaStep> steps);

}  // namespace opclock
