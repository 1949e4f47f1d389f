"""What each release stored opens whole in this one. tests/released/VERSION has a database and its archive."""

import gzip
import json
import sqlite3
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from daemon import Daemon
from released import ARCHIVE, RELEASE, released_lines
from service_case import ids, shared_postgres

ENTRIES = released_lines()
RUNS = [entry for entry in ENTRIES if "run" in entry]
[HARNESS] = [entry["harness"] for entry in ENTRIES if "harness" in entry]


def without_additions(found, stored):
    """A later release may add members, but may not drop or change one."""
    if isinstance(found, dict) and isinstance(stored, dict):
        return {name: without_additions(found[name], stored[name]) for name in stored if name in found}
    if isinstance(found, list) and isinstance(stored, list) and len(found) == len(stored):
        return [without_additions(*pair) for pair in zip(found, stored, strict=True)]
    return found


def literal(value):
    if isinstance(value, bytes):
        return f"'\\x{value.hex()}'"
    return "'" + str(value).replace("'", "''") + "'"


def copy_to_postgres(file, url):
    """The release's two databases differ only in the type of bytes and in the table for searching."""
    script = ["CREATE TABLE run_search (rowid BIGINT PRIMARY KEY, words TEXT NOT NULL, gpu TEXT NOT NULL)"]
    tables = {"run_search": "rowid, *"}
    with closing(sqlite3.connect(file)) as database:
        schema = "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'run_search%'"
        for kind, name, sql in database.execute(schema + " ORDER BY rowid"):
            script.append(sql.replace(" BLOB ", " BYTEA "))
            if kind == "table":
                tables[name] = "*"
        for name, columns in tables.items():
            for row in database.execute(f"SELECT {columns} FROM {name}"):
                script.append(f"INSERT INTO {name} VALUES ({', '.join(map(literal, row))})")
    shared_postgres().sql(";\n".join(script), url)


class TestReleased(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "opclock.db").write_bytes(gzip.decompress((RELEASE / "opclock.db.gz").read_bytes()))
        (self.folder / "archive").write_bytes(ARCHIVE)

    def assert_holds(self, found, stored):
        self.assertEqual(without_additions(found, stored), stored)

    def check_run(self, daemon, entry):
        head = {name: value for name, value in entry["run"].items() if name not in ("seq", "has_harness")}
        self.assert_holds(daemon.show(head["id"]), head | entry["result"])
        if head["status"] == "failed":
            return
        path = f"/api/v1/runs/{head['id']}"
        self.assert_holds(daemon.get(path + "/artifacts"), entry["artifacts"])
        standalone = daemon.call("GET", path + "/standalone.cu")
        self.assertEqual(standalone.status, 200, standalone.text)
        self.assertIn("int main(", standalone.text)

    def check_whole(self, daemon):
        every_id = [entry["run"]["id"] for entry in RUNS]
        self.assertEqual(ids(daemon.get("/api/v1/runs")["runs"]), every_id[::-1])
        for entry in RUNS:
            with self.subTest(entry["run"]["id"]):
                self.check_run(daemon, entry)

        for form in ("json", "csv", "markdown"):
            self.assertEqual(daemon.call("GET", f"/api/v1/compare?runs={','.join(every_id)}&format={form}").status, 200)
        division, fast = every_id[2:4]
        comparison = daemon.get(f"/api/v1/compare?runs={division},{fast}")
        self.assertEqual([comparison["winners"][figure]["runs"] for figure in ("latency", "throughput")], [[1], [1]])

        for query, expected in {
            "q=a/b": [division],
            "q=sm_90": every_id,
            "gpu=H200": every_id[:-1],
            "tag=division": every_id[2:5],
        }.items():
            self.assertEqual(ids(daemon.get("/api/v1/runs?" + query)["runs"]), expected[::-1], query)
        again = daemon.post(RUNS[2]["run"]["request"]).json["id"]
        self.assertEqual(ids(daemon.get(f"/api/v1/runs?same_as={again}")["runs"]), [division])

        exported = [json.loads(line) for line in daemon.command("export", "-").stdout.splitlines()]
        self.assert_holds([entry for entry in exported if "run" in entry][:-1], RUNS)
        self.assertIn({"harness": HARNESS}, exported)

    def check_import(self, **store):
        daemon = self.enterContext(Daemon(**store))
        self.assertIn("Imported 26 runs", daemon.command("import", self.folder / "archive").stderr)
        self.check_whole(daemon)

    def test_its_sqlite_database(self):
        self.check_whole(self.enterContext(Daemon(data=self.folder)))

    def test_its_postgres_database(self):
        url = shared_postgres().new_database()
        copy_to_postgres(self.folder / "opclock.db", url)
        self.check_whole(self.enterContext(Daemon(database=url)))

    def test_its_archive_on_sqlite(self):
        self.check_import()

    def test_its_archive_on_postgres(self):
        self.check_import(database=shared_postgres().new_database())
