#include "server/store/file_store.hpp"

#include <format>
#include <map>
#include <set>

#include "server/compare/differences.hpp"
#include "server/compare/text.hpp"

namespace opclock {
namespace {

constexpr std::int64_t unnamed_life_ms = 24LL * 3600 * 1000;

// Whoever adds or deletes a set holds this, so that no file goes between being found and being named.
constexpr std::string_view take_turn = "SELECT last_seq FROM counter @FOR_UPDATE";

constexpr std::string_view select_sizes =
    "SELECT digest, bytes FROM files WHERE digest IN (SELECT value FROM @EACH($1))";

constexpr std::string_view select_members = R"(
  SELECT path, digest, (SELECT content FROM files WHERE $2 = 1 AND files.digest = m.digest)
  FROM file_set_members m WHERE file_set = $1)";

constexpr std::string_view select_unwanted = R"(
  SELECT 1 FROM file_sets
  WHERE id = $1 AND kept_until < @NOW AND NOT EXISTS (SELECT 1 FROM run_files WHERE file_set = $1))";

constexpr std::string_view delete_unused_files = R"(
  DELETE FROM files WHERE digest IN (SELECT value FROM @EACH($1))
    AND NOT EXISTS (SELECT 1 FROM file_set_members m WHERE m.digest = files.digest))";

/// The files of a set that are not stored yet.
struct Additions {
  /// By digest.
  std::map<std::string, const std::string*> texts;
  std::vector<std::string> missing;
};

Additions additions_of(const FileSet& set, const Rows& stored_sizes) {
  std::map<std::string, std::size_t> sizes;
  for (const Row& row : stored_sizes) sizes[row[0]] = to_integer(row[1]);
  Additions additions;
  for (const auto& [path, file] : set) {
    if (file.text && sizes.emplace(file.sha256, file.text->size()).second)
      additions.texts[file.sha256] = file.text.get();
  }
  std::size_t bytes = 0;
  for (const auto& [path, file] : set) {
    if (sizes.contains(file.sha256)) {
      bytes += sizes[file.sha256];
    } else {
      additions.missing.push_back(path);
    }
  }
  if (const auto fits = check_files_size(set.size(), bytes); !fits) throw FilesRefused(fits.error());
  return additions;
}

}  // namespace

std::vector<std::string> store_file_set(Database& database, const FileSet& set) {
  Json list = Json::array();
  for (const auto& [path, file] : set) list.push_back(file.sha256);
  const std::string digests = json_text(list);
  Additions additions = additions_of(set, database.read(select_sizes, {digests}));
  if (!additions.missing.empty()) return additions.missing;
  // Ahead of the transaction, which every other writer waits for.
  std::map<std::string, std::string> packed;
  for (const auto& [digest, text] : additions.texts) packed[digest] = compress(*text);

  const std::string id = id_of(set);
  database.transact([&](Transaction& transaction) {
    transaction.query(take_turn);
    const Values keeping{id, unnamed_life_ms};
    if (!transaction.query("UPDATE file_sets SET kept_until = @NOW + $2 WHERE id = $1 RETURNING id", keeping).empty())
      return;
    additions = additions_of(set, transaction.query(select_sizes, {digests}));
    if (!additions.missing.empty()) return;
    std::vector<Values> rows;
    for (const auto& [digest, text] : additions.texts) {
      if (!packed.contains(digest)) packed[digest] = compress(*text);
      rows.push_back({digest, std::ssize(*text), Blob{packed[digest]}});
    }
    transaction.insert("files (digest, bytes, content)", rows);
    transaction.query("INSERT INTO file_sets VALUES ($1, @NOW + $2)", keeping);
    rows.clear();
    for (const auto& [path, file] : set) rows.push_back({id, path, file.sha256});
    transaction.insert("file_set_members (file_set, path, digest)", rows);
  });
  return additions.missing;
}

void store_whole_file_set(Database& database, const FileSet& set) {
  if (const auto missing = store_file_set(database, set); !missing.empty())
    throw FilesRefused({"files_missing", std::format("The text of {} is not stored. Send it.", name_some(missing))});
}

std::optional<FileSet> read_file_set(Database& database, const std::string& id, Texts texts) {
  FileSet set;
  for (const Row& row : database.read(select_members, {id, texts == Texts::read ? 1 : 0}))
    set[row[0]] = {texts == Texts::read ? std::make_shared<const std::string>(decompress(row[2])) : nullptr, row[1]};
  return set.empty() ? std::nullopt : std::optional(std::move(set));
}

std::optional<std::string> read_file(Database& database, const std::string& sha256) {
  const Rows rows = database.read("SELECT content FROM files WHERE digest = $1", {sha256});
  return rows.empty() ? std::nullopt : std::optional(decompress(rows[0][0]));
}

void link_file_sets(Transaction& transaction, std::span<const RunRecord> runs) {
  std::set<std::string> ids;
  std::vector<Values> rows;
  for (const RunRecord& run : runs) {
    const std::string id = text_at(run.request, "files");
    if (id.empty()) continue;
    rows.push_back({run.seq, id});
    if (ids.insert(id).second &&
        transaction.query("UPDATE file_sets SET kept_until = 0 WHERE id = $1 RETURNING id", {id}).empty()) {
      throw FilesRefused({"files_missing", std::format("There is no set of files \"{}\". Send the files again.", id)});
    }
  }
  transaction.insert("run_files (seq, file_set)", rows);
}

void release_file_set(Transaction& transaction, const std::string& id) {
  transaction.query(take_turn);
  if (transaction.query(select_unwanted, {id}).empty()) return;
  const auto digests =
      first_column(transaction.query("DELETE FROM file_set_members WHERE file_set = $1 RETURNING digest", {id}));
  transaction.query("DELETE FROM file_sets WHERE id = $1", {id});
  transaction.query(delete_unused_files, {json_text(digests)});
}

void expire_file_sets(Database& database) {
  for (const Row& row : database.read("SELECT id FROM file_sets WHERE kept_until > 0 AND kept_until < @NOW")) {
    database.transact_on_reserve([&](Transaction& transaction) {
      release_file_set(transaction, row[0]);
      transaction.query("UPDATE file_sets SET kept_until = 0 WHERE id = $1 AND kept_until < @NOW", {row[0]});
    });
  }
}

}  // namespace opclock
