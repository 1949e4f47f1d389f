"""Base classes for tests of the service, which run against the stand-in engine."""

import functools
import unittest

from daemon import STAND_IN, Daemon, eventually
from postgres import Postgres

ONE_GPU = "Big H1:GPU-aaaa:sm_90"


@functools.cache
def shared_postgres():
    server = Postgres("fsync=off")
    unittest.addModuleCleanup(server.close)
    unittest.addModuleCleanup(shared_postgres.cache_clear)
    return server


class OnSqlite(unittest.TestCase):
    def new_database(self):
        return None

    def start(self, *options, gpus=ONE_GPU, database=None):
        return self.start_on(database or self.new_database(), *options, gpus=gpus)

    def start_on(self, database, *options, gpus=ONE_GPU):
        daemon = Daemon("--cores", 1, *options, executable=STAND_IN, env={"STAND_IN_GPUS": gpus}, database=database)
        self.addCleanup(daemon.close)
        return daemon


class OnPostgres(OnSqlite):
    def new_database(self):
        return shared_postgres().new_database()


def held(daemon, flag="go", **fields):
    """Starts a run that goes on until release(daemon, flag), and returns its id."""
    run_id = daemon.submit(f"hold {flag}", **fields)
    eventually(lambda: daemon.show(run_id)["queue"]["stage"] == "measuring")
    return run_id


def release(daemon, flag="go"):
    (daemon.folder / flag).touch()


def ids(runs):
    return [run["id"] for run in runs]
