#!/usr/bin/env python3
"""Times opclock beside the nvcc way and a warm NVRTC process, on expressions that no cache has seen.

--repeats counts rounds of the 16 scalar expressions. The other ways hardly depend on the expression, so they get only
some of them. Needs the CUDA 13 toolkit with nvcc. $OPCLOCK names the executable (default: build/opclock).
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from statistics import median, quantiles

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from daemon import OPCLOCK, Daemon, environment  # noqa: E402
from other_ways import OtherWays  # noqa: E402
from processes import children  # noqa: E402
from rows import Json, Row, complete, parser_for, require_complete, show_rows, timed  # noqa: E402
from workloads import ANY_FLOAT, SCALAR, fresh, scalars  # noqa: E402

CORES = len(os.sched_getaffinity(0))
#: Milliseconds by stage.
Stages = dict[str, float]


def ask(daemon: Daemon, request: Json) -> Stages:
    """The stages' times, and as "total" the whole HTTP call's."""
    total_ms, run = timed(lambda: daemon.post(request).json)
    require_complete(run)
    return run["timings_ms"] | {"total": total_ms}


def middle(results, stage="total"):
    return median(result.get(stage) or 0 for result in results)


def row(work, figure, target, met):
    print(f"{work:<46}{figure:<34}{target:<22}{'' if met is None else 'met' if met else 'MISSED'}", flush=True)


def ratio_row(work, ours_ms, theirs_ms, wanted, than):
    ratio = theirs_ms / ours_ms
    row(work, f"{ours_ms:.0f} ms, {ratio:.2f}x faster", f"{wanted}x {than}", ratio >= wanted)


def family(pid):
    """A process and its children: (processor seconds, resident MB, proportional MB) of each."""
    for member in [pid, *children(pid)]:
        times = Path(f"/proc/{member}/stat").read_text().rsplit(")", 1)[1].split()
        try:
            sizes = dict(line.split()[:2] for line in Path(f"/proc/{member}/smaps_rollup").read_text().splitlines())
        except OSError:
            sizes = {}
        resident_mb = int(times[21]) * os.sysconf("SC_PAGESIZE") / 2**20
        proportional_mb = int(sizes["Pss:"]) / 1024 if "Pss:" in sizes else resident_mb
        yield (int(times[11]) + int(times[12])) / os.sysconf("SC_CLK_TCK"), resident_mb, proportional_mb


def batch_rate(daemon, count):
    total_ms, runs = timed(lambda: daemon.post(scalars(count)).json)
    if missing := Counter(run["status"] for run in runs if not complete(run)):
        print(f"incomplete in the batch: {dict(missing)}")
    return sum(map(complete, runs)) / total_ms * 1000


def one_shot_ms(request: Json) -> float:
    command = [OPCLOCK, "run", request["expr"], "--type", request["type"], "--json"]
    with tempfile.TemporaryDirectory() as data:
        env = environment({"OPCLOCK_DATA": data})
        total_ms, done = timed(lambda: subprocess.run(command, env=env, capture_output=True, check=True))
    require_complete(json.loads(done.stdout))
    return total_ms


def with_stages(way: str, results: list[Stages]) -> list[Stages]:
    stages = ", ".join(f"{stage} {middle(results, stage):.1f}" for stage in results[0])
    print(f"  {way}, median ms of {len(results)}: {stages}", flush=True)
    return results


class Speed:
    def __init__(self, options: argparse.Namespace, stack: ExitStack):
        self.options, self.stack = options, stack
        self.requests = scalars(options.repeats * len(SCALAR))

    def start(self) -> None:
        """This comes first, while no other process keeps the driver awake."""

        def first_answer() -> None:
            self.daemon = self.stack.enter_context(Daemon())
            self.first = self.daemon.post(scalars(1)[0]).json

        self.start_ms, _ = timed(first_answer)
        gpu = self.first["gpu"]["name"] if self.first["gpu"] else "no GPU"
        print(f"{CORES} cores, {gpu}, NVRTC {self.first['toolchain']['nvrtc']}", flush=True)

    @cached_property
    def others(self) -> OtherWays:
        return OtherWays(self.daemon.folder, self.first["arch"], self.first["gpu"] is not None)

    @cached_property
    def ours(self) -> list[Stages]:
        results = [ask(self.daemon, request) for request in self.requests]
        for request, result in list(zip(self.requests, results))[-len(SCALAR) :]:
            print(f"  {request['type']:<10}{request['expr']:<38}{result['total']:>6.0f} ms")
        return with_stages("opclock", results)

    @cached_property
    def warm(self) -> list[Stages]:
        some = self.requests[: 4 * self.options.repeats]
        return with_stages("warm process", [self.others.warm_process(request) for request in some])

    @cached_property
    def nvcc(self) -> list[Stages]:
        some = self.requests[: self.options.repeats + 1]
        return with_stages("nvcc", [self.others.nvcc(request) for request in some])

    def start_up(self, name: str) -> None:
        require_complete(self.first)
        row(name, f"{self.start_ms:.0f} ms", "under 1500 ms", self.start_ms < 1500)

    def scalar(self, name: str) -> None:
        ratio_row(f"{name}, median", middle(self.ours), middle(self.warm), 5, "warm process")
        ways = (self.ours, self.warm)
        slow = [quantiles((result["total"] for result in way), n=20, method="inclusive")[-1] for way in ways]
        ratio_row(f"{name}, 95th percentile", *slow, 4, "warm process")
        if self.others.cuda:
            gpu_ms = middle(self.ours, "gpu")
            row("GPU time of a typical run", f"{gpu_ms:.1f} ms", "under 10 ms", gpu_ms < 10)

    def beside_nvcc(self, name: str) -> None:
        ratio_row(name, middle(self.ours), middle(self.nvcc), 25, "nvcc")

    def again(self, name: str) -> None:
        results = []
        for request in self.requests[-len(SCALAR) :]:
            self.daemon.post(request)
            results.append(ask(self.daemon, request))
        ratio_row(name, middle(with_stages("opclock, again", results)), middle(self.warm), 20, "warm process")

    def narrow_floats(self, _: str) -> None:
        def median_ms(kind: str) -> float:
            exprs = [fresh(expr.replace("{T}", kind)) for expr in ANY_FLOAT * self.options.repeats]
            return middle([ask(self.daemon, {"expr": expr, "type": kind}) for expr in exprs])

        float_ms = median_ms("float")
        for kind in ("__half", "__nv_bfloat16"):
            kind_ms = median_ms(kind)
            ratio = kind_ms / float_ms
            row(f"new {kind} expression", f"{kind_ms:.0f} ms, {ratio:.2f}x float's", "within 1.25x", ratio <= 1.25)

    def batch(self, name: str) -> None:
        rate = batch_rate(self.daemon, self.options.batch)
        ratio = rate * middle(self.warm) / 1000
        row(name, f"{rate:.1f}/s, {ratio:.1f}x", "30x warm process", ratio >= 30)

    def idle(self, _: str, seconds: int = 2) -> None:
        pid = self.daemon.process.pid
        time.sleep(1.2)
        before = sum(cpu for cpu, _, _ in family(pid))
        time.sleep(seconds)
        cpu, resident, proportional = (sum(column) for column in zip(*family(pid)))
        share = 100 * (cpu - before) / seconds
        row("idle: processor", f"{share:.2f}% of a core", "under 1%", share < 1)
        memory = f"{resident:.0f} MB RSS, {proportional:.0f} MB PSS"
        row("idle: memory with all children", memory, "under 1 GB", resident < 1000)

    def fewer_cores(self, _: str) -> None:
        for fewer in sorted({CORES // 2, CORES // 4} - {0}, reverse=True):
            with Daemon("--cores", fewer) as capped:
                ask(capped, scalars(1)[0])
                rate = batch_rate(capped, min(self.options.batch, 8 * fewer))
                row(f"a smaller batch with --cores {fewer}", f"{rate:.1f}/s", "", None)

    def no_daemon(self, name: str) -> None:
        ratio_row(name, median(map(one_shot_ms, scalars(self.options.repeats + 1))), middle(self.nvcc), 3, "nvcc")

    def rows(self) -> Iterator[Row]:
        yield Row("start", "daemon start to first answer", self.start_up)
        yield Row("single", "new scalar expression", self.scalar)
        yield Row("single", "the same request again", self.again)
        yield Row("single", "new half and bf16 expressions", self.narrow_floats)
        yield Row("batch", f"batch of {self.options.batch} new expressions", self.batch)
        yield Row("idle", "idle: processor and memory", self.idle)
        yield Row("cores", "smaller batches with fewer cores", self.fewer_cores)
        yield Row("nvcc", "new scalar expression beside nvcc", self.beside_nvcc)
        yield Row("nvcc", "opclock run with no daemon", self.no_daemon)


def main() -> int:
    parser = parser_for(__doc__, repeats=2)
    parser.add_argument("--batch", type=int, default=500, help="runs in the batch")
    options = parser.parse_args()
    with ExitStack() as stack:
        speed = Speed(options, stack)
        return show_rows(speed.rows(), options, speed.start)


if __name__ == "__main__":
    sys.exit(main())
