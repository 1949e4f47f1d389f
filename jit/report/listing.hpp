#pragma once

#include <string>
#include <vector>

#include "jit/proof/timed_loop.hpp"
#include "jit/report/source_lines.hpp"
#include "jit/result/result.hpp"

namespace opclock {

/// One evaluation, without the harness's instructions. `copy` is its work and the loop-invariant instructions that it
/// repeats, in order.
result::Sass evaluation_listing(const TimedLoop& loop, const std::vector<NodeId>& copy,
                                const SourceLines& source_lines = {});

/// A whole kernel, with addresses.
std::string kernel_listing(const KernelCode& code);

}  // namespace opclock
