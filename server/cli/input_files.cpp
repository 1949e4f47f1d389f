#include "server/cli/input_files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <format>
#include <stdexcept>

#include "server/input/json_reader.hpp"
#include "server/input/slips.hpp"
#include "server/store/record.hpp"

namespace opclock {
namespace {

constexpr std::size_t max_file_mb = 64;

std::string read_bytes(const std::string& path) {
  std::ifstream file = open_input(path);
  std::string bytes;
  for (std::array<char, 65536> block{}; file;) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), file.gcount());
    if (bytes.size() > max_file_mb << 20)
      throw std::runtime_error(std::format("{} is over {} MB", input_name(path), max_file_mb));
  }
  return bytes;
}

}  // namespace

std::string input_name(const std::string& path) { return path == "-" ? "the standard input" : path; }

std::ifstream open_input(const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  // A folder opens, and fails only when it is read.
  file.peek();
  if (file.fail()) throw std::runtime_error(std::format("cannot read {}: {}", input_name(path), std::strerror(errno)));
  file.exceptions(std::ios::badbit);
  return file;
}

std::string read_text_file(const std::string& path) {
  std::string text = read_bytes(path);
  if (const auto cause = why_not_text(text)) throw std::runtime_error(std::format("{} {}", input_name(path), *cause));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::string read_source_file(const std::string& path) {
  std::string bytes = read_bytes(path);
  if (bytes.contains('\0')) throw std::runtime_error(std::format("{} {}", path, why_not_text(bytes).value_or("")));
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) return bytes;
  return Json::parse(json_text(bytes));
}

std::vector<Json> read_json_objects(const std::string& path) {
  const std::string name = input_name(path);
  auto whole = read_json(read_bytes(path), name);
  if (!whole) throw std::runtime_error(whole.error().message);
  std::vector<Json> values = whole->is_array() ? std::move(whole->get_ref<Json::array_t&>()) : std::vector(1, *whole);
  if (values.empty()) throw std::runtime_error(std::format("{} is empty", name));
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (!values[at].is_object()) throw std::runtime_error(std::format("{}: entry {} is not an object", name, at + 1));
  }
  return values;
}

}  // namespace opclock
