"""Files in requests: how the daemon takes, keeps and drops them. The stand-in engine lists those that it was given."""

import hashlib
import json
import sqlite3
from contextlib import closing

from daemon import Daemon, eventually
from service_case import OnPostgres, OnSqlite, ids, shared_postgres

MISSING = (409, "files_missing")
TOO_LARGE = (413, "too_large")


def digest(text: str) -> dict[str, str]:
    return {"sha256": hashlib.sha256(text.encode()).hexdigest()}


def store(daemon: Daemon, files: dict) -> dict:
    return daemon.call("POST", "/api/v1/file-sets", {"files": files}).json


def compiled_with(daemon: Daemon, run: dict) -> dict[str, str]:
    return json.loads(daemon.get(f"/api/v1/runs/{run['id']}/artifacts")["ptx"])


def has(daemon: Daemon, text: str) -> bool:
    return daemon.call("GET", "/api/v1/files/" + digest(text)["sha256"]).status == 200


class TestFiles(OnSqlite):
    def sql(self, daemon: Daemon, statement: str) -> str:
        with closing(sqlite3.connect(daemon.folder / "data/opclock.db", timeout=60)) as database, database:
            return "".join(str(row[0]) for row in database.execute(statement))

    def test_a_run_names_its_files_and_can_be_repeated(self):
        daemon = self.start()
        files = {"lib/f.h": "// é\n", "g.h": ""}
        run = daemon.run("a", files={"./lib/f.h": "\ufeff// é\r\n", "g.h": ""})
        self.assertEqual(compiled_with(daemon, run), files)
        listed = daemon.get("/api/v1/file-sets/" + run["request"]["files"])["files"]
        self.assertEqual(listed, {path: digest(text) for path, text in files.items()})
        self.assertEqual(daemon.call("GET", "/api/v1/files/" + listed["lib/f.h"]["sha256"]).text, "// é\n")

        again = daemon.post(run["request"]).json
        self.assertEqual(compiled_with(daemon, again), files)
        changed = daemon.run("a", files=listed | {"g.h": "2"})
        self.assertEqual(compiled_with(daemon, changed), files | {"g.h": "2"})
        self.assertEqual(ids(daemon.get(f"/api/v1/runs?same_as={run['id']}")["runs"]), [again["id"]])
        comparison = daemon.get(f"/api/v1/compare?runs={run['id']},{changed['id']}")
        self.assertEqual([difference["field"] for difference in comparison["differences"]], ["request.files"])

    def test_only_what_is_lacking_has_to_be_sent(self):
        daemon = self.start()
        store(daemon, {"old.h": "one"})
        files = {"a.h": digest("one"), "b.h": digest("two")}
        self.assertEqual(store(daemon, files), {"id": None, "files": files, "missing": ["b.h"]})
        self.assertEqual(daemon.post({"expr": "a", "files": files}).refusal, MISSING)
        self.assertEqual(daemon.post({"expr": "a", "files": "0" * 64}).refusal, MISSING)
        self.assertEqual(daemon.get("/api/v1/runs")["runs"], [])
        run = daemon.run("a", files=store(daemon, files | {"b.h": "two"})["id"])
        self.assertEqual(compiled_with(daemon, run), {"a.h": "one", "b.h": "two"})
        self.assertEqual(self.sql(daemon, "SELECT count(*) FROM files"), "2")

    def test_a_sweep_holds_large_files_once(self):
        daemon = self.start()
        files = {f"lib/{n}.h": f"// {n}\n" * 2000 for n in range(800)}
        reply = daemon.post({"expr": "N", "files": files, "sweep": {"N": "1..1000"}})
        self.assertEqual({run["status"] for run in reply.json}, {"measured"})
        self.assertLess(len(reply.text), 2000 * 1000)
        self.assertEqual(self.sql(daemon, "SELECT count(*) FROM file_set_members"), "800")

    def test_limits(self):
        daemon = self.start()
        self.assertEqual(daemon.post({"expr": "a", "files": {f"{n}.h": "" for n in range(5001)}}).refusal, TOO_LARGE)
        self.assertEqual(daemon.run("a", files={f"{n}.h": "" for n in range(5000)})["status"], "measured")
        text = "x" * (1 << 20)
        files = {f"{n}.h": digest(text) for n in range(64)} | {"text.h": text}
        self.assertEqual(daemon.post({"expr": "a", "files": files}).refusal, TOO_LARGE)
        self.assertEqual(daemon.post(b'{"files": ' + b" " * (96 << 20)).refusal, TOO_LARGE)
        bad, good = daemon.post([{"expr": "a", "files": {"../f.h": text}}, {"expr": "a"}]).json
        self.assertEqual((bad["error"]["code"], good["status"]), ("bad_request", "measured"))
        self.assertFalse(has(daemon, text))

    def test_files_go_with_the_last_run_that_needs_them(self):
        daemon = self.start()
        runs = [daemon.run("a", files={"shared.h": "shared", "own.h": own}) for own in ("one", "one", "two")]
        for run, left in zip(runs, (["shared", "one", "two"], ["shared", "two"], []), strict=True):
            self.assertEqual(daemon.call("DELETE", f"/api/v1/runs/{run['id']}").status, 204)
            self.assertEqual([text for text in ("shared", "one", "two") if has(daemon, text)], left)

    def test_a_set_that_was_just_sent_waits_a_day_for_its_run(self):
        daemon = self.start()
        kept, deleted = (daemon.run("a", files={"f.h": text}) for text in ("kept", "sent"))
        for text in ("kept", "sent"):
            store(daemon, {"f.h": digest(text)})
        daemon.call("DELETE", f"/api/v1/runs/{deleted['id']}")
        self.assertTrue(has(daemon, "sent"))
        self.sql(daemon, f"UPDATE file_sets SET kept_until = kept_until - {24 * 3600 * 1000 + 1}")
        eventually(lambda: self.sql(daemon, "SELECT max(kept_until) FROM file_sets") == "0")
        self.assertEqual((has(daemon, "sent"), has(daemon, "kept")), (False, True))
        self.assertEqual(daemon.post(kept["request"]).status, 200)

    def test_files_travel_with_an_archive(self):
        source, target = self.start(), self.start_on(None)
        runs = [source.run("a", files={"shared.h": "the shared text", "own.h": own}) for own in ("one", "two", "one")]
        archive = source.folder / "archive"
        source.command("export", archive)
        self.assertEqual(archive.read_text().count('"shared.h":"the shared text"'), 1)
        for _ in range(2):
            target.command("import", archive)
        again = target.post(target.show(runs[1]["id"])["request"]).json
        self.assertEqual(compiled_with(target, again), {"shared.h": "the shared text", "own.h": "two"})

        lines = archive.read_text().splitlines(keepends=True)
        archive.write_text("".join(line for line in lines if not line.startswith('{"files"')))
        self.assertIn("no set of files", self.start().command("import", archive, check=False).stderr)


class TestFilesOnPostgres(OnPostgres, TestFiles):
    def sql(self, daemon: Daemon, statement: str) -> str:
        return shared_postgres().sql(statement, daemon.store[1])

    def test_another_box_gets_the_files(self):
        database = self.new_database()
        front, box = self.start_on(database, gpus=""), self.start_on(database)
        run = front.run("a", files={"f.h": "text"})
        self.assertEqual((run["timings_ms"]["pid"], compiled_with(front, run)), (box.process.pid, {"f.h": "text"}))
