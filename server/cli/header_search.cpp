#include "server/cli/header_search.hpp"

#include <algorithm>
#include <deque>
#include <format>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <stdexcept>

#include "server/cli/input_files.hpp"
#include "server/files/include_scan.hpp"

// The compiler sees one tree, and looks for "name" beside its includer and then at the root. So each file gets one key
// in that tree, mostly its path under its folder, and the rare #include that would then miss is rewritten.
namespace opclock {
namespace {

namespace fs = std::filesystem;

bool leaves_root(const fs::path& path) { return path.is_absolute() || *path.lexically_normal().begin() == ".."; }

bool is_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing);
}

struct Source {
  /// Empty for the request's own code.
  fs::path path;
  std::string key;
  std::string text;
  IncludeScan scan;
  /// Its includes in order, each with what it leads to, or null if it is left to the compiler.
  std::vector<std::pair<HeaderName, const Source*>> links;
};

class Search {
 public:
  explicit Search(const Includes& includes) : includes_(includes) {}

  FoundHeaders run(const std::string& code) && {
    sources_.push_back({.text = code, .scan = scan_includes(code)});
    std::vector<const Source*> named;
    named.reserve(includes_.files.size());
    for (const Includes::File& file : includes_.files) named.push_back(find_named(file));
    for (std::size_t done = 0; done < sources_.size();) {
      for (; done < sources_.size(); ++done) follow(sources_[done]);
      follow_computed();
    }
    settle_keys();
    for (std::size_t at = 0; at < named.size(); ++at) {
      const std::string& name = named[at] ? named[at]->key : includes_.files[at].name;
      if (!name.ends_with(".ptx")) found_.included.push_back(name);
    }
    for (const Source& source : sources_ | std::views::drop(1)) add_file(source.key, rewritten(source));
    for (const auto& [header, target] : sources_[0].links) forward(header, sources_[0], target);
    for (const auto& [header, includer, target] : computed_) forward(header, *includer, target);
    return std::move(found_);
  }

 private:
  /// `spelled` is the key that would let the #include stay as it is.
  const Source* read(const fs::path& path, const fs::path& spelled) {
    const fs::path real = fs::canonical(path);
    if (const auto known = by_path_.find(real); known != by_path_.end()) return known->second;
    bytes_ += fs::file_size(real);
    if (const auto fits = check_files_size(by_path_.size() + 1, bytes_); !fits)
      throw std::runtime_error(std::format("{}, and {} is past that", fits.error().message, path.string()));
    Source& source = sources_.emplace_back(path, key_for(path, spelled), clean_file_text(read_source_file(path)));
    if (path.extension() != ".ptx") source.scan = scan_includes(source.text);
    found_.paths.push_back(path);
    return by_path_[real] = &source;
  }

  [[nodiscard]] std::string key_for(const fs::path& path, const fs::path& spelled) const {
    if (!spelled.empty() && !leaves_root(spelled)) return spelled.lexically_normal();
    return under_folder(path).value_or(path.filename());
  }

  [[nodiscard]] std::optional<fs::path> under_folder(const fs::path& path) const {
    for (const fs::path& folder : includes_.folders) {
      if (fs::path inner = fs::relative(path, folder); !inner.empty() && !leaves_root(inner)) return inner;
    }
    return std::nullopt;
  }

  const Source* find_in_folders(const std::string& name) {
    const auto [known, is_new] = in_folders_.try_emplace(name);
    for (const fs::path& folder : includes_.folders) {
      if (is_new && !known->second && is_file(folder / name)) known->second = read(folder / name, name);
    }
    return known->second;
  }

  const Source* find_named(const Includes::File& file) {
    if (const fs::path path = file.base / file.name; is_file(path))
      return read(path, under_folder(path).value_or(file.name));
    const Source* source = find_in_folders(file.name);
    // Any other header may be the toolkit's, or one that the daemon offers.
    if (!source && (leaves_root(file.name) || file.name.ends_with(".ptx") || fs::exists(file.base / file.name)))
      throw std::runtime_error(
          std::format("cannot include {}: there is no such file", (file.base / file.name).string()));
    return source;
  }

