// Any JSON is refused or becomes a request, and posting that request again gives the same one.

#include <cstdint>
#include <cstdlib>

#include "jit/request/request.hpp"

using namespace opclock;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Json body = Json::parse(data, data + size, nullptr, false);
  if (body.is_discarded()) return -1;
  const auto request = parse_request(body);
  // dump() throws on a message that was cut within a character.
  if (!request) {
    static_cast<void>(Json(request.error().message).dump());
    return 0;
  }

  const auto runs = expand_sweep(*request);
  if (runs.empty() || runs.size() > max_runs_per_call) std::abort();
  const Json filled = Json::parse(to_json(runs.back()).dump());
  if (to_json(parse_request(filled).value()) != filled) std::abort();
  return 0;
}
