"""A project's own code on the command line: -I, --include and -D, and `check` as CI runs it. The real engine, no GPU."""

import csv
import io
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from daemon import OPCLOCK, ROOT, Daemon, environment

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
PROJECT = {
    "include/softmax.h": """#pragma once
#include "detail/scale.h"
template <int N> __device__ void rescale(float (&acc)[N], float& m, float& l, float x) {
  const float top = fmaxf(m, x), scale = scale_of(m - top);
#pragma unroll
  for (int i = 0; i < N; ++i) acc[i] *= scale;
  l *= scale;
  m = top;
}
""",
    "include/detail/scale.h": """#pragma once
#include "../../config.h"
__device__ inline float scale_of(float x) { return FAST ? x + 1 : __expf(x); }
""",
    "config.h": "#ifndef FAST\n#define FAST 0\n#endif\n",
    "include/unused.h": "#error not reached\n",
    "perf/suite.jsonl": """{"include_folders": ["../include"], "include": "softmax.h"}
{"name": "scale <&>", "request": {"expr": "scale_of(x)"}}
{"expr": "a * b"}
""",
}
RESCALE = (
    "-I",
    "include",
    "--include",
    "softmax.h",
    "--threads",
    "128",
    "rescale(acc, m, l, x)",
    "--arg",
    "float acc[64]",
)


