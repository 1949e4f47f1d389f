#include "jit/request/files.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <ranges>

namespace opclock {
namespace {

constexpr std::size_t max_path_bytes = 512;

std::unexpected<Error> refusal(std::string_view path, std::string_view flaw, const char* code = "bad_request") {
  const std::string shown = Json(path.substr(0, 120)).dump(-1, ' ', false, Json::error_handler_t::replace);
  return std::unexpected(Error{code, std::format("files: {} {}", shown, flaw), {}});
}

/// A path is only ever a name for #include to find, so it has one spelling and can stand between quotes or brackets.
std::expected<std::string, Error> clean_path(std::string_view path) {
  if (path.size() > max_path_bytes)
    return refusal(path, std::format("has {} bytes; the limit is {}", path.size(), max_path_bytes), "too_large");
  if (path.starts_with('/')) return refusal(path, "must be relative, as #include names it");
  if (path.contains('\\')) return refusal(path, "must have / between its folders, not a backslash");
  if (std::ranges::any_of(path, [](unsigned char c) { return std::iscntrl(c) || c == '"' || c == '<' || c == '>'; }))
    return refusal(path, "may not have a quote, an angle bracket or a control character in its path");
  std::string clean;
  std::string_view name;
  for (const auto part : std::views::split(path, '/')) {
    name = std::string_view(part);
    if (name == "..") return refusal(path, "may not have .. in its path: name the files from a folder above them all");
    if (!name.empty() && name != ".") clean.append(clean.empty() ? "" : "/").append(name);
  }
  if (name.empty() || name == ".") return refusal(path, "does not name a file");
  return clean;
}

std::expected<SentFile, Error> parse_file(std::string_view path, const Json& content) {
  if (content.is_string()) {
    const auto& text = content.get_ref<const std::string&>();
    if (text.contains('\0')) return refusal(path, "has NUL characters, as UTF-16 and binary files do");
    return SentFile{.text = std::make_shared<const std::string>(clean_file_text(text))};
  }
  const auto digest = content.find("sha256");
  if (content.size() != 1 || digest == content.end() || !digest->is_string() || !is_digest(digest->get<std::string>()))
    return refusal(path, R"(must be its text, or {"sha256": "..."} with 64 digits in lower-case hexadecimal)");
  return SentFile{.sha256 = *digest};
}

}  // namespace

std::expected<SentFiles, Error> parse_files(const Json& files) {
  if (!files.is_object())
    return std::unexpected(Error{"bad_request", R"(files must be an object such as {"lib/f.h": "..."})", {}});
  std::size_t bytes = 0;
  for (const Json& content : files) bytes += content.is_string() ? content.get_ref<const std::string&>().size() : 0;
  if (const auto fits = check_files_size(files.size(), bytes); !fits) return std::unexpected(fits.error());

  SentFiles parsed;
  for (const auto& [given, content] : files.items()) {
    const auto path = clean_path(given);
    if (!path) return std::unexpected(path.error());
    auto file = parse_file(given, content);
    if (!file) return std::unexpected(file.error());
    if (!parsed.emplace(*path, std::move(*file)).second) return refusal(*path, "is given twice");
  }
  for (const auto& [path, file] : parsed) {
    const auto inside = parsed.lower_bound(path + '/');
    if (inside != parsed.end() && inside->first.starts_with(path + '/')) return refusal(path, "is a folder too");
  }
  return parsed;
}

std::expected<void, Error> check_files_size(std::size_t count, std::size_t bytes) {
  if (count <= max_files && bytes <= max_files_bytes) return {};
  const std::string limit =
      count > max_files ? std::format("{} files", max_files) : std::format("{} MiB of files", max_files_bytes >> 20U);
  return std::unexpected(Error{"too_large", "a request may have at most " + limit, {}});
}

std::string clean_file_text(std::string_view text) {
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  std::string clean;
  clean.reserve(text.size());
  for (std::size_t end = 0; (end = text.find('\r')) != std::string_view::npos;) {
    clean.append(text.substr(0, end)).push_back('\n');
    text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  clean.append(text);
  return clean;
}

bool is_digest(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace opclock
