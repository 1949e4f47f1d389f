"""What the queue costs on SQLite and on PostgreSQL, with a stand-in engine that takes no time.

usage: databases.py    (needs the target opclock_stand_in, and PostgreSQL's programs on PATH)
"""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from daemon import STAND_IN, Daemon
from postgres import Postgres

BOXES = 4
GPUS_PER_BOX = 8
BATCHES = 8


def box(database: str | None, number: int, gpus: int) -> Daemon:
    listed = ",".join(f"Simulated:GPU-{number}-{index}:sm_90" for index in range(gpus))
    return Daemon("--cores", 4, executable=STAND_IN, env={"STAND_IN_GPUS": listed}, database=database)


def run_ms(daemon: Daemon) -> float:
    start = time.perf_counter()
    run = daemon.run("a / b")
    assert run["status"] == "measured", run
    return (time.perf_counter() - start) * 1000


def one_run(server: Postgres) -> None:
    with ExitStack() as stack:
        shared = server.new_database()
        stack.enter_context(box(shared, 1, 1))
        ways = {
            "SQLite": stack.enter_context(box(None, 0, 1)),
            "PostgreSQL, one box": stack.enter_context(box(server.new_database(), 0, 1)),
            "PostgreSQL, through a front door": stack.enter_context(box(shared, 0, 0)),
        }
        # In turns, so that all of them meet the same noise.
        rounds = [[run_ms(daemon) for daemon in ways.values()] for _ in range(550)][50:]
    for name, times in zip(ways, zip(*rounds, strict=True), strict=True):
        slow = statistics.quantiles(times, n=20)[-1]
        print(f"{name:34} median {statistics.median(times):5.1f} ms, 95th percentile {slow:5.1f} ms")


def claims(server: Postgres) -> None:
    with ExitStack() as stack:
        database = server.new_database()
        boxes = [stack.enter_context(box(database, number, GPUS_PER_BOX)) for number in range(BOXES)]

        def batch(number: int) -> int:
            daemon = boxes[number % BOXES]
            name = daemon.post([{"expr": "a / b", "author": f"author{number}"}] * 1000, "?wait=0").json[0]["batch"]
            return daemon.get(f"/api/v1/batches/{name}?wait=280&view=count")["done"]

        start = time.perf_counter()
        done = sum(stack.enter_context(ThreadPoolExecutor(BATCHES)).map(batch, range(BATCHES)))
        seconds = time.perf_counter() - start
    print(
        f"{BOXES * GPUS_PER_BOX} GPUs in {BOXES} boxes: {done} runs accepted, claimed and stored, {done / seconds:.0f} a second"
    )


if __name__ == "__main__":
    with closing(Postgres()) as postgres:
        one_run(postgres)
        claims(postgres)
