#pragma once

#include <string_view>

#include "jit/gpu/driver.hpp"
#include "jit/support/error.hpp"

namespace opclock {

/// Names in plain words what a driver error means for a job. `printed` is what its kernels wrote, asserts included.
Error explain_fault(const DriverError& error, std::string_view printed);

}  // namespace opclock
