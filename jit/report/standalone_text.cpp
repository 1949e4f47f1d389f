#include "jit/report/standalone_text.hpp"

#include <format>

namespace opclock {

std::string literal(std::string_view text) {
  std::string quoted = "\n    \"";
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '\n') {
      quoted += at + 1 == text.size() ? "\\n" : "\\n\"\n    \"";
    } else if (byte == '"' || byte == '\\' || (byte == '?' && quoted.back() == '?')) {
      quoted += {'\\', byte};
    } else {
      quoted +=
          byte >= ' ' && byte <= '~' ? std::string(1, byte) : std::format("\\{:03o}", static_cast<unsigned char>(byte));
    }
  }
  return quoted + '"';
}

std::string figures_comment(const Json& result) {
  std::string text;
  for (const auto& [path, unit] :
       {std::pair{"/latency/cycles", "cycles"}, {"/throughput/per_cycle_per_sm", "per cycle per SM"}}) {
    const Json::json_pointer figure(path);
    if (!result.contains(figure) || !result.at(figure).is_number()) continue;
    text += std::format("{}{} {}", text.empty() ? "// The run measured " : " and ", result.at(figure).dump(), unit);
  }
  return text.empty() ? text : text + ".\n";
}

}  // namespace opclock