class Checkout(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in PROJECT.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def opclock(self, *arguments: str, status: int = 0) -> str:
        done = subprocess.run(
            [OPCLOCK, *arguments], capture_output=True, text=True, env=environment(NO_GPU), cwd=self.folder, timeout=600
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stderr if status == 2 else done.stdout

    def run_json(self, *arguments: str):
        return json.loads(self.opclock("run", "--json", *arguments))

    def slow_down(self) -> None:
        header = self.folder / "include/detail/scale.h"
        header.write_text(header.read_text().replace("__expf(x)", "__expf(x) + __sinf(x)"))


class TestRun(Checkout):
    def test_a_header_is_measured_where_it_lies_alone_and_through_a_daemon(self):
        daemon = self.enterContext(Daemon(env=NO_GPU))
        alone, sent = self.run_json(*RESCALE), self.run_json(*RESCALE, "--server", daemon.url)
        self.assertEqual((alone["verdict"], alone["sass"]["opcodes"]["MUFU"]), ("verified", 1))
        self.assertEqual((sent["request"], sent["sass"]["text"]), (alone["request"], alone["sass"]["text"]))
        listed = self.opclock("show", sent["id"], "--part", "files", "--server", daemon.url)
        self.assertEqual(listed.split()[1::2], ["config.h", "detail/scale.h", "softmax.h"])

        self.slow_down()
        again = ("--again", sent["id"], "--server", daemon.url)
        self.assertEqual(self.run_json(*again)["sass"]["text"], sent["sass"]["text"])
        fresh = self.run_json(*again, *RESCALE[:4])
        self.assertEqual((fresh["sass"]["opcodes"]["MUFU"], fresh["request"]["prelude"]), (2, '#include "softmax.h"'))

    def test_macros_configure_the_headers(self):
        run = self.run_json("-Iinclude", "--include=softmax.h", "-DFAST=0", "-D", "FAST", "scale_of(x)")
        self.assertEqual((run["request"]["flags"], run["sass"]["opcodes"]), (["-DFAST"], {"FADD": 1}))

    def test_an_offered_folder_needs_no_files(self):
        daemon = self.enterContext(Daemon("--include-folder", self.folder, env=NO_GPU))
        for where in (("--server", daemon.url), ("--include-folder", ".")):
            run = self.run_json("--prelude", "#include <include/softmax.h>", "scale_of(x)", *where)
            self.assertEqual((run["verdict"], "files" in run["request"]), ("verified", False))

    def test_mistakes_are_named(self):
        self.assertIn("no such folder", self.opclock("run", "-I", "inclde", "a", status=2))
        self.assertIn("does not exist", self.opclock("run", "--include-folder", "inclde", "a", status=2))
        self.assertIn("need --reference", self.opclock("run", "--max-ulp", "2", "a", "b", status=2))
        self.assertIn("unused.h:1", self.opclock("run", "--include", "include/unused.h", "a", status=1))

    def test_several_block_sizes_are_compared(self):
        rows = csv.DictReader(io.StringIO(self.opclock("run", "a * b", "--threads", "64,128", "--format", "csv")))
        self.assertEqual([row["label"] for row in rows], ["a * b [threads=64]", "a * b [threads=128]"])

    def test_a_comparison_is_saved_as_one_file(self):
        daemon = self.enterContext(Daemon(env=NO_GPU))
        first, second = daemon.post([{"expr": "a < b ? a : 1"}, {"expr": "a * b"}]).json
        download = daemon.call("GET", f"/api/v1/compare?runs={first['id']},{second['id']}&format=html&max_ulp=2")
        self.assertIn("attachment", download.headers["Content-Disposition"])
        self.assertEqual(
            daemon.call("GET", f"/api/v1/batches/{first['batch']}?format=html&max_ulp=2").text, download.text
        )
        options = ("--format", "html", "--max-ulp", "2", "--server", daemon.url)
        self.assertEqual(self.opclock("compare", first["id"], second["id"], *options), download.text)
        for part in ("a &#60; b ? a : 1", "<ins>+ FMUL", "Error budget: 2 ULP", "NVRTC"):
            self.assertIn(part, download.text)
        self.assertNotRegex(download.text, r"<script|<link|src=|url\(")
        self.assertEqual(daemon.call("GET", f"/api/v1/compare?runs={first['id']}&max_ulp=-1").status, 400)


class TestCheck(Checkout):
    def test_a_change_in_a_header_fails_with_its_diff_in_every_format(self):
        self.assertIn("2 passed, 0 failed", self.opclock("check", "perf/suite.jsonl", "--save", "base"))
        check = ("check", "perf/suite.jsonl", "--baseline", "base")
        self.opclock(*check)
        self.assertIn("over the input", self.opclock(*check, "--junit", "config.h", status=2))
        self.slow_down()
        text = self.opclock(*check, "--junit", "report.xml", status=1)
        comment = self.opclock(*check, "--format", "markdown", status=1)
        self.assertTrue(comment.startswith("### opclock: 1 passed, 1 failed"), comment)
        self.assertIn("```diff\n", comment)
        suite = ElementTree.parse(self.folder / "report.xml").find("testsuite")
        failed, passed = suite.findall("testcase")
        self.assertEqual((suite.get("failures"), failed.get("name"), passed.find("failure")), ("1", "scale <&>", None))
        report = suite.find("properties/property").get("value") + "\n" + failed.find("failure").text
        for output in (text, comment, report):
            self.assertRegex(output, r"\n\+ MUFU\.SIN")
            self.assertRegex(output, r"NVRTC \d+\.\d")

    def test_the_recipes_of_the_manual_work(self):
        manual = (ROOT / "docs/ci.md").read_text()
        (self.folder / "perf/suite.jsonl").write_text(re.search(r"```json\n(.*?)```", manual, re.S)[1])
        save, check = re.findall(r"```sh\n(.*?)```", manual, re.S)[:2]
        env = environment(NO_GPU | {"PATH": f"{OPCLOCK.parent}:{os.environ['PATH']}"})

        def status_of(script: str) -> int:
            return subprocess.run(
                ["bash", "-ec", script], cwd=self.folder, env=env, stdout=subprocess.DEVNULL
            ).returncode

        self.assertEqual((status_of(save), status_of(check)), (0, 0))
        self.slow_down()
        self.assertEqual(status_of(check), 1)
        self.assertIn("MUFU.SIN", (self.folder / "comment.md").read_text())
