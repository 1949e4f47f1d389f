#include "jit/engine.hpp"

namespace opclock {

std::string standalone_source(const Json& /*result*/, const Json& artifacts) { return artifacts.at("source").get<std::string>(); }

}  // namespace opclock
