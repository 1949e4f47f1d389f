#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "jit/compile/compile_job.hpp"
#include "jit/source/names.hpp"

namespace opclock {

/// The files that every compile can include: the harness, and stand-ins for the host headers that people paste.
const std::vector<SourceFile>& built_in_headers();

/// The headers that declare names which the code uses, leaving out names that it declares itself.
std::vector<std::string> headers_needed(const Names& used, const Names& declared);

/// The `#include` line for a built-in header or one of the toolkit's. No file of a request can take a built-in's place.
std::string include_line(std::string_view header);

/// Whether `<name>` takes little time to parse, and needs nothing of the device runtime.
bool is_small_header(std::string_view quoted_name);

}  // namespace opclock
