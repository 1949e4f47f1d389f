#!/usr/bin/env python3
"""Times each feature over HTTP and from the command line, on usual inputs and on large ones.

Times are medians, and include the start of the command's process. Targets are for the time over HTTP; that of
CUB's first use needs nvcc's toolkit. $OPCLOCK names the executable.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from daemon import OPCLOCK, Daemon, environment  # noqa: E402
from nvcc import NVCC  # noqa: E402
from other_ways import OtherWays  # noqa: E402
from workloads import fresh, scalars  # noqa: E402

CUB_HEADER = "#include <cub/warp/warp_reduce.cuh>\n"
WARP_REDUCE = {
    "expr": "Reduce(storage).Sum(a * {x}f)",
    "prelude": CUB_HEADER + "using Reduce = cub::WarpReduce<float>;\n__shared__ Reduce::TempStorage storage;",
}
TARGETS_MS = {"a 256-byte struct": 258, "1,500 instructions": 295}
REQUESTS = {
    "a scalar expression": {"expr": "a / (b + {x}f)"},
    "a 500-line prelude": {
        "expr": "f499(a) + {x}f",
        "prelude": "\n".join(f"float f{i}(float v) {{ return v * {i}.5f + 1; }}" for i in range(500)),
    },
    "a 256-byte struct": {
        "expr": "Big r = s; for (int i = 0; i < 64; ++i) r.v[i] *= {x}f; return r;",
        "prelude": "struct Big { float v[64]; };",
        "args": ["Big s"],
    },
    "1,500 instructions": {
        "expr": "unsigned x = a ^ {n}u;\n#pragma unroll\nfor (int k = 0; k < 500; ++k) x = (x ^ x >> 7) * b;\nreturn x;",
        "type": "unsigned",
    },
    "a libcu++ header, first use": {
        "expr": "cuda::std::rotl(a, 5) ^ {n}u",
        "type": "unsigned",
        "prelude": "#include <cuda/std/bit>",
        "flags": ["-D_UNSEEN={n}"],
    },
    "a libcu++ header, later": {
        "expr": "cuda::std::rotl(a, 5) ^ {n}u",
        "type": "unsigned",
        "prelude": "#include <cuda/std/bit>",
    },
    "a load from global memory": {
        "expr": "table[i & 1023] + {n}",
        "prelude": "__device__ int table[1024];",
        "args": ["int i = lane"],
    },
    "a store to global memory": {
        "expr": "table[i & 1023] = i + {n}",
        "prelude": "__device__ int table[1024];",
        "args": ["int i = lane"],
    },
    "accuracy over all floats": {"expr": "__expf(a) + {x}f", "accuracy": {"reference": "exp((double)a)"}},
    "both explanations": {"expr": "a / (b + {x}f)", "explain": ["operands", "parallelism"]},
}


def median_ms(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        time.sleep(0.03)
        start = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - start))
    return median(times)


class Table:
    def __init__(self, daemon: Daemon):
        self.daemon = daemon
        print(f"{'':<44}{'HTTP':>10}{'command':>12}{'target':>12}")

    def command(self, *arguments: str, given: str = "", statuses: tuple[int, ...] = (0,)) -> None:
        env = environment({"OPCLOCK_SERVER": self.daemon.url})
        done = subprocess.run([OPCLOCK, *arguments], env=env, input=given, capture_output=True, text=True, check=False)
        assert done.returncode in statuses, done.stdout + done.stderr

    def call(self, method: str, path: str, body: str = "", status: int = 200) -> None:
        reply = self.daemon.call(method, "/api/v1/" + path, body.encode() or None)
        assert reply.status == status, reply.text[:1000]

    def row(
        self,
        name: str,
        http: Callable[[], object],
        command: Callable[[], object],
        repeats: int,
        target_ms: float | None = None,
    ) -> None:
        http_ms = median_ms(http, repeats)
        verdict = f"{target_ms:>9.0f} ms  {'met' if http_ms <= target_ms else 'MISSED'}" if target_ms else ""
        print(f"{name:<44}{http_ms:>7.0f} ms{median_ms(command, repeats):>9.0f} ms{verdict}", flush=True)

    def measure(
        self, name: str, request: dict, repeats: int = 3, fails: bool = False, target_ms: float | None = None
    ) -> None:
        text = json.dumps(request)
        http_status, exit_status = (422, 1) if fails else (200, 0)
        self.row(
            name,
            lambda: self.call("POST", "runs?wait=600", fresh(text), http_status),
            lambda: self.command("run", "--file", "-", given=fresh(text), statuses=(exit_status,)),
            repeats,
            target_ms,
        )

    def read(self, name: str, path: str, *arguments: str) -> None:
        self.row(name, lambda: self.call("GET", path), lambda: self.command(*arguments), 7)

    def compare(self, name: str, ids: list[str]) -> None:
        self.read(name, "compare?runs=" + ",".join(ids), "compare", *ids)


def sweep(points: int) -> dict:
    return {"expr": "a * N + {n}", "type": "int", "sweep": {"N": list(range(3, 3 + points))}}


def cub_rows(table: Table, daemon: Daemon) -> None:
    first_use_ms = None
    if NVCC:
        ways = OtherWays(daemon.folder, daemon.run("a + b")["arch"], has_gpu=False)
        first_use_ms = 1.2 * median_ms(lambda: ways.header_pass(CUB_HEADER), 3)
    table.measure("CUB's WarpReduce, first use", WARP_REDUCE | {"flags": ["-D_UNSEEN={n}"]}, target_ms=first_use_ms)
    table.call("POST", "runs?wait=600", fresh(json.dumps(WARP_REDUCE)))
    table.measure("CUB's WarpReduce, later", WARP_REDUCE, target_ms=250)


def reading_rows(table: Table, daemon: Daemon) -> None:
    short = [run["id"] for run in daemon.post({"expr": "a / N", "sweep": {"N": list(range(3, 53))}}).json]
    runs = daemon.post([{"expr": f"tgamma(a) + pow(a, b + {k})", "type": "double"} for k in range(25)]).json
    runs += daemon.post([{"expr": f"lgamma(a) + tan(b + {k})", "type": "double"} for k in range(25)]).json
    long = [run["id"] for run in runs]
    size = f"{round(len(runs[0]['sass']['listing']), -2):,} instructions"
    table.read("list 50 runs", "runs", "list", "--limit", "50")
    table.read("search", "runs?q=gamma", "list", "gamma", "--limit", "50")
    table.read("show a run", f"runs/{short[0]}", "show", short[0])
    table.read(f"show a run of {size}", f"runs/{long[0]}", "show", long[0], "--sass", "annotated")
    table.read("its stand-alone file", f"runs/{long[0]}/standalone.cu", "show", long[0], "--part", "standalone")
    table.compare("compare 2 runs", short[:2])
    table.compare("compare 50 runs", short)
    table.compare(f"compare 2 runs of {size}", [long[0], long[-1]])
    table.compare(f"compare 50 runs of {size}", long)


def command_rows(table: Table, daemon: Daemon) -> None:
    """The commands that no single HTTP call matches."""

    def row(name: str, action: Callable[[], object]) -> None:
        print(f"{name:<54}{median_ms(action, 3):>9.0f} ms", flush=True)

    def check(cases: int) -> None:
        table.command("check", "-", given=json.dumps(scalars(cases)))

    row("check 10 cases", lambda: check(10))
    row("check 100 cases", lambda: check(100))
    row("doctor", lambda: table.command("doctor", statuses=(0, 1)))
    archive = str(daemon.folder / "history")
    said = daemon.command("export", archive)
    row(f"export ({(said.stdout + said.stderr).strip()})", lambda: daemon.command("export", "-"))
    folders = (str(daemon.folder / f"copy{number}") for number in count())
    row("import of that", lambda: table.command("import", archive, "--data", next(folders)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweep", type=int, default=1000, help="runs in the large sweep; 0 leaves it out")
    options = parser.parse_args()
    with Daemon() as daemon:
        table = Table(daemon)
        for name, request in REQUESTS.items():
            table.measure(name, request, target_ms=TARGETS_MS.get(name))
        cub_rows(table, daemon)
        table.measure("a compile error", {"expr": "a / missing{n}()"}, fails=True)
        table.measure("a sweep of 10", sweep(10))
        reading_rows(table, daemon)
        if options.sweep:
            table.measure(f"a sweep of {options.sweep:,}", sweep(options.sweep), repeats=1)
            table.read("list 1,000 runs", "runs?limit=1000", "list", "--limit", "1000")
        command_rows(table, daemon)


if __name__ == "__main__":
    main()
