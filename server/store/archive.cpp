#include "server/store/archive.hpp"

#include <algorithm>
#include <format>
#include <istream>
#include <ostream>
#include <set>

#include "server/compare/text.hpp"
#include "server/input/json_reader.hpp"
#include "server/store/file_store.hpp"
#include "server/store/history.hpp"
#include "server/store/run_queue.hpp"
#include "server/store/tokens.hpp"

namespace opclock {
namespace {

constexpr int archive_version = 2;
constexpr std::size_t runs_per_step = 100;

void write_run(std::ostream& out, const RunRecord& run) {
  Json head{{"seq", run.seq},
            {"id", run.id},
            {"batch", run.batch},
            {"author", run.author},
            {"created_at", run.created_at},
            {"request", run.request}};
  if (!run.ended()) {
    head["target"] = run.target;
    head["notes"] = Json::parse(run.notes);
    out << json_text({{"run", head}}) << '\n';
    return;
  }
  head["status"] = run.ending.status;
  head["finished_at"] = run.ending.finished_at;
  head["has_harness"] = !run.ending.harness.empty();
  out << R"({"run":)" << json_text(head) << R"(,"result":)" << decompress(run.ending.result) << R"(,"artifacts":)"
      << decompress(run.ending.artifacts) << "}\n";
}

/// Writes each set, and each text, once.
class FileWriter {
 public:
  FileWriter(Database& database, std::ostream& out) : database_(database), out_(out) {}

  /// False if the set has been deleted meanwhile, as then has every run that named it.
  bool write(const std::string& id) {
    if (id.empty() || sets_.contains(id)) return true;
    const auto set = read_file_set(database_, id, Texts::read);
    if (!set) return false;
    const auto is_new = [&](const std::string& path) { return texts_.insert(set->at(path).sha256).second; };
    out_ << R"({"files":)" << json_text(files_json(*set, is_new)) << "}\n";
    sets_.insert(id);
    return true;
  }

 private:
  Database& database_;
  std::ostream& out_;
  std::set<std::string> sets_;
  std::set<std::string> texts_;
};

void add_files_entry(Database& database, const Json& files) {
  const auto set = parse_files(files).transform(with_digests);
  if (!set) throw std::invalid_argument(set.error().message);
  store_whole_file_set(database, *set);
}

RunRecord to_record(const Json& line, const std::string& harness) {
  const Json& head = line.at("run");
  RunRecord run{head.at("seq"),    head.at("id"),         head.at("batch"),
                head.at("author"), head.at("created_at"), head.at("request")};
  if (head.contains("status")) {
    run.ending = make_ending(head.at("status"), line.at("result"), line.at("artifacts"));
    run.ending.finished_at = head.at("finished_at");
    if (head.at("has_harness")) run.ending.harness = harness;
  } else {
    run.target = head.at("target");
    run.notes = json_text(head.value("notes", Json::array_t()));
  }
  return run;
}

void add_runs(Database& database, std::vector<RunRecord> runs, Imported& imported) {
  imported.known += runs.size();
  database.transact([&](Transaction& transaction) {
    transaction.query("SELECT last_seq FROM counter @FOR_UPDATE");
    std::set<std::string> ids;
    std::erase_if(runs, [&](const RunRecord& run) {
      return !ids.insert(run.id).second || !transaction.query("SELECT 1 FROM runs WHERE id = $1", {run.id}).empty();
    });
    std::set<std::int64_t> taken;
    for (RunRecord& run : runs) {
      while (!taken.insert(run.seq).second ||
             !transaction.query("SELECT 1 FROM runs WHERE seq = $1", {run.seq}).empty()) {
        ++run.seq;
      }
    }
    if (runs.empty()) return;
    transaction.query("UPDATE counter SET last_seq = @GREATEST(last_seq, $1)", {*taken.rbegin()});
    insert_runs(transaction, runs);
    queue_runs(transaction, runs, {});
  });
  imported.known -= runs.size();
  imported.added += runs.size();
}

void check_start(const Json& entry) {
  const auto version = number_at(entry, "opclock_archive");
  if (!version) throw std::invalid_argument("it is not the start of what `opclock export` writes");
  if (*version > archive_version) throw std::invalid_argument("a newer opclock wrote it");
}

void add_token_entry(Database& database, const Json& entry, Imported& imported) {
  const TokenRecord token{entry.at("name"), entry.at("hash"), entry.at("created_at")};
  if (restore_token(database, token)) imported.token_owners.push_back(token.name);
}

}  // namespace

std::size_t write_archive(Database& database, std::ostream& out) {
  out << json_text({{"opclock_archive", archive_version}}) << '\n';
  for (const std::string& hash : revoked_hashes(database)) out << json_text({{"revoked", hash}}) << '\n';
  for (const TokenRecord& token : list_tokens(database)) {
    out << json_text({{"token", {{"name", token.name}, {"hash", token.hash}, {"created_at", token.created_at}}}})
        << '\n';
  }
  std::size_t count = 0;
  std::string harness;
  FileWriter files(database, out);
  for (std::int64_t after = 0; out;) {
    const Rows page = database.read("SELECT id, seq FROM runs WHERE seq > $1 ORDER BY seq LIMIT $2",
                                    {after, std::int64_t{runs_per_step}});
    if (page.empty()) break;
    after = to_integer(page.back()[1]);
    for (const RunRecord& run : read_runs(database, first_column(page), Detail::artifacts)) {
      if (!files.write(text_at(run.request, "files"))) continue;
      if (!run.ending.harness.empty() && run.ending.harness != harness) {
        harness = run.ending.harness;
        out << json_text({{"harness", harness}}) << '\n';
      }
      write_run(out, run);
      ++count;
    }
  }
  out << R"({"end":true})" << '\n';
  return count;
}

Imported read_archive(Database& database, std::istream& in, const std::string& name) {
  Imported imported;
  std::vector<RunRecord> runs;
  std::string harness;
  bool begun = false;
  bool ended = false;
  for (JsonReader reader(in, name);;) {
    const std::size_t last_line = reader.line();
    const auto entry = reader.next();
    if (!entry) throw std::runtime_error(entry.error().message);
    if (entry->is_null()) {
      if (ended) return imported;
      throw std::runtime_error(begun ? std::format("{} is cut off after line {}", name, last_line)
                                     : name + " is empty");
    }
    try {
      if (!begun || ended) {
        check_start(*entry);
      } else if (entry->contains("revoked")) {
        imported.revoked_tokens += revoke_hash(database, entry->at("revoked")) ? 1 : 0;
      } else if (entry->contains("token")) {
        add_token_entry(database, entry->at("token"), imported);
      } else if (entry->contains("files")) {
        add_files_entry(database, entry->at("files"));
      } else if (entry->contains("harness")) {
        harness = entry->at("harness");
      } else if (!entry->contains("end")) {
        runs.push_back(to_record(*entry, harness));
      }
    } catch (const StoreError&) {
      throw;
    } catch (const std::exception& error) {
      const std::string_view what = error.what();
      const std::string_view cause = what.starts_with('[') ? what.substr(what.find("] ") + 2) : what;
      throw std::runtime_error(std::format("cannot read line {} of {}: {}", reader.line(), name, cause));
    }
    begun = true;
    ended = entry->contains("end");
    if (runs.size() == runs_per_step || ended) add_runs(database, std::exchange(runs, {}), imported);
  }
}

}  // namespace opclock
