"""Several daemons on one PostgreSQL."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from daemon import STAND_IN, environment, eventually
from postgres import PASSWORD, Postgres
from service_case import OnPostgres, held, release, shared_postgres


def gpus(daemon):
    return [(gpu["box"], gpu["name"], gpu["up"]) for gpu in daemon.get("/api/v1/gpus")["gpus"]]


def serve(url):
    command = [STAND_IN, "serve", "--port", "0", "--database", url]
    return subprocess.run(command, capture_output=True, text=True, env=environment(), timeout=60, check=False)


class TestCluster(OnPostgres):
    def boxes(self, *models, options=(), database=None):
        """A front door with no GPU, then a box for each model."""
        database = database or self.new_database()
        return [
            self.start_on(database, "--box", f"box{n}", *options, gpus=model and f"{model}:GPU-{n}:sm_90")
            for n, model in enumerate(["", *models])
        ]

    def test_a_front_door_serves_every_boxs_gpus(self):
        front, big, small = self.boxes("Big", "Small")
        self.assertEqual(gpus(front), [("box1", "Big", True), ("box2", "Small", True)])
        runs = front.post({"expr": "a", "gpu": "all"}).json
        self.assertEqual([run["timings_ms"]["pid"] for run in runs], [big.process.pid, small.process.pid])
        self.assertEqual(small.show(runs[0]["id"])["gpu"]["name"], "Big")

        small.stop()
        self.assertEqual(gpus(front)[1], ("box2", "Small", False))
        self.assertEqual(front.post({"expr": "a", "gpu": "Small"}).refusal, (422, "gpu_away"))
        self.assertEqual(front.run("a")["gpu"]["name"], "Big")
        small.start()
        self.assertEqual(gpus(front), [("box1", "Big", True), ("box2", "Small", True)])

    def test_progress_cancelling_and_limits_cross_boxes(self):
        front, big = self.boxes("Big", options=["--queue-limit", 6])
        self.assertEqual(front.show(held(front, "never"))["verdict"], "verified")
        batch = front.post([{"expr": "hold never"}] * 5, "?wait=0").json[0]["batch"]
        self.assertEqual(big.post({"expr": "a"}).refusal, (429, "queue_full"))
        eventually(lambda: front.get("/api/v1/gpus")["queue"]["running"] == 5)
        front.call("POST", f"/api/v1/batches/{batch}/cancel")
        self.assertEqual({run["status"] for run in front.post([{"expr": "a"}] * 5).json}, {"measured"})

    def test_tokens_cross_boxes(self):
        front, big = self.boxes("Big", options=["--require-tokens"])
        ada = big.token("ada")
        self.assertEqual(front.post({"expr": "a"}, headers=ada).json["author"], "ada")
        big.command("token", "revoke", "ada")
        self.assertEqual(front.post({"expr": "a"}, headers=ada).status, 401)

    def test_a_box_that_was_cut_off_cannot_replace_the_result(self):
        front, one, two = self.boxes("Big", "Big", options=["--lease-ms", 2000])
        two.stop()
        run_id = held(front)
        one.process.send_signal(signal.SIGSTOP)
        eventually(lambda: front.show(run_id)["status"] == "queued" and not gpus(front)[0][2])
        self.assertEqual(front.show(run_id)["notes"][0]["code"], "gpu_away")
        release(one)
        release(two)
        two.start()
        run = front.wait(run_id)
        self.assertEqual(run["timings_ms"]["pid"], two.process.pid)
        one.process.send_signal(signal.SIGCONT)
        self.assertEqual(one.stop(), 0)
        self.assertEqual(front.show(run_id), run)
        self.assertNotIn(run_id, one.log)

    def test_a_caller_outlasts_a_database_restart(self):
        server = Postgres("fsync=off")
        self.addCleanup(server.close)
        front, big = self.boxes("Big", database=server.url())
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(front.post, {"expr": "hold go"})
            eventually(lambda: front.get("/api/v1/gpus")["queue"]["running"] == 1)
            server.crash()
            release(big)
            away = front.post({"expr": "a"})
            self.assertEqual(away.refusal, (503, "unavailable"))
            self.assertEqual(front.call("GET", "/healthz").status, 503)
            server.start()
        self.assertEqual(waiting.result().json["status"], "measured")
        self.assertEqual(front.run("a")["status"], "measured")
        self.assertNotIn(PASSWORD, front.log + big.log + away.text)

    def test_a_daemon_older_than_the_schema_refuses_to_start(self):
        url = self.new_database()
        self.start_on(url).stop()
        shared_postgres().sql("INSERT INTO schema_version VALUES (999)", url)
        result = serve(url)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, "schema version 999.*upgrade opclock")

    def test_no_complaint_about_the_url_shows_the_password(self):
        for password in ("hunter2", "hunter2%zz", "x@hunter2", "hunter2/x", "hunter2?x"):
            result = serve(shared_postgres().url().replace(PASSWORD, password))
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(result.stderr, "authentication failed|URL must look like")
            self.assertNotIn("hunter2", result.stdout + result.stderr)
