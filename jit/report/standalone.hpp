#pragma once

#include <vector>

#include "jit/measure/figures.hpp"
#include "jit/result/result.hpp"

namespace opclock {

/// Adds the parts of the file that repeats a run. standalone_source() joins them and reads no template, so a run's file
/// outlives changes to the templates. The author's code is in it only as PTX, so none of it can run on the host.
/// `figures`, once they are known, say which of them came from a script.
void add_standalone(result::Artifacts& artifacts, const Evaluation& evaluation, const Candidate* latency,
                    const std::vector<const Candidate*>& throughputs, const Figures& figures);

}  // namespace opclock
