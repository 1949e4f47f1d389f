#pragma once

#include "jit/result/result.hpp"
#include "jit/support/json.hpp"

namespace opclock {

Json to_json(const result::Result& result);
Json to_json(const result::Artifacts& artifacts);
Json to_json(const result::Accuracy& accuracy);
Json to_json(const result::Toolchain& toolchain);

/// The members that the JSON of every result has, as they are while nothing is known.
const Json& blank_result();

/// The JSON of a result without its bulk.
Json summary_of(const Json& result);

/// Whether the engine of opclock 0.1.0 made a run or a result. One that never reached an engine has no toolchain.
bool is_from_earlier_engine(const Json& run);

}  // namespace opclock
