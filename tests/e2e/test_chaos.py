"""Three real daemons with fake GPUs on one PostgreSQL, while they and it are killed, paused and restarted."""

import http.client
import re
import signal
import tempfile
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from daemon import Daemon, eventually
from fake_gpu import ONE_GPU, fake_machine
from postgres import PASSWORD, Postgres

CALLS = 100
RUNS_PER_CALL = 10
LEASE_MS = 3000
# Keeps each ending that is ever committed, even one that is later overwritten.
AUDIT = """
CREATE TABLE endings (id TEXT);
CREATE FUNCTION note_ending() RETURNS trigger LANGUAGE plpgsql
  AS 'BEGIN INSERT INTO endings VALUES (NEW.id); RETURN NEW; END';
CREATE TRIGGER audit AFTER UPDATE OF status ON runs FOR EACH ROW EXECUTE FUNCTION note_ending();
"""


def family(pid):
    yield pid
    for file in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in file.read_text().split():
                yield from family(child)


class TestChaos(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(closing(Postgres("fsync=off")))
        self.accepted = []

    def box(self, number, **env):
        env |= fake_machine(self.enterContext(tempfile.TemporaryDirectory()), f"{ONE_GPU}serial {number}\n")
        options = ["--box", f"box{number}", "--lease-ms", LEASE_MS, "--cores", 1]
        return self.enterContext(Daemon(*options, env=env, database=self.server.url()))

    def push(self, boxes, number):
        def attempt():
            boxes.append(boxes.pop(0))
            with suppress(OSError, http.client.HTTPException):
                reply = boxes[0].post([{"expr": "a + b", "author": f"author{number % 7}"}] * RUNS_PER_CALL, "?wait=0")
                return reply.status == 202 and reply.json
            return None

        self.accepted += [run["id"] for run in eventually(attempt, 300)]

    def ended(self):
        return int(self.server.sql("SELECT count(*) FROM endings"))

    def wait_for_endings(self, count):
        eventually(lambda: time.sleep(0.2) or self.ended() >= count, 600)

    def test_a_thousand_runs_each_end_exactly_once(self):
        boxes = [self.box(number) for number in range(3)]
        self.server.sql(AUDIT)
        self.assertEqual([gpu["up"] for gpu in boxes[0].get("/api/v1/gpus")["gpus"]], [True] * 3)

        def kill(box):
            box.kill()
            box.start()

        def pause(box):
            box.process.send_signal(signal.SIGSTOP)
            time.sleep(LEASE_MS / 1000 + 1.5)
            box.process.send_signal(signal.SIGCONT)

        def restart_database(_):
            self.server.crash()
            self.server.start()

        # Calls arrive during each mishap, so that every one of them meets work in all its states.
        mishaps = [kill, pause, restart_database, kill, pause, kill, restart_database, kill, kill, kill]
        with ThreadPoolExecutor(4) as pool:
            for step, mishap in enumerate(mishaps):
                numbers = range(step * CALLS // len(mishaps), (step + 1) * CALLS // len(mishaps))
                calls = [pool.submit(self.push, list(boxes), number) for number in numbers]
                calls[0].result()
                mishap(boxes[step % 3])
                for call in calls:
                    call.result()
                self.wait_for_endings(len(self.accepted) - 50)
        eventually(lambda: time.sleep(0.2) or self.server.sql("SELECT count(*) FROM queue") == "0", 600)

        statuses = dict(line.split("|") for line in self.server.sql("SELECT id, status FROM runs").splitlines())
        endings = Counter(self.server.sql("SELECT id FROM endings").split())
        self.assertEqual(len(set(self.accepted)), CALLS * RUNS_PER_CALL)
        self.assertEqual(Counter((statuses.get(run), endings[run]) for run in self.accepted), {("measured", 1): 1000})
        logs = "".join(box.log for box in boxes)
        self.assertEqual(max(Counter(re.findall(r"run (\w+) measured", logs)).values()), 1)
        self.assertIn("took back", logs)
        self.assertNotIn(PASSWORD, logs)

    def test_no_child_and_no_command_line_has_the_password(self):
        box = self.box(0, OPCLOCK_DATABASE=self.server.url(), PGPASSWORD=PASSWORD)
        self.assertEqual(box.run("a + b")["status"], "measured")
        daemon, *children = family(box.process.pid)
        seen = [Path(f"/proc/{daemon}/cmdline").read_bytes()]
        for child in children:
            with suppress(OSError):
                seen += [Path(f"/proc/{child}/{name}").read_bytes() for name in ("cmdline", "environ")]
        self.assertGreater(len(seen), 2)
        self.assertNotIn(PASSWORD.encode(), b"".join(seen))
