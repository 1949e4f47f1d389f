#include "server/cli/input_files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <format>
#include <fstream>
#include <stdexcept>

#include "server/compare/text.hpp"

namespace opclock {
namespace {

constexpr std::size_t max_file_mb = 64;
constexpr int max_depth = 16;

/// Comments are allowed. The depth is capped, since copying a very deep value overflows the stack.
Json parse(std::string_view text, const std::string& path, bool allow_exceptions) {
  const auto limit_depth = [&path](int depth, Json::parse_event_t, const Json&) {
    if (depth > max_depth) throw std::runtime_error(std::format("{} is nested more than {} deep", path, max_depth));
    return true;
  };
  try {
    return Json::parse(text, limit_depth, allow_exceptions, true);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw std::runtime_error(std::format("{}: {}", path, one_line(reason.substr(reason.find("] ") + 2), 300)));
  }
}

std::vector<Json> parse_values(std::string_view text, const std::string& path) {
  const auto lines = lines_of(text);
  const auto is_blank = [](std::string_view line) {
    const std::string words = one_line(line);
    return words.empty() || words.starts_with("//");
  };
  const auto first = std::ranges::find_if_not(lines, is_blank);
  if (first == lines.end()) return {};
  if (!parse(*first, path, false).is_object()) {
    Json whole = parse(text, path, true);
    return whole.is_array() ? std::move(whole.get_ref<Json::array_t&>()) : std::vector<Json>(1, whole);
  }
  std::vector<Json> values;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (!is_blank(lines[line])) values.push_back(parse(lines[line], std::format("{}, line {}", path, line + 1), true));
  }
  return values;
}

}  // namespace

std::string read_text_file(const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  std::string text;
  for (std::array<char, 65536> block{}; file;) {
    file.read(block.data(), block.size());
    text.append(block.data(), file.gcount());
    if (text.size() > max_file_mb << 20) throw std::runtime_error(std::format("{} is over {} MB", path, max_file_mb));
  }
  if (!file.eof()) throw std::runtime_error(std::format("cannot read {}: {}", path, std::strerror(errno)));
  if (text.contains('\0')) throw std::runtime_error(std::format("{} is UTF-16 or binary; save it as UTF-8", path));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::vector<Json> read_json_objects(const std::string& path) {
  std::vector<Json> values = parse_values(read_text_file(path), path);
  if (values.empty()) throw std::runtime_error(std::format("{} is empty", path));
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (!values[at].is_object()) throw std::runtime_error(std::format("{}: entry {} is not an object", path, at + 1));
  }
  return values;
}

}  // namespace opclock
