"""How much longer one person's run takes while another's 1,000 are in the queue.

usage: fairness.py
"""

import statistics
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from daemon import Daemon

REPEATS = 15


def median_ms(daemon: Daemon, first: int) -> float:
    times = []
    for number in range(first, first + REPEATS):
        time.sleep(0.3)
        start = time.perf_counter()
        run = daemon.run(f"a / b + {number}.5f", author="single")
        times.append((time.perf_counter() - start) * 1000)
        assert run["verdict"] == "verified", run
    return statistics.median(times)


def main() -> None:
    with Daemon() as daemon:
        median_ms(daemon, 0)
        quiet = median_ms(daemon, 100)
        sweep = {"expr": "a * N / b", "sweep": {"N": list(range(2, 1002))}, "author": "batch"}
        batch = daemon.post(sweep, "?wait=0").json[0]["batch"]
        busy = median_ms(daemon, 200)
        done = daemon.get(f"/api/v1/batches/{batch}?view=count")["done"]
    print(
        f"alone {quiet:.0f} ms, beside the batch {busy:.0f} ms: {busy / quiet:.2f}x; {done} of the 1000 ended meanwhile"
    )


if __name__ == "__main__":
    main()
