#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "jit/support/lru_cache.hpp"
#include "server/store/file_store.hpp"

namespace opclock {

/// The sets of files that runs have used lately, with their texts. Thread-safe.
class FileCache {
 public:
  explicit FileCache(Database& database) : database_(database) {}

  /// Null if the set is not stored. Throws StoreError.
  std::shared_ptr<const FileSet> find(const std::string& id);

 private:
  Database& database_;
  LruCache<std::shared_ptr<const FileSet>> sets_{max_files_bytes};
  /// The runs of a sweep start together, and only the first of them should read their set.
  std::mutex reading_;
};

}  // namespace opclock
