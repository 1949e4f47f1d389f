#include "jit/compile/include_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <utility>

#include "jit/process/descriptor.hpp"
#include "jit/source/header_paths.hpp"
#include "jit/source/headers.hpp"

namespace opclock {
namespace {

using Kind = FileView::File::Kind;

const std::string head_path = std::format("{}source/<head>", memory_root);
const std::string rest_path = std::format("{}source/<rest>", memory_root);

bool is_below(std::string_view path, const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return path.starts_with(folder) && path.substr(folder.size()).starts_with('/');
  });
}

std::optional<std::string> read_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (fstat(file.get(), &status) < 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  std::string text(status.st_size, '\0');
  if (read(file.get(), text.data(), text.size()) != status.st_size) return std::nullopt;
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

/// The line of a header that includes `path`, or 0.
int line_including(std::string_view includer, std::string_view text, std::string_view path) {
  if (!text.contains(path.substr(path.rfind('/') + 1))) return 0;
  for (const Token& token : tokenize_header(text)) {
    const std::string_view quoted = included_header(token);
    if (quoted.empty()) continue;
    const std::string_view name = quoted.substr(1, quoted.size() - 2);
    if (path == name || path.ends_with(std::format("/{}", name)) ||
        path == normal_path(std::format("{}/{}", includer.substr(0, includer.rfind('/')), name)))
      return diagnostic_at(text, token.offset, "", "").line;
  }
  return 0;
}

}  // namespace

std::vector<std::string> Libraries::include_path() const {
  std::vector<std::string> folders;
  for (const std::string_view folder : {files_folder, stand_in_folder})
    folders.emplace_back(folder.substr(0, folder.size() - 1));
  folders.insert(folders.end(), operator_folders.begin(), operator_folders.end());
  folders.insert(folders.end(), toolkit_folders.begin(), toolkit_folders.end());
  return folders;
}

IncludeFiles::IncludeFiles(const Libraries& libraries, Order order, std::function<std::string()> get_rest)
    : libraries_(libraries),
      head_(std::move(order.head)),
      get_rest_(std::move(get_rest)),
      macros_(std::move(order.macros)),
      repairs_(std::move(order.repairs)) {
  for (const SourceFile& file : libraries.built_in)
    in_memory_.emplace(std::string(file.is_harness ? harness_folder : stand_in_folder) + file.name, file.text);
  for (const auto& [path, text] : order.files) in_memory_.emplace(std::string(files_folder).append(path), text);
  in_memory_.emplace(head_path, head_);
  in_memory_.emplace(rest_path, rest_path);
}

std::string IncludeFiles::main_source() {
  return std::format("#include \"{}\"\n#include \"{}\"\n", head_path, rest_path);
}

bool IncludeFiles::is_toolkit(std::string_view path) const {
  return path.starts_with(harness_folder) || path.starts_with(stand_in_folder) ||
         is_below(path, libraries_.toolkit_folders);
}

FileView::File IncludeFiles::look_up(std::string_view path) {
  if (!path.starts_with('/')) return {};
  if (!path.starts_with(memory_root)) return {Kind::on_disk};
  const auto found = in_memory_.find(normal_path(path));
  return found == in_memory_.end() ? File() : File{Kind::in_memory, found->second};
}

std::string_view IncludeFiles::text_of(const std::string& path) {
  Opened& file = opened_.at(path);
  if (!file.text) {
    file.changed = read_file(path).value_or("");
    file.text = file.changed;
  }
  return *file.text;
}

void IncludeFiles::prepare(const std::string& path, Opened& file) {
  const bool toolkit = is_toolkit(path);
  if (toolkit && macros_.all().empty() && !std::ranges::contains(repairs_, path, &Repair::path)) return;
  const auto change = [&](std::optional<std::string> text) {
    if (!text) return;
    file.changed = std::move(*text);
    file.text = file.changed;
  };
  const bool is_head = path == head_path;
  if (!toolkit && !is_head) change(without_kernels(text_of(path)));
  change(repaired(path, text_of(path), repairs_));

  using Reader = HeaderMacros::Reader;
  auto [before, after] = macros_.frame(text_of(path), is_head   ? Reader::prelude
                                                      : toolkit ? Reader::toolkit
                                                                : Reader::project);
  for (const Repair& repair : repairs_) {
    if (is_head && repair.kind == Repair::Kind::include) before += include_line(repair.name);
  }
  if (is_head || !before.empty()) {
    file.framed =
        std::format("{}#line 1 \"{}\"\n{}{}", before, is_head ? source_file_name : path, text_of(path), after);
  }
}

