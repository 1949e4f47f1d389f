"""What the tests of headers share."""

import unittest
from typing import Any

from daemon import Daemon

Run = dict[str, Any]


def opcodes(run: Run) -> list[str]:
    return [row["opcode"] for row in run["sass"]["listing"]]


class HeaderCase(unittest.TestCase):
    daemon: Daemon
    options: tuple[str, ...] = ()

    @classmethod
    def setUpClass(cls) -> None:
        cls.daemon = cls.enterClassContext(Daemon(*cls.options))

    def verified(self, expr: str, **fields: Any) -> Run:
        run = self.daemon.run(expr, arch="sm_90", **fields)
        self.assertIsNone(run["error"])
        self.assertEqual(run["verdict"], "verified")
        return run

    def assert_like(self, run: Run, expr: str, **fields: Any) -> None:
        """That a run has the instructions of the same work written in place."""
        self.assertCountEqual(opcodes(run), opcodes(self.verified(expr, **fields)))

    def error(self, expr: str, **fields: Any) -> str:
        run = self.daemon.run(expr, arch="sm_90", **fields)
        self.assertEqual(run["status"], "failed")
        return run["error"]["message"]
