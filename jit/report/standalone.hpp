#pragma once

#include <string>
#include <vector>

#include "jit/measure/builder.hpp"
#include "jit/support/json.hpp"

namespace opclock {

// standalone_source() joins stored text and reads no template, so a run's file outlives changes to the templates.

/// The artifact `harness`: the part of a stand-alone file that is the same for every run of a release.
const std::string& standalone_harness();

/// The artifact `standalone`: the run's own parts of the file, and where the prelude lies in the artifact `source`.
Json standalone_parts(const Subject& subject, const std::string& arch, const std::vector<Built>& latencies,
                      const std::vector<Built>& throughputs);

}  // namespace opclock
