#!/usr/bin/env python3
"""Times opclock beside the nvcc way and a warm NVRTC process, on expressions that no cache has seen.

Needs the CUDA 13 toolkit with nvcc. $OPCLOCK names the executable (default: build/opclock).
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median, quantiles

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from daemon import OPCLOCK, Daemon, environment  # noqa: E402
from other_ways import OtherWays  # noqa: E402
from processes import children  # noqa: E402
from workloads import ANY_FLOAT, SCALAR, fresh, scalars  # noqa: E402


def timed(action):
    start = time.perf_counter()
    result = action()
    return 1000 * (time.perf_counter() - start), result


def complete(run):
    """A run that gave up early must not pass for a fast one."""
    proved = run.get("verdict") == "verified"
    return proved and (run["status"] == "compiled" or bool(run["latency"] and run["throughput"]))


def ask(daemon, request):
    """The stages' times, and as "total" the whole HTTP call's."""
    # Work that the last call left behind, such as freeing processes, belongs to neither.
    time.sleep(0.03)
    total_ms, run = timed(lambda: daemon.post(request).json)
    if not complete(run):
        print(f"incomplete: {request['expr']}: {run.get('error') or run.get('notes')}")
    return (run.get("timings_ms") or {}) | {"total": total_ms}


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


def idle_rows(daemon, seconds=4):
    time.sleep(1)
    before = sum(cpu for cpu, _, _ in family(daemon.process.pid))
    time.sleep(seconds)
    cpu, resident, proportional = (sum(column) for column in zip(*family(daemon.process.pid)))
    share = 100 * (cpu - before) / seconds
    row("idle: processor", f"{share:.2f}% of a core", "under 1%", share < 1)
    row(
        "idle: memory with all children",
        f"{resident:.0f} MB RSS, {proportional:.0f} MB PSS",
        "under 1 GB",
        resident < 1000,
    )


def batch_rate(daemon, count):
    total_ms, runs = timed(lambda: daemon.post(scalars(count)).json)
    if missing := Counter(run["status"] for run in runs if not complete(run)):
        print(f"incomplete in the batch: {dict(missing)}")
    return sum(map(complete, runs)) / total_ms * 1000


def one_shot_ms(request):
    command = [OPCLOCK, "run", request["expr"], "--type", request["type"], "--json"]
    with tempfile.TemporaryDirectory() as data:
        env = environment({"OPCLOCK_DATA": data})
        total_ms, done = timed(lambda: subprocess.run(command, env=env, capture_output=True, check=True))
    answer = json.loads(done.stdout)
    if not complete(answer[0] if isinstance(answer, list) else answer):
        print(f"incomplete without a daemon: {request['expr']}")
    return total_ms


def print_stages(ways):
    print()
    for name, results in ways.items():
        print(f"{name:<16}median ms: " + ", ".join(f"{stage} {middle(results, stage):.1f}" for stage in results[0]))
    print()


def single_rows(daemon, others, count):
    """Returns the median times of the nvcc way and of the warm process."""
    requests = scalars(count)
    pairs = [(ask(daemon, request), others.warm_process(request)) for request in requests]
    ours, warm = zip(*pairs)
    again = [ask(daemon, request) for request in requests[-len(SCALAR) :]]
    nvcc = [others.nvcc(request) for request in requests[: len(SCALAR) : 3]]
    by_type = {
        name: [ask(daemon, {"expr": fresh(expr.replace("{T}", name)), "type": name}) for expr in ANY_FLOAT * 3]
        for name in ("float", "__half", "__nv_bfloat16")
    }
    print_stages({"nvcc": nvcc, "warm process": warm, "opclock": ours, "opclock, again": again})
    for request, (mine, theirs) in list(zip(requests, pairs))[-len(SCALAR) :]:
        print(f"  {request['type']:<10}{request['expr']:<38}{mine['total']:>6.0f} ms against {theirs['total']:.0f}")
    print()

    ratio_row("new scalar expression, median", middle(ours), middle(warm), 5, "warm process")
    ratio_row("", middle(ours), middle(nvcc), 25, "nvcc")
    slow = [quantiles((result["total"] for result in way), n=20, method="inclusive")[-1] for way in (ours, warm)]
    ratio_row("new scalar expression, 95th percentile", *slow, 4, "warm process")
    for name in ("__half", "__nv_bfloat16"):
        ratio = middle(by_type[name]) / middle(by_type["float"])
        row(
            f"new {name} expression",
            f"{middle(by_type[name]):.0f} ms, {ratio:.2f}x float's",
            "within 1.25x",
            ratio <= 1.25,
        )
    ratio_row("the same request again", middle(again), middle(warm), 20, "warm process")
    if others.cuda:
        row("GPU time of a typical run", f"{middle(ours, 'gpu'):.1f} ms", "under 10 ms", middle(ours, "gpu") < 10)
    return middle(nvcc), middle(warm)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--expressions", type=int, default=2 * len(SCALAR), help="how many to time one at a time")
    parser.add_argument("--batch", type=int, default=500, help="runs in the batch")
    options = parser.parse_args()
    cores = len(os.sched_getaffinity(0))

    # This comes first, while no other process keeps the driver awake.
    start_ms, daemon = timed(Daemon)
    with daemon, tempfile.TemporaryDirectory() as folder:
        first_ms, first = timed(lambda: daemon.post(scalars(1)[0]).json)
        print(
            f"{cores} cores, {first['gpu']['name'] if first['gpu'] else 'no GPU'}, NVRTC {first['toolchain']['nvrtc']}"
        )
        others = OtherWays(folder, first["arch"], first["gpu"] is not None)
        nvcc_ms, warm_ms = single_rows(daemon, others, options.expressions)

        rate = batch_rate(daemon, options.batch)
        ratio = rate * warm_ms / 1000
        row(f"batch of {options.batch} new expressions", f"{rate:.1f}/s, {ratio:.1f}x", "30x warm process", ratio >= 30)
        idle_rows(daemon)

    for fewer in sorted({cores // 2, cores // 4} - {0}, reverse=True):
        with Daemon("--cores", fewer) as capped:
            ask(capped, scalars(1)[0])
            rate = batch_rate(capped, min(options.batch, 8 * fewer))
            row(f"a smaller batch with --cores {fewer}", f"{rate:.1f}/s", "", None)
    ratio_row("opclock run with no daemon", median(map(one_shot_ms, scalars(5))), nvcc_ms, 3, "nvcc")
    row("daemon start to first answer", f"{start_ms + first_ms:.0f} ms", "under 1500 ms", start_ms + first_ms < 1500)


if __name__ == "__main__":
    main()
