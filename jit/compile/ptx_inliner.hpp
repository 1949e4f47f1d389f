#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <vector>

#include "jit/source/ptx_input.hpp"
#include "jit/support/error.hpp"

namespace opclock {

/// NVRTC's PTX with the inputs' data, and with their functions in the place of each call. ptxas would keep the calls.
std::expected<std::string, Diagnostic> inline_ptx(std::string_view ptx, const std::vector<PtxInput>& inputs);

}  // namespace opclock
