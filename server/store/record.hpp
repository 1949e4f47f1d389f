#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "jit/support/json.hpp"

namespace opclock {

/// How a run ended, in the form in which it is stored.
struct RunEnding {
  /// Empty, as is the rest, while the run has not ended.
  std::string status;
  std::string finished_at;
  /// JSON text of the result without its bulk.
  std::string summary;
  /// Compressed JSON text.
  std::string result;
  std::string artifacts;
  /// The member of that name, which is taken out of the artifacts so that it is stored once. May be empty.
  std::string harness;
};

struct RunRecord {
  std::int64_t seq = 0;
  std::string id;
  std::string batch;
  std::string author;
  std::string created_at;
  Json request;
  RunEnding ending;
  /// Until it ends: which GPUs may take it (see Target), and how far it has come.
  std::string target;
  std::string stage;
  /// JSON text of the result so far, or empty.
  std::string partial;
  /// JSON text of notes about how it was submitted, which its result will get.
  std::string notes = "[]";

  [[nodiscard]] bool ended() const { return !ending.status.empty(); }
};

/// Compact JSON. Bytes that are not UTF-8, as a compiler's log may have, are replaced.
std::string json_text(const Json& json);

/// JSON text of a result with every member present, null where `result` lacks it.
std::string result_text(const Json& result);
std::string summary_text(const Json& result);

RunEnding make_ending(std::string status, const Json& result, const Json& artifacts);
/// The result of a run that has nothing but an error.
Json error_result(std::string_view code, std::string_view message);

/// With zstd, as RunEnding::result and RunEnding::artifacts are.
std::string compress(std::string_view text);
std::string decompress(std::string_view packed);

/// Equal for requests that measure the same thing, whoever sent them and whichever GPU they ask for.
std::string fingerprint(const Json& request);

}  // namespace opclock
