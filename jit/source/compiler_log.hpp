#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opclock {

struct LogPlace {
  /// A normal path.
  std::string file;
  /// 0 for the assembler, the linker and the optimiser, which name no line of the source.
  int line = 0;

  /// Whether it is in the job's source, not in a header.
  [[nodiscard]] bool in_source() const { return file.ends_with(".cu") && !file.starts_with('/'); }
};

/// One message of a log: `file(12): error: text`, then the quoted line, a caret, and where it was instantiated.
struct LogEntry {
  LogPlace place;
  /// In bytes.
  int column = 1;
  std::string_view severity;
  std::string_view message;
  std::string_view quoted_line;
  /// From the innermost outwards.
  std::vector<LogPlace> instantiated_at;
  /// All of its lines.
  std::string_view text;

  [[nodiscard]] bool is_error() const { return severity.contains("error"); }
  /// What the message has in double quotes, each without its scope and its template or function arguments.
  [[nodiscard]] std::vector<std::string_view> quoted_names() const;
};

/// The entries are views of the log.
std::vector<LogEntry> parse_log(std::string_view log);

/// A line for the log, which says where a header was included. NVRTC does not.
std::string inclusion_line(std::string_view header, const LogPlace& place);

/// The `#include` lines that led to a header, from the nearest outwards, as far as the log has them.
std::vector<LogPlace> include_chain(const std::vector<LogEntry>& log, std::string_view header);

}  // namespace opclock