  const Source* find(const HeaderName& header, const Source& includer) {
    const fs::path name = header.name;
    if (name.empty() || name.is_absolute() || (includer.path.empty() && leaves_root(name))) return nullptr;
    if (const fs::path beside = includer.path.parent_path() / name;
        header.quoted && !includer.path.empty() && is_file(beside))
      return read(beside, fs::path(includer.key).parent_path() / name);
    return find_in_folders(header.name);
  }

  void follow(Source& source) {
    for (const HeaderName& header : source.scan.includes) source.links.emplace_back(header, find(header, source));
    for (const auto& [macro, header] : source.scan.macros) macros_.emplace(macro, std::pair{header, &source});
    for (const std::string& macro : source.scan.computed) macro_uses_.emplace_back(macro, &source);
  }

  void follow_computed() {
    computed_.clear();
    for (const auto& [macro, includer] : macro_uses_) {
      for (auto [value, end] = macros_.equal_range(macro); value != end; ++value) {
        const auto& [header, definer] = value->second;
        if (header.name.empty() || (definer->path.empty() && leaves_root(header.name))) continue;
        if (const Source* target = find(header, *includer)) computed_.emplace_back(header, includer, target);
      }
    }
  }

  /// No two files have one key, and none takes a name under which the folders have another file, or the compiler may.
  void settle_keys() {
    for (Source& source : sources_ | std::views::drop(1)) {
      const auto is_taken = [&] {
        const auto wanted = in_folders_.find(source.key);
        return by_key_.contains(source.key) || (wanted != in_folders_.end() && wanted->second != &source);
      };
      while (is_taken()) source.key.insert(0, "_/");
      by_key_[source.key] = &source;
    }
  }

  /// What the compiler will find.
  [[nodiscard]] const Source* look_up(const HeaderName& header, const Source& includer) const {
    const fs::path beside = fs::path(header.quoted ? includer.key : "").parent_path() / header.name;
    for (const fs::path& key : {beside, fs::path(header.name)}) {
      if (const auto found = by_key_.find(key.lexically_normal()); found != by_key_.end()) return found->second;
    }
    return nullptr;
  }

  [[nodiscard]] std::string rewritten(const Source& source) const {
    std::string text = source.text;
    for (const auto& [header, target] : source.links | std::views::reverse) {
      if (look_up(header, source) != target)
        text.replace(header.offset, header.size(), '<' + (target ? target->key : header.name) + '>');
    }
    return text;
  }

  /// For a name that cannot be rewritten, since it is in the request's code or comes from a macro.
  void forward(const HeaderName& header, const Source& includer, const Source* target) {
    if (target && look_up(header, includer) == nullptr && !leaves_root(header.name))
      add_file(fs::path(header.name).lexically_normal(), std::format("#include <{}>\n", target->key));
  }

  void add_file(const std::string& key, std::string text) {
    found_.files[key].text = std::make_shared<const std::string>(std::move(text));
  }

  const Includes& includes_;
  /// The request's code, and then the files in the order in which they were reached.
  std::deque<Source> sources_;
  std::size_t bytes_ = 0;
  std::map<fs::path, const Source*> by_path_;
  std::map<std::string, const Source*> by_key_;
  /// Each name that has been looked for in the folders. Null if it is in none.
  std::map<std::string, const Source*> in_folders_;
  /// With the source that defines it.
  std::multimap<std::string, std::pair<HeaderName, const Source*>> macros_;
  std::vector<std::pair<std::string, const Source*>> macro_uses_;
  /// A macro's value, the source that includes it, and what it leads to.
  std::vector<std::tuple<HeaderName, const Source*, const Source*>> computed_;
  FoundHeaders found_;
};

}  // namespace

Includes& Includes::operator+=(const Includes& more) {
  folders.insert(folders.end(), more.folders.begin(), more.folders.end());
  files.insert(files.end(), more.files.begin(), more.files.end());
  return *this;
}

FoundHeaders find_headers(const Includes& includes, const std::string& code) {
  for (const fs::path& folder : includes.folders) {
    if (!fs::is_directory(folder))
      throw std::runtime_error(
          std::format("cannot look for headers in \"{}\": there is no such folder", folder.string()));
  }
  if (std::ranges::contains(includes.files, "", &Includes::File::name))
    throw std::runtime_error("the name of a file to include is empty");
  return Search(includes).run(code);
}

}  // namespace opclock