FileView::File IncludeFiles::open(std::string_view given) {
  const File found = look_up(given);
  if (found.kind == Kind::absent) return found;
  const std::string path = normal_path(given);
  if (path == rest_path) {
    if (get_rest_) {
      rest_ = std::format("#line {} \"{}\"\n{}", std::ranges::count(head_, '\n') + 1, source_file_name,
                          std::exchange(get_rest_, nullptr)());
      macros_.leave_to_source();
    }
    return {Kind::in_memory, rest_};
  }
  auto known = opened_.find(path);
  if (known == opened_.end()) {
    const bool is_library = is_below(path, libraries_.toolkit_folders) || is_below(path, libraries_.operator_folders);
    if (found.kind == Kind::on_disk && (!is_library || access(path.c_str(), R_OK) < 0)) return found;
    known = opened_.emplace(path, Opened{.order = opened_.size()}).first;
    if (found.kind == Kind::in_memory) known->second.text = found.text;
    prepare(path, known->second);
  }
  const Opened& file = known->second;
  if (!file.framed.empty()) return {Kind::in_memory, file.framed};
  return file.text ? File{Kind::in_memory, *file.text} : found;
}

std::optional<LogPlace> IncludeFiles::includer_of(const std::string& path) {
  const auto header = opened_.find(path);
  if (header == opened_.end()) return std::nullopt;
  // An earlier header with such a line would have included it first, unless an #if kept it from that.
  std::map<std::size_t, std::string, std::greater<>> earlier;
  for (const auto& [other, file] : opened_) {
    if (file.order < header->second.order) earlier.emplace(file.order, other);
  }
  for (const std::string& other : earlier | std::views::values) {
    if (const int line = line_including(other, text_of(other), path))
      return LogPlace{other == head_path ? std::string(source_file_name) : other, line};
  }
  return std::nullopt;
}

std::string IncludeFiles::explained(std::string log) {
  std::string chains;
  std::set<std::string> seen;
  for (const LogEntry& entry : parse_log(log) | std::views::filter(&LogEntry::is_error)) {
    for (std::string path :
         {entry.place.file, entry.instantiated_at.empty() ? "" : entry.instantiated_at.back().file}) {
      while (seen.insert(path).second) {
        const std::optional<LogPlace> includer = includer_of(path);
        if (!includer) break;
        chains += inclusion_line(std::exchange(path, includer->file), *includer);
      }
    }
  }
  log += chains;
  // A folder may lie in one that comes before it, as the toolkit's cccl does.
  const std::vector<std::string> folders = libraries_.include_path();
  for (const std::string& folder : folders | std::views::reverse) {
    if (folder.starts_with(memory_root)) continue;
    for (std::size_t at = 0; (at = log.find(folder + '/', at)) != std::string::npos; at += library_folder.size())
      log.replace(at, folder.size() + 1, library_folder);
  }
  return log;
}

Repairs IncludeFiles::repairs_for(std::string_view log, bool is_cpp20) {
  const auto starts_in_header = [](const LogEntry& entry) {
    return entry.is_error() && entry.place.line != 0 &&
           !(entry.instantiated_at.empty() ? entry.place : entry.instantiated_at.back()).in_source();
  };
  if (std::ranges::none_of(parse_log(log), starts_in_header)) return {};
  OpenedHeaders headers;
  MacroTable macros;
  for (const std::string& path : opened_ | std::views::keys) macros.add_header(headers[path] = text_of(path));
  for (const auto& [name, value] : macros_.all()) macros.add(name, value);
  Repairs repairs = find_repairs(log, headers, macros, repairs_, is_cpp20);
  for (Repair& repair : repairs) repair.cause = explained(std::move(repair.cause));
  return repairs;
}

}  // namespace opclock
