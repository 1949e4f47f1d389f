"""Fairness, limits, GPUs and restarts, on both databases. With --cores 1 the background has four runners."""

import resource
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from daemon import PATIENCE_S, eventually
from service_case import OnPostgres, OnSqlite, held, ids, release

TWO_MODELS = "RTX 7:GPU-aaaa:sm_89,RTX 7 Ti:GPU-bbbb:sm_90,RTX 7 Ti:GPU-cccc:sm_90"


def held_batch(daemon, count, author):
    runs = daemon.post([{"expr": "hold go", "author": author}] * count, "?wait=0").json
    eventually(lambda: daemon.get("/api/v1/gpus")["queue"]["running"] == 4)
    return runs


class QueueTests:
    def test_a_single_run_overtakes_a_thousand(self):
        daemon = self.start()
        batch = held_batch(daemon, 1000, "ada")
        for author in ("bob", "ada"):
            run = daemon.run("a", author=author)
            self.assertEqual((run["status"], run["timings_ms"]["background"]), ("measured", 0))
        self.assertEqual(daemon.show(batch[-1]["id"])["queue"], {"position": 996, "stage": "queued"})
        release(daemon)
        self.assertEqual(daemon.wait(batch[0]["id"])["timings_ms"]["background"], 1)

    def test_runs_sent_one_by_one_do_not_fill_the_foreground(self):
        daemon = self.start()
        for _ in range(30):
            daemon.submit("hold go", author="ada")
        self.assertEqual(daemon.run("a", author="bob")["status"], "measured")

    def test_authors_batches_take_turns(self):
        daemon = self.start()
        held_batch(daemon, 100, "ada")
        later = held_batch(daemon, 10, "bob")
        self.assertEqual([run["queue"]["position"] for run in later], list(range(2, 22, 2)))

    def test_runs_and_batches_are_cancelled(self):
        daemon = self.start()
        runs = held_batch(daemon, 10, "ada")
        for run in (runs[0], runs[-1], runs[-1]):
            self.assertEqual(daemon.call("POST", f"/api/v1/runs/{run['id']}/cancel").json["status"], "cancelled")
        # The runner that was stopped takes the next run.
        eventually(lambda: daemon.show(runs[4]["id"])["status"] == "running")
        self.assertEqual(daemon.call("POST", f"/api/v1/batches/{runs[0]['batch']}/cancel").json, {"cancelled": 8})
        self.assertEqual({run["status"] for run in daemon.post([{"expr": "a"}] * 10).json}, {"measured"})
        self.assertEqual({daemon.show(run_id)["status"] for run_id in ids(runs)}, {"cancelled"})
        self.assertEqual(daemon.call("POST", f"/api/v1/runs/{daemon.run('a')['id']}/cancel").refusal, (409, "conflict"))

    def test_a_full_queue_refuses_a_whole_call(self):
        daemon = self.start("--queue-limit", 8, "--author-queue-limit", 6)
        held_batch(daemon, 6, "ada")
        reply = daemon.post({"expr": "a", "author": "ada"})
        self.assertEqual((reply.refusal, reply.headers["Retry-After"]), ((429, "queue_full"), "2"))
        self.assertEqual(daemon.post([{"expr": "a", "author": "bob"}] * 3).refusal, (429, "queue_full"))
        self.assertEqual(len(daemon.get("/api/v1/runs")["runs"]), 6)
        self.assertEqual(daemon.run("a", author="bob")["status"], "measured")

    def test_accepted_runs_survive_a_kill(self):
        daemon = self.start("--lease-ms", 1000)
        batch = held_batch(daemon, 10, "ada")[0]["batch"]
        daemon.kill()
        release(daemon)
        daemon.start()
        runs = daemon.get(f"/api/v1/batches/{batch}?wait=60")["runs"]
        self.assertEqual([run["status"] for run in runs], ["measured"] * 10)

    def test_a_run_that_keeps_losing_its_worker_is_given_up(self):
        daemon = self.start()
        self.assertEqual(daemon.post({"expr": "lose_gpu"}).refusal, (422, "too_many_tries"))
        eventually(lambda: daemon.metrics()["opclock_run_retries_total"] == 5)

    def test_sigterm_finishes_what_is_running_and_keeps_the_rest(self):
        daemon = self.start()
        with ThreadPoolExecutor() as pool:
            many = pool.submit(daemon.post, [{"expr": "hold go"}] * 100)
            one = pool.submit(daemon.post, {"expr": "hold go", "author": "bob"})
            eventually(lambda: daemon.get("/api/v1/gpus")["queue"]["running"] == 5)
            daemon.process.terminate()
            eventually(lambda: "stopping" in daemon.log)
            self.assertEqual(daemon.post({"expr": "a"}).refusal, (503, "unavailable"))
            self.assertEqual(daemon.call("GET", "/healthz").status, 503)
            release(daemon)
        self.assertEqual(daemon.process.wait(PATIENCE_S), 0)
        self.assertEqual(one.result().json["status"], "measured")
        self.assertEqual([run["status"] for run in many.result().json], ["measured"] * 4 + ["queued"] * 96)
        self.assertEqual(many.result().status, 202)
        daemon.start()
        self.assertEqual(daemon.wait(many.result().json[-1]["id"])["status"], "measured")

    def test_a_gpu_is_chosen_by_name_uuid_and_architecture(self):
        daemon = self.start(gpus=TWO_MODELS)
        self.assertEqual(daemon.run("a", gpu="GPU-cccc")["gpu"]["uuid"], "GPU-cccc")
        self.assertEqual(daemon.run("a", arch="sm_89")["gpu"]["uuid"], "GPU-aaaa")
        self.assertEqual(daemon.run("a", arch="sm_75")["status"], "compiled")
        self.assertEqual(daemon.post({"expr": "a", "gpu": "V100"}, "?wait=0").refusal, (422, "gpu_unknown"))
        held(daemon, gpu="GPU-aaaa")
        self.assertEqual(daemon.run("a", gpu="RTX 7")["gpu"]["name"], "RTX 7")
        self.assertEqual(daemon.run("a")["gpu"]["name"], "RTX 7 Ti")

    def test_the_runs_of_one_call_share_a_model_and_spread_over_its_gpus(self):
        daemon = self.start(gpus=TWO_MODELS)
        runs = daemon.post([{"expr": "sleep 100"}] * 12).json
        self.assertEqual({run["gpu"]["uuid"] for run in runs}, {"GPU-bbbb", "GPU-cccc"})

    def test_gpu_all_runs_on_each_model(self):
        daemon = self.start(gpus=TWO_MODELS)
        runs = daemon.post({"expr": "a", "gpu": "all"}).json
        self.assertEqual([run["gpu"]["name"] for run in runs], ["RTX 7", "RTX 7 Ti"])
        self.assertEqual(ids(daemon.get(runs[0]["comparison"].removeprefix(daemon.url))["runs"]), ids(runs))

    def test_gpu_all_says_which_models_it_skipped(self):
        daemon = self.start(gpus=TWO_MODELS)
        (daemon.folder / "GPU-bbbb").touch()
        self.assertEqual([run["notes"] for run in daemon.post({"expr": "a", "gpu": "all"}).json], [[], []])
        [run] = daemon.post({"expr": "a", "gpu": "all", "arch": "sm_90"}).json
        self.assertRegex(run["notes"][0]["message"], "RTX 7 was skipped.*sm_89")
        (daemon.folder / "GPU-cccc").touch()
        [run] = daemon.post({"expr": "a", "gpu": "all"}).json
        [note] = daemon.show(run["id"])["notes"]
        self.assertEqual(note["code"], "gpu_skipped")
        self.assertRegex(note["message"], "RTX 7 Ti was skipped.*fell off the bus")

    def test_runs_wait_for_a_gpu_that_went_down_and_new_ones_are_told(self):
        daemon = self.start()
        last = held_batch(daemon, 6, "ada")[-1]["id"]
        (daemon.folder / "GPU-aaaa").touch()
        release(daemon)
        self.assertEqual(daemon.post({"expr": "a"}).refusal, (422, "gpu_away"))
        self.assertEqual(daemon.get("/api/v1/gpus")["gpus"][0]["problem"], "it fell off the bus")
        self.assertEqual(daemon.run("a", arch="sm_75")["status"], "compiled")
        self.assertEqual([note["code"] for note in daemon.show(last)["notes"]], ["gpu_away"])
        (daemon.folder / "GPU-aaaa").unlink()
        self.assertEqual(daemon.wait(last)["status"], "measured")

    def test_without_a_gpu_runs_are_compiled(self):
        daemon = self.start(gpus="")
        self.assertIn("no GPU", daemon.log)
        self.assertEqual(daemon.get("/api/v1/gpus")["gpus"], [])
        self.assertEqual(daemon.run("a")["status"], "compiled")


