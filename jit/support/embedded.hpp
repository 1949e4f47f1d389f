#pragma once

#include <map>
#include <string_view>

namespace opclock {

using EmbeddedFiles = std::map<std::string_view, std::string_view>;

/// The files built into the executable, by name: "templates/opclock.cuh".
const EmbeddedFiles& embedded_files();

/// Throws std::out_of_range for a name that was not embedded.
inline std::string_view embedded_file(std::string_view name) { return embedded_files().at(name); }

}  // namespace opclock
