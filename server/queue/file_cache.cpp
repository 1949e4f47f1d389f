#include "server/queue/file_cache.hpp"

#include <algorithm>

namespace opclock {

std::shared_ptr<const FileSet> FileCache::find(const std::string& id) {
  if (const auto known = sets_.find(id)) return *known;
  const std::scoped_lock turn(reading_);
  if (const auto known = sets_.find(id)) return *known;
  auto stored = read_file_set(database_, id, Texts::read);
  if (!stored) return nullptr;
  constexpr std::size_t bytes_of_entry = 256;
  std::size_t bytes = 0;
  for (const auto& [path, file] : *stored) bytes += bytes_of_entry + path.size() + file.text->size();
  auto set = std::make_shared<const FileSet>(std::move(*stored));
  sets_.put(id, set, std::min(bytes, max_files_bytes));
  return set;
}

}  // namespace opclock
