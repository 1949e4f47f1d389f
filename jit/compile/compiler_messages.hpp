#pragma once

// What the daemon and a compiler send each other, beside plain strings.

#include <map>
#include <string>
#include <string_view>

#include "jit/compile/compile_job.hpp"
#include "jit/process/descriptor.hpp"

namespace opclock {

// Unpacking drops what is malformed: a compiler that has run a user's code is not trusted.
std::string pack_repairs(const Repairs& repairs);
Repairs unpack_repairs(std::string_view bytes);
std::string pack_macros(const Macros& macros);
Macros unpack_macros(std::string_view bytes);
std::string pack_names(const Names& names);
Names unpack_names(std::string_view bytes);

/// The files in one file in memory, so that a compiler touches only those that it includes.
Descriptor files_in_memory(const Files& files);
/// Maps such a file for the rest of the process's life.
std::map<std::string_view, std::string_view> map_files(int descriptor);

/// Equal for equal paths and contents, and for no others.
std::string digest_of(const Files& files);

}  // namespace opclock
