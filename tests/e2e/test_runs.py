"""Submitting runs, and finding, changing and comparing them, on both databases."""

import csv
import io
from urllib.parse import urlencode

from service_case import OnPostgres, OnSqlite, held, ids, release

AWKWARD = '<b>\'); DROP TABLE runs; -- "100%" _ \\ $1 ? @NOW é 漢'


def listed(daemon, **parameters):
    return ids(daemon.get("/api/v1/runs?" + urlencode(parameters))["runs"])


class RunTests:
    def test_a_run_is_answered_stored_and_repeatable(self):
        daemon = self.start()
        reply = daemon.post({"expr": "a / b", "title": AWKWARD})
        run = reply.json
        self.assertEqual((reply.status, run["status"], run["author"]), (200, "measured", "anonymous"))
        self.assertEqual((run["latency"]["cycles"], run["throughput"], run["notes"]), (5, None, []))
        self.assertEqual((run["title"], run["url"]), (AWKWARD, f"{daemon.url}/runs/{run['id']}"))
        self.assertEqual(daemon.post(run["request"]).json["request"], run["request"])
        self.assertEqual(daemon.stop(), 0)
        daemon.start()
        self.assertEqual(daemon.show(run["id"]), run)
        self.assertEqual(daemon.get(f"/api/v1/runs/{run['id']}/artifacts")["source"], "a / b")

    def test_failures_have_their_statuses(self):
        daemon = self.start()
        self.assertEqual(daemon.post({"expr": "fail"}).refusal, (422, "compile_error"))
        self.assertEqual(daemon.post({"exp": "a"}).refusal, (400, "bad_request"))
        self.assertEqual(daemon.call("GET", "/api/v1/runs/nothing").refusal, (404, "not_found"))
        self.assertEqual(daemon.call("GET", "/api/v1/runs/%ff%00").refusal, (404, "not_found"))
        ours = daemon.post({"expr": "throw"})
        self.assertEqual(ours.json["error"]["code"], "internal")
        self.assertNotIn("secret", ours.text)
        self.assertEqual(daemon.run("a")["status"], "measured")

    def test_one_bad_request_does_not_spoil_an_array(self):
        daemon = self.start()
        reply = daemon.post([{"expr": "a"}, {"exp": "a"}, {"expr": "N", "sweep": {"N": [1, 2]}}, 7, {"expr": "fail"}])
        self.assertEqual(reply.status, 200)
        self.assertEqual(
            [(run["index"], run["status"], run["id"] is None) for run in reply.json],
            [
                (0, "measured", False),
                (1, "failed", True),
                (2, "measured", False),
                (2, "measured", False),
                (3, "failed", True),
                (4, "failed", False),
            ],
        )
        self.assertIn("expr", reply.json[1]["error"]["message"])
        self.assertIn(reply.json[0]["batch"], reply.headers["Link"])
        self.assertEqual([run["status"] for run in daemon.post([7]).json], ["failed"])

    def test_a_sweep_of_a_thousand_comes_back_in_order(self):
        daemon = self.start()
        runs = daemon.post({"expr": "M * N", "sweep": {"M": list(range(10)), "N": list(range(100))}}).json
        points = [tuple(int(values[0]) for values in run["request"]["sweep"].values()) for run in runs]
        self.assertEqual(points, [(m, n) for m in range(10) for n in range(100)])
        self.assertEqual({run["status"] for run in runs}, {"measured"})
        batch = daemon.get(f"/api/v1/batches/{runs[0]['batch']}")
        self.assertEqual((batch["total"], batch["done"], ids(batch["runs"])), (1000, 1000, ids(runs)))

    def test_a_wait_can_end_with_the_sass(self):
        daemon = self.start()
        run_id = daemon.submit("sass go")
        run = daemon.get(f"/api/v1/runs/{run_id}?wait=600&stage=queued")
        self.assertEqual((run["queue"]["stage"], run["sass"]), ("compiling", None))
        release(daemon)
        run = daemon.get(f"/api/v1/runs/{run_id}?wait=600&until=sass")
        self.assertEqual((run["queue"]["stage"], run["sass"]["text"]), ("compiling", "FADD R0, R1, R2"))

    def test_a_waiting_run_shows_its_stage_and_sass(self):
        daemon = self.start()
        run_id = held(daemon)
        run = daemon.get(f"/api/v1/runs/{run_id}?wait=60&stage=compiling")
        self.assertEqual((run["status"], run["sass"]["text"], run["latency"]), ("running", "FADD R0, R1, R2", None))
        self.assertEqual(listed(daemon, status="running"), [run_id])
        self.assertEqual(listed(daemon, status="queued"), [])
        self.assertEqual(daemon.call("GET", f"/api/v1/runs/{run_id}/artifacts").refusal, (409, "conflict"))
        self.assertEqual(daemon.post({"expr": "hold go"}, "?wait=1").status, 202)
        release(daemon)
        run = daemon.wait(run_id)
        self.assertEqual((run["status"], run["queue"]), ("measured", None))

    def test_a_batch_reports_progress(self):
        daemon = self.start()
        batch = daemon.post([{"expr": "a"}, {"expr": "hold go"}], "?wait=0").json[0]["batch"]
        progress = daemon.get(f"/api/v1/batches/{batch}?wait=60&done=0&view=count")
        self.assertEqual(progress, {"id": batch, "total": 2, "done": 1, "runs": []})
        release(daemon)
        self.assertEqual(daemon.get(f"/api/v1/batches/{batch}?wait=60")["done"], 2)

    def test_the_history_is_filtered(self):
        daemon = self.start(gpus="Big H1:GPU-aaaa:sm_90,Small A1:GPU-bbbb:sm_80")
        one = daemon.run("__fdividef(a, b)", author="ada", tags=["fast", "div"], gpu="H1")["id"]
        two = daemon.run("a % b", type="int", author="Ada B", tags=["div"], title=AWKWARD, gpu="A1")["id"]
        three = daemon.run("__fdividef(a, b)", author="bob", gpu="A1")["id"]
        four = daemon.run("fail", prelude="// xxfdividef\n" + "// é\n" * 2000)["id"]
        cases = [
            ({}, [four, three, two, one]),
            ({"author": "ada"}, [one]),
            ({"tag": "div"}, [two, one]),
            ({"tag": "di"}, []),
            ({"gpu": "small"}, [three, two]),
            ({"gpu": "GPU-aaaa"}, [one]),
            ({"status": "failed"}, [four]),
            ({"q": "__FDIV"}, [three, one]),
            ({"q": "fdividef bob"}, [three]),
            ({"q": "%"}, [two]),
            ({"q": "a%b"}, [two]),
            ({"q": "fdividef(a,b)"}, [three, one]),
            ({"q": "f%f"}, []),
            ({"q": "adab"}, []),
            ({"q": "sm_80"}, [three, two]),
            ({"q": "80"}, []),
            ({"gpu": "sm_90"}, [one]),
            ({"q": AWKWARD}, [two]),
            ({"q": "fdividef", "tag": "div", "author": "ada", "gpu": "H1", "status": "measured"}, [one]),
            ({"same_as": one}, [three]),
            ({"same_as": one, "gpu": "H1"}, []),
            ({"ids": f"{two},nothing,{one},{four}"}, [two, one, four]),
        ]
        for parameters, expected in cases:
            with self.subTest(parameters):
                self.assertEqual(listed(daemon, **parameters), expected)
        self.assertEqual(daemon.get("/api/v1/labels")["tags"], ["div", "fast"])
        self.assertCountEqual(daemon.get("/api/v1/labels")["authors"], ["ada", "Ada B", "bob", "anonymous"])
        summaries = daemon.get("/api/v1/runs")["runs"]
        self.assertNotIn("prelude", summaries[0]["request"])
        self.assertEqual(summaries[1]["sass"], {"instructions": 1, "opcodes": {"FADD": 1}, "registers": 3})
        self.assertEqual(daemon.get("/api/v1/runs?view=full")["runs"][0], daemon.show(four))

    def test_pages_neither_repeat_nor_miss_while_runs_arrive(self):
        daemon = self.start()
        made = ids(daemon.post([{"expr": "abc", "tags": ["t"]}] * 7).json)
        for query in ("", "&q=abc", "&tag=t"):
            seen, cursor = [], ""
            while cursor is not None:
                page = daemon.get(f"/api/v1/runs?limit=3&cursor={cursor}{query}")
                seen, cursor = seen + ids(page["runs"]), page["next"]
                daemon.run("x")
            self.assertEqual(seen, made[::-1])

    def test_runs_are_relabelled_and_deleted(self):
        daemon = self.start()
        run_id = daemon.run("a", title="before", tags=["old"])["id"]
        path = f"/api/v1/runs/{run_id}"
        self.assertEqual(daemon.call("PATCH", path, {"title": "after"}).json["tags"], ["old"])
        run = daemon.call("PATCH", path, {"tags": ["new"]}).json
        self.assertEqual((run["title"], run["tags"], run["request"]["title"]), ("after", ["new"], "after"))
        self.assertEqual([listed(daemon, q=word) for word in ("before", "after")], [[], [run_id]])
        self.assertEqual(listed(daemon, q="sm_90"), [run_id])
        repeat = daemon.run("a", title="other", author="other")["id"]
        self.assertEqual(listed(daemon, same_as=repeat), [run_id])
        daemon.call("DELETE", f"/api/v1/runs/{repeat}")
        self.assertEqual([listed(daemon, tag=tag) for tag in ("old", "new")], [[], [run_id]])
        for change in ({"expr": "b"}, {"tags": [{}]}, {}, []):
            self.assertEqual(daemon.call("PATCH", path, change).refusal, (400, "bad_request"))
        self.assertEqual(daemon.call("DELETE", path).status, 204)
        self.assertEqual(daemon.call("DELETE", path).status, 404)
        self.assertEqual(
            (listed(daemon), listed(daemon, q="after"), daemon.get("/api/v1/labels")["tags"]), ([], [], [])
        )

    def test_runs_are_compared_and_exported(self):
        daemon = self.start()
        slow, fast = daemon.run("a + b + c + d", author="ada")["id"], daemon.run("a", author="bob")["id"]
        path = f"/api/v1/compare?runs={slow},{fast}"
        comparison = daemon.get(path)
        self.assertEqual((comparison["baseline"], comparison["winners"]["latency"]["runs"]), (slow, [1]))
        self.assertIn("a + b + c + d", daemon.call("GET", path + "&format=markdown").text)
        for table in (path + "&format=csv", "/api/v1/runs?format=csv"):
            rows = csv.DictReader(io.StringIO(daemon.call("GET", table).text))
            self.assertCountEqual([row["id"] for row in rows], [slow, fast])
        self.assertEqual(daemon.call("GET", path + ",nothing").refusal, (404, "not_found"))

    def test_an_archive_moves_the_history_whole(self):
        source = self.start()
        source.token("ada")
        source.post(
            [{"expr": "a", "title": AWKWARD, "tags": ["t"]}, {"expr": "fail"}, {"expr": "b", "type": "int"}] * 40
        )
        before = source.call("GET", "/api/v1/runs?view=full&limit=1000").text.replace(source.url, "")
        pending = held(source)
        file = source.folder / "history.jsonl"
        source.command("export", file)
        self.assertEqual(file.stat().st_mode & 0o077, 0)

        # To SQLite and from there to this database again, so that both ways are covered.
        between = self.start_on(None)
        between.command("import", file)
        between.command("export", file)
        copy = self.start()
        newer = copy.run("b")["id"]
        self.assertIn("121 runs; 0", copy.command("import", file).stderr)
        self.assertIn("0 runs; 121", copy.command("import", file).stderr)
        release(copy)
        self.assertEqual(copy.wait(pending)["status"], "measured")
        self.assertEqual(listed(copy, limit=2), [newer, pending])
        cursor = copy.get("/api/v1/runs?limit=2")["next"]
        after = copy.call("GET", f"/api/v1/runs?view=full&limit=1000&cursor={cursor}").text.replace(copy.url, "")
        self.assertEqual(after, before)
        [found] = listed(copy, tag="t", gpu="H1", q="drop", limit=1)
        self.assertEqual(copy.get(f"/api/v1/runs/{found}/artifacts")["source"], "a")
        for run in copy.get("/api/v1/runs?status=measured&limit=6")["runs"]:
            harness = copy.call("GET", f"/api/v1/runs/{run['id']}/standalone.cu").text
            self.assertEqual(harness, "harness for " + run["request"]["type"])
        self.assertNotIn("harness", copy.get(f"/api/v1/runs/{found}/artifacts"))
        self.assertIn("ada", copy.command("token", "list").stdout)

    def test_a_damaged_archive_is_refused(self):
        daemon = self.start()
        daemon.run("a")
        whole = daemon.command("export", "-").stdout
        file = daemon.folder / "history.jsonl"
        cases = {
            whole.rsplit("{", 1)[0]: "cut off",
            whole[:200]: "line 3, column",
            "{}\n": "line 1",
            "[" * 99999: "deep",
        }
        for text, complaint in cases.items():
            file.write_text(text)
            result = daemon.command("import", file, check=False)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(complaint, result.stderr)
        file.write_bytes(b"\xef\xbb\xbf" + whole.replace("\n", "\r\n").encode())
        self.assertIn("1 were there", daemon.command("import", file).stderr)


class TestOnSqlite(RunTests, OnSqlite):
    pass


class TestOnPostgres(RunTests, OnPostgres):
    pass
