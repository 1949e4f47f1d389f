#pragma once

#include <optional>

namespace opclock {

/// The engine's children are copies of the running executable, so every main() calls this first. In such a child it
/// does the child's work and returns the exit status; anywhere else it returns nothing.
std::optional<int> run_child_role(int argc, char** argv);

}  // namespace opclock
