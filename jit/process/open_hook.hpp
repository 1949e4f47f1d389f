#pragma once

#include <functional>
#include <string>

namespace opclock {

/// Calls `action` once, when any library in this single-threaded process is about to fopen() `path`.
void before_opening(std::string path, std::function<void()> action);

}  // namespace opclock
