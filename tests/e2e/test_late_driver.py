"""A daemon that starts before the driver is ready."""

import tempfile
import unittest
from pathlib import Path

from daemon import Daemon, eventually
from fake_gpu import ONE_GPU, fake_machine


class LateDriver(unittest.TestCase):
    def test_it_names_the_cause_and_finds_the_gpu_later(self):
        machine = self.enterContext(tempfile.TemporaryDirectory())
        daemon = self.enterContext(Daemon("--gpu-retry-ms", 50, env=fake_machine(machine, "")))

        def causes():
            return [name for name in daemon.metrics() if name.startswith("opclock_no_gpu")]

        self.assertEqual(daemon.run("a * b")["status"], "compiled")
        self.assertIn("starting the NVIDIA driver", daemon.log)
        self.assertIn("starting the NVIDIA driver", causes()[0])

        with Path(machine, "fake_driver.conf").open("a") as description:
            description.write(ONE_GPU)
        eventually(lambda: not causes())
        self.assertEqual(daemon.run("a * b")["status"], "measured")
        self.assertIn("the driver is ready", daemon.log)
