"""What users' code can and cannot do to the real daemon, with the fake driver for a GPU."""

import ctypes
import errno
import os
import signal
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from daemon import OPCLOCK, Daemon, environment, eventually
from fake_gpu import asking_for, fake_machine
from processes import children, processor_seconds, status_of

TEMPLATE_BOMB = """
template <int N, int M> struct Tree { enum { size = Tree<N - 1, 2 * M>::size + Tree<N - 1, 2 * M + 1>::size }; };
template <int M> struct Tree<0, M> { enum { size = 1 }; };
int bomb = Tree<28, 1>::size;
"""


def hide_landlock():
    """Makes the calling process see a kernel without Landlock, by a seccomp filter on landlock_create_ruleset."""
    load_number, jump_if_equal, verdict = 0x20, 0x15, 0x06
    steps = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, 444), (verdict, 0, 0, 0x50000 | errno.ENOSYS)]
    code = ctypes.create_string_buffer(
        b"".join(struct.pack("HBBI", *step) for step in [*steps, (verdict, 0, 0, 0x7FFF0000)])
    )
    no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    prctl = ctypes.CDLL(None).prctl
    assert prctl(no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert prctl(set_seccomp, ctypes.c_ulong(filter_mode), struct.pack("HP", 4, ctypes.addressof(code))) == 0


class Confinement(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.machine = self.enterContext(tempfile.TemporaryDirectory())

    def start(self, *options):
        return self.enterContext(Daemon(*options, env=fake_machine(self.machine)))

    def test_an_included_file_shows_nowhere_in_the_run(self):
        canary = self.folder / "canary.h"
        canary.write_text("yellow bird\n")
        daemon = self.start()
        for prelude in (f'#include "{canary}"', f"#include <{'../' * 12}{canary}>", f"%:include <{canary}>"):
            with self.subTest(prelude):
                reply = daemon.post({"expr": "a + b", "prelude": prelude})
                self.assertEqual(reply.status, 422)
                self.assertNotIn("yellow", reply.text + daemon.log)

    def test_each_fault_fails_its_own_run_and_names_its_cause(self):
        daemon = self.start("--gpu-timeout-ms", 1500, "--compile-timeout-ms", 2500)
        cases = [
            (asking_for("endless_loop"), "gpu_timeout", "infinite loop"),
            (asking_for("trap"), "gpu_fault", "trap"),
            (asking_for("assert"), "gpu_fault", "assert"),
            (asking_for("illegal_address"), "gpu_fault", "illegal address"),
            (asking_for("stack_overflow"), "gpu_fault", "stack overflow"),
            (asking_for("printf_flood"), "gpu_output", "printf"),
            (asking_for("crash"), "gpu_fault", "crashed"),
            (asking_for("out_of_memory"), "gpu_memory", "arrays are too large"),
            ({"prelude": TEMPLATE_BOMB}, "compile_timeout", "runaway template"),
        ]
        for fields, code, cause in cases:
            with self.subTest(fields):
                reply = daemon.post({"expr": "a * b", **fields})
                self.assertEqual(reply.refusal, (422, code))
                self.assertIn(cause, reply.json["error"]["message"])
                self.assertEqual(daemon.run("a * b")["status"], "measured")

    def test_a_stray_write_changes_no_later_run(self):
        daemon = self.start()
        before = daemon.run("a * b")
        stray = daemon.run("(&opclock_fake_wild_write)[4096] = a", type="int", **asking_for("wild_write"))
        self.assertEqual(stray["status"], "measured")
        after = daemon.run("a * b")
        self.assertIsNotNone(before["throughput"])
        self.assertEqual((after["latency"], after["throughput"]), (before["latency"], before["throughput"]))

    def test_a_killed_ptxas_is_started_again(self):
        daemon = self.start("--compile-timeout-ms", 60000)
        divisions = "div.s32 %0, %0, %1;" * 100
        expr = f'#pragma unroll\nfor (int k = 0; k < 100; ++k) asm("{divisions}" : "+r"(a) : "r"(b));\nreturn a;'
        run_id = daemon.submit(expr, type="int")
        killed = set()

        def kill_busy_ptxas():
            for pid, name in children(daemon.process.pid).items():
                if name == "ptxas" and pid not in killed and processor_seconds(pid) > 0.3:
                    os.kill(pid, signal.SIGKILL)
                    killed.add(pid)
            return daemon.show(run_id)["error"]

        self.assertEqual(eventually(kill_busy_ptxas)["code"], "compile_killed")
        self.assertGreaterEqual(len(killed), 3)
        self.assertIsNone(daemon.run("a * b")["error"])

    def test_no_child_outlives_a_killed_daemon(self):
        daemon = self.start("--gpu-timeout-ms", 60000, "--compile-timeout-ms", 60000)
        spinning = daemon.submit("a * b", **asking_for("endless_loop"))
        eventually(lambda: daemon.show(spinning)["queue"]["stage"] == "measuring")
        daemon.submit("a * b", prelude=TEMPLATE_BOMB)
        eventually(lambda: list(children(daemon.process.pid).values()).count("opclock-nvrtc") >= 2)
        family = children(daemon.process.pid)
        self.assertLessEqual({"opclock-nvrtc", "ptxas", "nvdisasm", "opclock-gpu-ctx"}, set(family.values()))
        daemon.kill()
        eventually(lambda: all(not status_of(pid) or "(zombie)" in status_of(pid) for pid in family), timeout_s=10)

    def test_serve_refuses_a_kernel_that_cannot_confine_unless_told_by_name(self):
        command = [OPCLOCK, "serve", "--port", "0", "--data", self.folder]
        how = {"preexec_fn": hide_landlock, "env": environment(), "text": True}
        refused = subprocess.run(command, capture_output=True, timeout=60, **how)
        self.assertNotEqual(refused.returncode, 0)
        self.assertRegex(refused.stderr, "Landlock.*--no-confinement")

        command.append("--no-confinement")
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **how) as daemon:
            listening = any("listening on" in line for line in daemon.stdout)
            daemon.kill()
        self.assertTrue(listening)
