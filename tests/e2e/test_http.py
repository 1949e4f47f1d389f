"""Who gets in, and what happens to bad input."""

import json
import os
import random
import subprocess
import unittest

from daemon import eventually
from service_case import OnSqlite, held

FORBIDDEN = (403, "forbidden")
UNAUTHORIZED = (401, "unauthorized")
BAD = (400, "bad_request")
TOO_LARGE = (413, "too_large")


class TestLoopback(OnSqlite):
    def test_other_sites_rebound_names_and_proxies_are_refused(self):
        daemon = self.start()
        refused = [
            {"Origin": "https://other.example"},
            {"Origin": "null"},
            {"Origin": f"http://127.0.0.1:{daemon.port + 1}"},
            {"Sec-Fetch-Site": "cross-site"},
            {"Sec-Fetch-Site": "same-site"},
            {"Host": f"other.example:{daemon.port}", "Sec-Fetch-Site": "same-origin"},
            {"Host": "127.0.0.1.other.example"},
            {"Host": "localhost.other.example"},
            {"X-Forwarded-For": "192.0.2.1"},
            {"Forwarded": "for=192.0.2.1"},
            {"Via": "1.1 proxy"},
        ]
        for headers in refused:
            with self.subTest(headers):
                self.assertEqual(daemon.post({"expr": "a"}, headers=headers).refusal, FORBIDDEN)
                self.assertEqual(daemon.call("GET", "/api/v1/runs", headers=headers).refusal, FORBIDDEN)
        self.assertIn(" 403 ", daemon.raw(b"GET /api/v1/runs HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n"))
        self.assertEqual(daemon.get("/api/v1/runs")["runs"], [])

    @unittest.skipUnless(os.geteuid() == 0, "only root can call as another account")
    def test_a_proxy_that_adds_no_header_is_known_by_its_account(self):
        daemon = self.start()
        command = ["curl", "-q", "-s", "--noproxy", "*", daemon.url + "/api/v1/runs"]
        self.assertIn("through a proxy", subprocess.check_output(command, user="nobody", text=True))
        self.assertEqual(json.loads(subprocess.check_output(command, user=12345))["runs"], [])

    def test_its_own_pages_links_and_tunnels_get_in(self):
        daemon = self.start()
        for headers in ({"Origin": daemon.url}, {"Sec-Fetch-Site": "same-origin"}, {"Host": "[::1]:9"}):
            self.assertEqual(daemon.post({"expr": "a"}, headers=headers).status, 200)
        run = daemon.post({"expr": "a"}, headers={"Host": "localhost:9"}).json
        self.assertEqual(run["url"], f"http://localhost:9/runs/{run['id']}")
        link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
        reply = daemon.call("GET", f"/api/v1/runs/{run['id']}", headers=link)
        self.assertEqual((reply.status, reply.headers["Access-Control-Allow-Origin"]), (200, None))
        self.assertIn("frame-ancestors 'none'", reply.headers["Content-Security-Policy"])
        self.assertEqual(daemon.post({"expr": "a"}, headers=link).refusal, FORBIDDEN)
        self.assertEqual(daemon.get("/api/v1/session"), {"tokens_required": False, "name": None})


class TestTokens(OnSqlite):
    def test_anything_but_plain_loopback_needs_them(self):
        for options in (["--host", "0.0.0.0"], ["--require-tokens"], ["--public-url", "https://opclock.example"]):
            daemon = self.start(*options)
            for path in ("/api/v1/runs", "/api/v1/gpus", "/metrics"):
                self.assertEqual(daemon.call("GET", path).refusal, UNAUTHORIZED)
            self.assertEqual(daemon.post({"expr": "a"}, headers={"Authorization": "Bearer x"}).refusal, UNAUTHORIZED)
            self.assertEqual(daemon.get("/healthz"), {"status": "ok"})
            daemon.close()

    def test_a_token_names_the_author_until_it_is_revoked(self):
        daemon = self.start("--public-url", "https://opclock.example/")
        replaced, ada = daemon.token("ada"), daemon.token("ada")
        run = daemon.post({"expr": "a", "author": "bob"}, headers=ada | {"X-Forwarded-For": "192.0.2.1"}).json
        self.assertEqual((run["author"], run["request"]["author"]), ("ada", "ada"))
        self.assertEqual(run["url"], f"https://opclock.example/runs/{run['id']}")
        self.assertEqual(daemon.post({"expr": "a"}, headers=replaced).refusal, UNAUTHORIZED)
        secret = ada["Authorization"].split()[1]
        kept = b"".join(file.read_bytes() for file in daemon.folder.rglob("*") if file.is_file())
        self.assertNotIn(secret.encode(), kept)
        self.assertRegex(daemon.command("token", "list").stdout, r"^\S+  ada\n$")
        daemon.command("token", "revoke", "ada")
        self.assertEqual(daemon.post({"expr": "a"}, headers=ada).refusal, UNAUTHORIZED)
        self.assertNotEqual(daemon.command("token", "revoke", "ada", check=False).returncode, 0)

    def test_only_the_author_changes_a_run(self):
        daemon = self.start("--require-tokens")
        ada, bob = daemon.token("ada"), daemon.token("bob")
        run = daemon.post({"expr": "hold go"}, "?wait=0", ada).json
        path = f"/api/v1/runs/{run['id']}"
        self.assertEqual(daemon.get(path, bob)["author"], "ada")
        changes = [("PATCH", path), ("POST", path + "/cancel"), ("POST", f"/api/v1/batches/{run['batch']}/cancel")]
        for method, where in [*changes, ("DELETE", path)]:
            self.assertEqual(daemon.call(method, where, {"title": "x"}, bob).refusal, FORBIDDEN)
            self.assertIn(daemon.call(method, where, {"title": "x"}, ada).status, (200, 204))


