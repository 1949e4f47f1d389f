#pragma once

#include <string>
#include <string_view>

#include "jit/support/json.hpp"

// A change to what is stored here needs a schema step with `reindex`.
namespace opclock {

/// Text as it is stored for searching, and as it is looked for: lower case, and with nothing that LIKE would take for
/// a wildcard. An ESCAPE clause would keep SQLite from using its index.
std::string searchable(std::string_view text);

/// All that can be searched of a run, and of its GPU. `result` is null until the run ends.
std::string search_words(const Json& request, const Json& result);
std::string search_gpu(const Json& result);

/// What to look for in search_words to find one word.
std::string search_word(std::string_view word);

}  // namespace opclock
