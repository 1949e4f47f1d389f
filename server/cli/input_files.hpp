#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "jit/support/json.hpp"

namespace opclock {

// "-" is the standard input. Failures are thrown, with the file's name.

/// What messages call it.
std::string input_name(const std::string& path);
std::ifstream open_input(const std::string& path);

/// UTF-8, without a byte-order mark.
std::string read_text_file(const std::string& path);

/// The bytes of a header or PTX file. Those that are not UTF-8, as a name in a Latin-1 comment, are replaced.
std::string read_source_file(const std::string& path);

/// The objects in a file that holds one, an array of them, or one after another as in JSON Lines. Never empty.
std::vector<Json> read_json_objects(const std::string& path);

}  // namespace opclock
