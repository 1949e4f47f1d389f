#pragma once

#include <string>

#include "jit/proof/yardstick.hpp"
#include "jit/report/source_lines.hpp"
#include "jit/support/json.hpp"

namespace opclock {

/// A run's `sass`: one evaluation, without the harness's instructions.
Json evaluation_listing(const Yardstick& yardstick, const SourceLines& source_lines = {});

/// A whole kernel, with addresses.
std::string kernel_listing(const KernelCode& code);

/// The expression's instructions that are the same for each evaluation, in the loop or before it.
std::vector<NodeId> hoisted_nodes(const Yardstick& yardstick);

}  // namespace opclock