class TestInput(OnSqlite):
    def test_json_is_read_as_people_send_it(self):
        daemon = self.start()
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        for body in (
            b'\xef\xbb\xbf{\r\n"expr": "a+b"\r\n}\r\n',
            b'{"expr": "a+b"} // why',
            b" " * 4_000_000 + b'{"expr":"a+b"}',
        ):
            self.assertEqual(daemon.post(body, headers=form).json["request"]["expr"], "a+b")

    def test_bad_bodies_are_refused_with_their_cause(self):
        daemon = self.start()
        long_prelude = {"expr": "N", "prelude": "int x;\n" * 4000, "sweep": {"N": list(range(1000))}}
        cases = [
            (b"", BAD, "empty"),
            (b"expr=a+b", BAD, "a + may mean"),
            (b"'{expr: a}'", BAD, "cmd.exe"),
            ([], BAD, "no request"),
            (b"[" * 1_000_000, TOO_LARGE, "nested"),
            ({f"k{i}": 0 for i in range(100_000)}, TOO_LARGE, "members"),
            ([0] * 1_000_000, TOO_LARGE, "values"),
            ([{"expr": "a"}] * 1001, TOO_LARGE, "1000 runs"),
            ([{"expr": "N", "sweep": {"N": list(range(600))}}] * 2, TOO_LARGE, "1000 runs"),
            (long_prelude, TOO_LARGE, "16 MiB"),
            (b" " * 5_000_000, TOO_LARGE, "4 MiB"),
        ]
        for body, refusal, cause in cases:
            with self.subTest(cause):
                reply = daemon.post(body)
                self.assertEqual(reply.refusal, refusal)
                self.assertIn(cause, reply.json["error"]["message"])
        self.assertEqual(
            daemon.post(b"--x--", headers={"Content-Type": "multipart/form-data; boundary=x"}).refusal, BAD
        )
        self.assertEqual(daemon.get("/api/v1/runs")["runs"], [])

    def test_bad_parameters_are_refused(self):
        daemon = self.start()
        for query in ("auther=ada", "limit=0", "limit=1e3", "cursor=x", "status=done", "format=xml", "q=%ff", "q=%00"):
            self.assertEqual(daemon.call("GET", "/api/v1/runs?" + query).refusal, BAD, query)
        self.assertEqual(daemon.call("GET", "/api/v1/compare").refusal, BAD)
        self.assertEqual(daemon.call("GET", "/api/v1/compare?runs=" + "x," * 201).refusal, TOO_LARGE)
        self.assertEqual(daemon.call("PUT", "/api/v1/runs", {}).refusal, (404, "not_found"))

    def test_any_mangled_body_gets_a_run_or_a_refusal(self):
        daemon = self.start()
        sample = json.dumps([{"expr": "a * N", "args": ["int a = 1"], "sweep": {"N": [1, 2]}, "tags": ["t"]}]).encode()
        chance = random.Random(1)
        for _ in range(300):
            body = bytearray(sample[1:-1] if chance.random() < 0.5 else sample)
            for _ in range(chance.randint(1, 3)):
                at = chance.randrange(len(body))
                body[at : at + chance.randint(0, 3)] = chance.choice(
                    [b"", b'"', b"[", b"}", b"\\u0000", b"\xc3", b"-1"]
                )
            reply = daemon.post(bytes(body))
            self.assertIn(reply.status, (200, 400, 413), body)
            self.assertTrue(reply.json)

    def test_metrics_count_runs_and_answers(self):
        daemon = self.start()
        daemon.post([{"expr": "a"}, {"expr": "a"}, {"expr": "fail"}])
        daemon.post({})
        held(daemon)
        eventually(lambda: daemon.metrics()["opclock_run_seconds_count"] == 3)
        metrics = daemon.metrics()
        self.assertEqual(metrics['opclock_runs_total{status="measured"}'], 2)
        self.assertEqual(metrics['opclock_run_seconds_bucket{le="+Inf"}'], 3)
        self.assertEqual(metrics['opclock_queue_runs{state="running"}'], 1)
        self.assertEqual(metrics['opclock_http_responses_total{code="400"}'], 1)
        self.assertEqual(metrics['opclock_gpu_up{uuid="GPU-aaaa",name="Big H1"}'], 1)
