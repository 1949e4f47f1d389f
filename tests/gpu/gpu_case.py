"""The base of the tests that need a real GPU."""

import sys
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from daemon import Daemon


class GpuCase(unittest.TestCase):
    """Starts `daemon` and keeps its `first` run, or skips the class if there is no GPU."""

    first_expression = "a + b"

    @classmethod
    def setUpClass(cls):
        cls.daemon = cls.enterClassContext(Daemon())
        cls.first = cls.daemon.run(cls.first_expression)
        if cls.first["status"] == "compiled":
            raise unittest.SkipTest("no GPU")
