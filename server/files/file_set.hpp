#pragma once

#include <expected>
#include <map>
#include <string>

#include "jit/request/files.hpp"
#include "jit/request/request.hpp"

// Outside the engine, a request's `files` is the id of a set: a digest of their paths and contents. The texts travel
// and are kept apart from it, so that a thousand runs on the same headers hold them once.
namespace opclock {

/// Every file has its digest. One that was sent as a digest has no text.
using FileSet = SentFiles;
/// By id.
using FileSets = std::map<std::string, FileSet>;

FileSet with_digests(SentFiles files);
std::string id_of(const FileSet& set);

/// The object `files` for a set, with the text of the paths that `with_text` picks and the digest of the rest.
Json files_json(const FileSet& set, const auto& with_text) {
  Json files = Json::object();
  // The paths are distinct, and looking for each would take quadratic time.
  auto& members = files.get_ref<Json::object_t&>();
  members.reserve(set.size());
  for (const auto& [path, file] : set)
    members.emplace_back(path, with_text(path) ? Json(*file.text) : Json{{"sha256", file.sha256}});
  return files;
}
Json digests_json(const FileSet& set);

/// Moves the files that a request holds to `sets`, and leaves their id in it. It stays as it was after an error.
std::expected<void, Error> separate_files(Json& request, FileSets& sets);

/// A request without its files, and their id or nothing.
struct SlimRequest {
  Request request;
  std::string files;
};
/// Like parse_request, for what separate_files left or a run holds.
std::expected<SlimRequest, Error> parse_slim_request(const Json& body);
Json to_json(const SlimRequest& slim);

/// The request as the engine takes it. Every file must have its text.
Request with_files(Request request, const FileSet& set);

}  // namespace opclock
