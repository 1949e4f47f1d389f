#pragma once

#include "jit/result/result.hpp"
#include "jit/support/json.hpp"

namespace opclock {

Json to_json(const result::Result& result);
Json to_json(const result::Artifacts& artifacts);
Json to_json(const result::Accuracy& accuracy);
Json to_json(const result::Toolchain& toolchain);

}  // namespace opclock
