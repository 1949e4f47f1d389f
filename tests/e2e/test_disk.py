"""No slip and no full disk costs the history."""

import os
import shlex
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from daemon import STAND_IN, Daemon
from service_case import ONE_GPU, OnSqlite, ids


class TestExport(OnSqlite):
    def test_it_never_writes_over_the_history(self):
        daemon = self.start()
        run = daemon.run("a")
        data = daemon.folder / "data"
        (daemon.folder / "link").symlink_to(data / "opclock.db")
        for file in (data / "opclock.db", data / "../data/opclock.db-wal", daemon.folder / "link"):
            self.assertIn("would write over", daemon.command("export", file, check=False).stderr)
        daemon.kill()
        daemon.start()
        self.assertEqual(daemon.show(run["id"]), run)

    def test_one_that_fails_leaves_the_last_one(self):
        daemon = self.start()
        daemon.post([{"expr": "a"}] * 200)
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "backup").write_text("the last one")
        (folder / "link").symlink_to("backup")
        command = ["prlimit", "--fsize=50000", daemon.executable, "export", folder / "link", *daemon.store]
        self.assertIn("too large", subprocess.run(command, capture_output=True, text=True, check=False).stderr)
        self.assertEqual([file.read_text() for file in folder.iterdir()], ["the last one"] * 2)


class TestFullDisk(OnSqlite):
    def setUp(self):
        """Starts a daemon whose history is on a disk of 48 MB, which is mounted for its processes alone."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        disk = folder / "disk"
        disk.mkdir()
        mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=48m tmpfs "$0" && echo mounted && cat', disk]
        holder = self.enterContext(subprocess.Popen(mount, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        if not holder.stdout.readline():
            self.skipTest("this user cannot mount a disk")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials", str(STAND_IN)]
        wrapper = folder / "opclock"
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(enter)} "$@"\n')
        wrapper.chmod(0o700)
        self.filler = f"/proc/{holder.pid}/root{disk}/filler"
        options = ["--require-tokens", "--cores", 1]
        self.daemon = self.enterContext(Daemon(*options, executable=wrapper, env={"STAND_IN_GPUS": ONE_GPU}, data=disk))
        self.ada = self.daemon.token("ada")

    def fill(self):
        with suppress(OSError), open(self.filler, "ab", buffering=0) as file:
            while True:
                file.write(bytes(4096))

    def submit(self, count):
        return self.daemon.post([{"expr": "a", "prelude": os.urandom(1000).hex()}] * count, "?wait=5", self.ada)

    def check_that_all_but_adding_works(self, stored):
        daemon = self.daemon
        self.fill()
        self.assertRegex(daemon.command("export", "-").stderr, r"Exported \d+ runs")
        self.fill()
        daemon.start()
        self.assertEqual(daemon.get(f"/api/v1/runs/{stored[0]['id']}", self.ada)["request"], stored[0]["request"])
        self.fill()
        signed_in = daemon.call("POST", "/api/v1/session", {"token": self.ada["Authorization"].split()[1]})
        browser = {"Cookie": signed_in.headers["Set-Cookie"].split(";")[0]}
        for run_id in ids(stored):
            self.fill()
            self.assertEqual(daemon.call("DELETE", f"/api/v1/runs/{run_id}", headers=browser).status, 204)
        daemon.command("token", "revoke", "ada")
        self.assertEqual(daemon.call("GET", "/api/v1/runs", headers=browser).status, 401)

    def test_when_others_fill_it_while_the_daemon_is_stopped(self):
        stored = self.submit(40).json
        self.assertEqual(self.daemon.stop(), 0)
        self.check_that_all_but_adding_works(stored)

    def test_when_the_history_fills_it_and_the_daemon_is_killed(self):
        stored = self.submit(40).json
        self.fill()
        self.assertIn(507, (self.submit(20).status for _ in range(100)))
        self.daemon.kill()
        self.check_that_all_but_adding_works(stored)
        self.ada = self.daemon.token("ada")
        self.assertEqual(self.submit(1).json[0]["status"], "measured")