class TestOnPostgres(QueueTests, OnPostgres):
    pass


class TestOnSqlite(QueueTests, OnSqlite):
    def test_a_run_that_keeps_killing_the_daemon_is_given_up(self):
        daemon = self.start()
        run_id = held(daemon)
        for _ in range(5):
            eventually(lambda: daemon.show(run_id)["status"] == "running")
            daemon.kill()
            daemon.start()
        self.assertEqual(daemon.wait(run_id)["error"]["code"], "too_many_tries")

    def test_a_full_disk_gives_an_error_and_a_whole_database(self):
        daemon = self.start()
        stored = daemon.run("a")
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(daemon.post, {"expr": "hold go"})
            [running] = eventually(lambda: ids(daemon.get("/api/v1/runs?status=running")["runs"]))
            resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
            release(daemon)
        self.assertEqual(waiting.result().refusal, (507, "disk_full"))
        self.assertEqual(daemon.post({"expr": "a"}).refusal, (507, "disk_full"))
        self.assertEqual(daemon.show(stored["id"]), stored)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        self.assertEqual(daemon.wait(running)["status"], "measured")
        self.assertEqual(daemon.stop(), 0)
        with closing(sqlite3.connect(daemon.folder / "data/opclock.db")) as database:
            self.assertEqual(database.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
            self.assertEqual(database.execute("SELECT count(*) FROM runs").fetchone(), (2,))

    def test_a_second_daemon_gets_neither_the_folder_nor_the_port(self):
        daemon = self.start()
        self.assertIn("another daemon", daemon.command("serve", "--port", "0", check=False).stderr)
        command = [daemon.executable, "serve", "--port", str(daemon.port), "--data", daemon.folder / "other"]
        result = subprocess.run(command, capture_output=True, text=True, env=daemon.env, timeout=60, check=False)
        self.assertIn("cannot listen", result.stderr)
        self.assertNotEqual(result.returncode, 0)
