"""Times list, search and compare on a history of 100,000 runs, and weighs it.

usage: history.py [RUNS]

A sample of the catalogue goes through the daemon, and its rows are then copied under other ids, authors, titles and
tags. Each copy has its own bodies, so the file is as large as a real one.
"""

import json
import random
import sqlite3
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from daemon import Daemon

SAMPLES = 40
GPUS = ["nvidia h100 80gb hbm3\ngpu-1111", "nvidia geforce rtx 4090\ngpu-2222"]


def multiply(file: Path, total: int) -> None:
    chance = random.Random(1)
    with closing(sqlite3.connect(file)) as database, database:
        samples = database.execute(
            "SELECT status, fingerprint, created_at, request, summary, result, artifacts, harness, words"
            " FROM runs JOIN run_bodies USING (seq) JOIN run_search ON run_search.rowid = seq"
        ).fetchall()
        for seq in range(total - len(samples)):
            status, fingerprint, created, text, summary, result, artifacts, harness, words = chance.choice(samples)
            author, tag, title = f"author{chance.randrange(20)}", f"tag{chance.randrange(150)}", f"trial{seq}x"
            request = json.dumps(json.loads(text) | {"author": author, "title": title, "tags": [tag]})
            row = (
                seq,
                f"run{seq:09}",
                f"batch{seq:07}",
                author,
                status,
                fingerprint,
                created,
                created,
                request,
                summary,
            )
            database.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            database.execute("INSERT INTO run_bodies VALUES (?, ?, ?, ?)", (seq, result, artifacts, harness))
            database.execute("INSERT INTO run_tags VALUES (?, ?)", (seq, tag))
            search = (seq, f"{words}{title}\n{tag}\n{author}\n", chance.choice(GPUS))
            database.execute("INSERT INTO run_search (rowid, words, gpu) VALUES (?, ?, ?)", search)


def median_ms(daemon: Daemon, path: str) -> float:
    times = []
    for _ in range(21):
        start = time.perf_counter()
        reply = daemon.call("GET", "/api/v1/" + path)
        times.append((time.perf_counter() - start) * 1000)
        assert reply.status == 200, reply.text
    return statistics.median(times)


def main(total: int) -> None:
    with Daemon() as daemon:
        runs = daemon.post(random.Random(1).sample(daemon.get("/api/v1/catalogue"), SAMPLES)).json
        daemon.stop()
        file = daemon.folder / "data/opclock.db"
        multiply(file, total)
        print(
            f"{total} runs, copied from {SAMPLES} {runs[0]['status']} ones: {file.stat().st_size / total / 1000:.1f} KB each"
        )
        daemon.start()
        ids = [f"run{seq:09}" for seq in random.Random(2).sample(range(total - SAMPLES), 50)]
        calls = {
            "newest 50": "runs",
            "a page from the middle": f"runs?cursor={total // 2}",
            "by author": "runs?author=author7",
            "by tag": "runs?tag=tag7",
            "by author and tag": "runs?author=author7&tag=tag7",
            "by GPU": "runs?gpu=H100",
            "by a GPU that no run has": "runs?gpu=V100",
            "the same thing": f"runs?same_as={ids[0]}",
            "search, common word": "runs?q=float",
            "search, one old run": "runs?q=trial12x",
            "search, no match": "runs?q=zebra",
            "search, short words": "runs?q=a+b",
            "search, short word, no match": "runs?q=zq",
            "search by author and GPU": "runs?q=float&author=author7&gpu=4090",
            "authors and tags": "labels",
            "compare 2": "compare?runs=" + ",".join(ids[:2]),
            "compare 50": "compare?runs=" + ",".join(ids),
        }
        for name, path in calls.items():
            print(f"{name:30} {median_ms(daemon, path):6.1f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
