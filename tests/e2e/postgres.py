"""A real PostgreSQL server on loopback, from the programs on PATH."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from daemon import PATIENCE_S, eventually

PASSWORD = "sesame-7f3a9c"


class Postgres:
    def __init__(self, *settings):
        if not shutil.which("initdb"):
            raise unittest.SkipTest("PostgreSQL's initdb is not on PATH")
        self.folder = Path(tempfile.mkdtemp(prefix="opclock-postgres-"))
        self.settings = [f"--{setting}" for setting in settings]
        self.databases = 0
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (self.folder / "password").write_text(PASSWORD)
        initdb = ["initdb", "data", "-U", "opclock", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8"]
        subprocess.run(
            [*initdb, "--no-sync", "--no-locale"], cwd=self.folder, user=self.user, stdout=subprocess.PIPE, check=True
        )
        self.start()

    def url(self, name="postgres"):
        return f"postgresql://opclock:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def start(self):
        command = ["postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", *self.settings]
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, user=self.user, stdout=log, stderr=log)
        eventually(lambda: subprocess.run(["pg_isready", "-q", "-d", self.url()], check=False).returncode == 0)

    def crash(self):
        """Stops it without a checkpoint, so that it has to recover."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(PATIENCE_S)

    def sql(self, statement, url=None):
        command = ["psql", "-XAt", "-d", url or self.url(), "-v", "ON_ERROR_STOP=1"]
        return subprocess.run(command, input=statement, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()

    def new_database(self):
        self.databases += 1
        self.sql(f"CREATE DATABASE test{self.databases}")
        return self.url(f"test{self.databases}")

    def close(self):
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)
