"""Loads a daemon on a GPU with many clients, faulty runs, idle connections and a kill -9, and checks what comes out.

It exits non-zero if an accepted run is lost, a good run's figures are over 0.5% from its quiet ones, a faulty run does
not fail, or the daemon's memory passes 150 MB.
"""

import argparse
import http.client
import random
import re
import select
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from daemon import Daemon, Reply, eventually

TOLERANCE = 0.005
MEMORY_LIMIT_MB = 150
GOOD = [
    *({"expr": expr} for expr in ("a + b", "a * b + c", "a / b", "sqrtf(a)", "__expf(a)", "__fdividef(a, b)")),
    *({"expr": expr, "type": "int"} for expr in ("a * b", "a / b", "__popc(a)")),
    *({"expr": expr, "type": "double"} for expr in ("a * b", "a / b")),
    {"expr": "a * b", "type": "long long"},
]
# The GPU faults are in `setup`, which runs whatever the proof makes of the expression.
ON = "__device__ volatile int on = 1; "
FAULTY = {
    "endless loop": {"prelude": ON, "setup": "while (on) {}"},
    "trap": {"prelude": ON, "setup": "if (on) __trap();"},
    "assert": {"prelude": "#include <cassert>\n" + ON, "setup": "assert(!on);"},
    "illegal address": {"prelude": ON, "setup": "*(volatile int*)(8ull * on) = 1;"},
    "stack overflow": {
        "prelude": ON + "__device__ __noinline__ int f(int n) { volatile int v[64]; v[n & 63] = n;"
        " return on ? f(n + 1) + v[on] : 0; }",
        "setup": "on = f(0);",
    },
    "printf flood": {"prelude": ON, "setup": 'while (on) printf("flood %d\\n", on);'},
    "huge array": {"prelude": ON + "__device__ char big[1ull << 39];", "setup": "big[on] = 1;"},
    "compile bomb": {
        "prelude": "template <int N, class T> struct B { enum { v = B<N - 1, T*>::v | B<N - 1, T* const>::v }; };"
        " template <class T> struct B<0, T> { enum { v = 1 }; }; int bomb = B<40, int>::v;"
    },
}


def figures(run: dict) -> tuple[float | None, float | None]:
    return (run["latency"] or {}).get("cycles"), (run["throughput"] or {}).get("per_cycle_per_sm")


def insist(call: Callable[[], Reply]) -> Reply:
    """Tries again while the daemon is away."""

    def attempt() -> Reply | None:
        try:
            return call()
        except (OSError, http.client.HTTPException):
            time.sleep(0.2)
            return None

    return eventually(attempt, 600)


def watch(daemon: Daemon, idle: int, memory_mb: list[float], over: threading.Event) -> None:
    """Samples the daemon's memory, and replaces each idle connection that it closes."""
    connections: list[socket.socket] = []
    while not over.wait(0.25):
        for closed in select.select(connections, [], [], 0)[0]:
            connections.remove(closed)
            closed.close()
        try:
            while len(connections) < idle:
                connections.append(socket.create_connection(("127.0.0.1", daemon.port)))
            if resident := re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{daemon.process.pid}/status").read_text()):
                memory_mb.append(int(resident[1]) * 1024 / 1e6)
        except OSError:
            continue


def judge(results: list[tuple[int | str, dict]], quiet: list[tuple], memory_mb: list[float]) -> bool:
    lost = sum(run.get("status") in (None, "queued", "running") for _, run in results)
    good = [(kind, run) for kind, run in results if isinstance(kind, int) and "status" in run]
    blank = [run for _, run in good if None in figures(run)]
    errors = [
        (max(abs(got / want - 1) for got, want in zip(figures(run), quiet[kind], strict=True)), kind, figures(run))
        for kind, run in good
        if None not in figures(run)
    ]
    off = sorted((entry for entry in errors if entry[0] > TOLERANCE), reverse=True)
    fates = Counter((kind, (run.get("error") or {}).get("code")) for kind, run in results if isinstance(kind, str))
    print(f"accepted {len(results)}, lost {lost}")
    print(f"good {len(good)}: {len(blank)} without a figure, {len(off)} off, the worst by {max(errors)[0]:.3%}")
    for run in blank[:5]:
        print("  ", run["request"]["expr"], run["error"], run["notes"])
    for _, kind, got in off[:5]:
        print("  ", GOOD[kind], got, "against", quiet[kind])
    for (kind, code), count in sorted(fates.items(), key=str):
        print(f"{kind}: {count} ended as {code}")
    eighths = [max(memory_mb[len(memory_mb) * i // 8 : len(memory_mb) * (i + 1) // 8], default=0) for i in range(8)]
    print("most memory in each eighth of the time, MB:", *(f"{size:.0f}" for size in eighths))
    unfailed = any(code in (None, "compile_error", "internal") for _, code in fates)
    return not (lost or blank or off or unfailed or max(memory_mb) > MEMORY_LIMIT_MB)


def soak(daemon: Daemon, options: argparse.Namespace) -> bool:
    quiet = [figures(daemon.post(request).json) for request in GOOD]
    if any(None in pair for pair in quiet):
        sys.exit(f"the quiet runs did not all give figures: {quiet}")
    kinds = [
        list(FAULTY)[n // 10 % len(FAULTY)] if n % 10 == 0 else n * 7 // 5 % len(GOOD) for n in range(options.runs)
    ]
    random.Random(1).shuffle(kinds)
    results: list[tuple[int | str, dict]] = []

    def client(number: int) -> None:
        for place in range(number, len(kinds), options.clients):
            kind = kinds[place]
            request = {"author": f"client{number}"} | (
                GOOD[kind] if isinstance(kind, int) else {"expr": "a + b"} | FAULTY[kind]
            )
            if place % 4 == 0:
                request["flags"] = [f"-DUNCACHED={place}"]
            run_id = insist(lambda request=request: daemon.post(request, "?wait=0")).json["id"]
            run = insist(lambda run_id=run_id: daemon.call("GET", f"/api/v1/runs/{run_id}?wait=240")).json
            results.append((kind, run))

    memory_mb: list[float] = []
    over = threading.Event()
    start = time.monotonic()
    with ThreadPoolExecutor(options.clients + 1) as pool:
        try:
            pool.submit(watch, daemon, options.idle, memory_mb, over)
            clients = [pool.submit(client, number) for number in range(options.clients)]
            eventually(lambda: len(results) > options.runs // 3, 3600)
            daemon.kill()
            daemon.start()
            print(f"killed and restarted after {len(results)} runs and {time.monotonic() - start:.0f} s", flush=True)
            for finished in clients:
                finished.result()
        finally:
            over.set()
    print(f"{options.clients} clients, {options.idle} idle connections, {time.monotonic() - start:.0f} s")
    return judge(results, quiet, memory_mb)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--idle", type=int, default=200)
    options = parser.parse_args()
    # Shorter limits than the defaults, or most of the time would go on waiting for them.
    with Daemon("--gpu-timeout-ms", 700, "--compile-timeout-ms", 8000) as daemon:
        return 0 if soak(daemon, options) else 1


if __name__ == "__main__":
    sys.exit(main())
