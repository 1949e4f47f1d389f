"""The base of the tests that need a real GPU."""

import atexit
import functools
import sys
import unittest
from collections.abc import Iterable
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from daemon import Daemon

Json = dict[str, Any]


def figures(run: Json) -> tuple[float, float]:
    return run["latency"]["cycles"], run["throughput"]["per_cycle_per_sm"]


def member(run: Json, path: str) -> Any:
    """The value at a path such as latency.cycles."""
    return functools.reduce(dict.__getitem__, path.split("."), run)


@functools.cache
def started() -> tuple[Daemon, Json]:
    """The daemon that all the tests of a process share, and its first run."""
    daemon = Daemon()
    atexit.register(daemon.close)
    return daemon, daemon.run("a / b")


class GpuCase(unittest.TestCase):
    """Has a `daemon`, its `first` run and the `catalogue` by title, or skips the class if there is no GPU."""

    @classmethod
    def setUpClass(cls) -> None:
        cls.daemon, cls.first = started()
        if cls.first["status"] == "compiled":
            raise unittest.SkipTest("no GPU")
        cls.catalogue = {row["title"]: row for row in cls.daemon.get("/api/v1/catalogue")}

    def need_hopper(self) -> None:
        if self.first["arch"] != "sm_90":
            self.skipTest("it needs sm_90")

    def batch(self, requests: Iterable[Json]) -> list[Json]:
        """The runs of requests that are compiled side by side."""
        reply = self.daemon.post(list(requests))
        self.assertEqual(reply.status, 200, reply.text)
        return reply.json

    def assert_measured(self, run: Json) -> None:
        why = run["error"] or run["notes"]
        self.assertEqual((run["status"], run["verdict"]), ("measured", "verified"), why)
        self.assertTrue(run["latency"] and run["throughput"], why)

    def assert_within(self, share: float, found: float, expected: float) -> None:
        self.assertAlmostEqual(found / expected, 1, delta=share, msg=f"{found:g} against {expected:g}")
