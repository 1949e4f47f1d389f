#include "server/cli/checkout.hpp"

#include <algorithm>
#include <format>
#include <stdexcept>

#include "jit/request/flags.hpp"
#include "server/cli/input_files.hpp"
#include "server/compare/text.hpp"
#include "server/files/include_scan.hpp"
#include "server/store/record.hpp"

namespace opclock {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> take_paths(Json& object, const char* name, const std::string& file) {
  if (!object.contains(name)) return {};
  const Json paths = object[name].is_array() ? object[name] : Json::array({object[name]});
  object.erase(name);
  if (!std::ranges::all_of(paths, &Json::is_string))
    throw std::runtime_error(std::format(R"({}: "{}" must be a path, or an array of paths)", input_name(file), name));
  return paths;
}

Includes take_includes(Json& object, const std::string& file) {
  const fs::path base = fs::path(file).parent_path();
  Includes includes;
  for (const std::string& folder : take_paths(object, "include_folders", file))
    includes.folders.push_back(base / folder);
  for (const std::string& name : take_paths(object, "include", file)) includes.files.push_back({name, base});
  return includes;
}

/// "-DNAME" for any spelling of a flag that defines NAME.
std::string macro_of(const Json& flag) {
  const std::string canonical = canonical_flag(as_text(flag)).value_or("");
  return canonical.starts_with("-D") ? canonical.substr(0, canonical.find('=')) : "";
}

/// A macro takes the place of an earlier definition, and leaves the other flags.
void add_macros(Json& request, const std::vector<std::string>& macros) {
  for (const std::string& macro : macros) {
    Json& flags = request["flags"];
    if (flags.is_null()) flags = Json::array();
    if (!flags.is_array()) return;
    const Json flag = "-D" + macro;
    std::erase_if(flags.get_ref<Json::array_t&>(),
                  [&](const Json& old) { return !macro_of(old).empty() && macro_of(old) == macro_of(flag); });
    flags.push_back(flag);
  }
}

/// What the search has to know of a request: the lines of its code that can lead to a header.
std::string directives_of(const Request& request, const FileSet& own_files) {
  std::string code = std::format("{}\n{}\n{}\n", request.prelude, request.setup, request.expr);
  for (std::string flag : request.flags) {
    if (flag.starts_with("-D") && flag.contains('='))
      code += "#define " + flag.replace(flag.find('='), 1, " ").substr(2) + '\n';
  }
  for (const SweepAxis& axis : request.sweep) {
    for (const std::string& value : axis.values) code += std::format("#define {} {}\n", axis.name, value);
  }
  for (const auto& [path, file] : own_files) code += file.text ? *file.text + '\n' : "";

  const auto spelling = [](const HeaderName& header) {
    return header.quoted ? '"' + header.name + '"' : '<' + header.name + '>';
  };
  const IncludeScan scan = scan_includes(code);
  std::string lines;
  for (const HeaderName& header : scan.includes) lines += std::format("#include {}\n", spelling(header));
  for (const std::string& macro : scan.computed) lines += std::format("#include {}\n", macro);
  for (const auto& [macro, header] : scan.macros) lines += std::format("#define {} {}\n", macro, spelling(header));
  return lines;
}

}  // namespace

std::vector<FileEntry> read_entries(const std::string& path) {
  std::vector<FileEntry> entries;
  Includes shared;
  for (Json& object : read_json_objects(path)) {
    Includes includes = take_includes(object, path);
    if (member(object, "request").is_object()) includes += take_includes(object["request"], path);
    if (object.empty() && !includes.empty()) {
      shared += includes;
    } else {
      entries.push_back({std::move(object), std::move(includes)});
    }
  }
  if (entries.empty()) throw std::runtime_error(std::format("{} has no request", input_name(path)));
  // An entry's own folders are searched first, and its own headers included last.
  for (FileEntry& entry : entries) {
    entry.includes += {.folders = shared.folders};
    entry.includes.files.insert(entry.includes.files.begin(), shared.files.begin(), shared.files.end());
  }
  return entries;
}

void Checkout::complete(Json& request, const Includes& own) {
  add_macros(request, options_.macros);
  Includes includes{.folders = {options_.folders.begin(), options_.folders.end()}};
  includes += own;
  for (const std::string& name : options_.files) includes.files.push_back({name, ""});
  const auto slim = separate_files(request, sets_).and_then([&] { return parse_slim_request(request); });
  if (!slim || includes.empty()) return;

  const auto own_files = sets_.find(slim->files);
  const bool has_own = own_files != sets_.end();
  const Found& found =
      find(includes, directives_of(slim->request, has_own ? own_files->second : FileSet()), has_own ? slim->files : "");
  // A stored set gives way, even if the checkout has nothing in its place.
  request.erase("files");
  if (!found.id.empty()) request["files"] = found.id;
  // A stored run's prelude has its lines already.
  std::string lines;
  for (const std::string& name : found.included) {
    const std::string line = std::format("#include \"{}\"", name);
    if (!std::ranges::contains(lines_of(lines + slim->request.prelude), line)) lines += line + '\n';
  }
  if (!lines.empty()) request["prelude"] = lines + slim->request.prelude;
}

const Checkout::Found& Checkout::find(const Includes& includes, const std::string& code, const std::string& own_files) {
  Json question = Json::array({code, own_files});
  for (const fs::path& folder : includes.folders) question.push_back(folder.string());
  for (const auto& [name, base] : includes.files) question.push_back(Json::array({name, base.string()}));
  const std::string key = json_text(question);
  if (const auto known = found_.find(key); known != found_.end()) return known->second;

  FoundHeaders headers = find_headers(includes, code);
  paths_read_.insert(paths_read_.end(), headers.paths.begin(), headers.paths.end());
  FileSet set = with_digests(std::move(headers.files));
  if (!own_files.empty()) {
    for (const auto& [path, file] : sets_.at(own_files)) set[path] = file;
  }
  // The paths must pass as they would at a daemon.
  if (const auto checked = parse_files(digests_json(set)); !checked) throw std::runtime_error(checked.error().message);
  const std::string id = set.empty() ? "" : id_of(set);
  if (!set.empty()) sets_.emplace(id, std::move(set));
  return found_[key] = {id, std::move(headers.included)};
}

}  // namespace opclock
