#pragma once

#include <filesystem>

// SQLite needs room on the disk even to open a database or delete from it. The reserve is a file that holds such room
// back until the disk is full. Neither function throws.
namespace opclock {

/// Makes the file as large as it should be, but leaves at least as much free as it holds.
void fill_reserve(const std::filesystem::path& file);

/// Frees a little of it. False if nothing is left.
bool draw_on_reserve(const std::filesystem::path& file);

}  // namespace opclock
