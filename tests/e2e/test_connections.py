"""How requests are framed, and clients that are slow to send them."""

import http.client
import re
import resource
import select
import threading
from contextlib import ExitStack, closing, suppress

from daemon import PATIENCE_S
from service_case import OnSqlite, held

POST = b"POST /api/v1/runs HTTP/1.1\r\nHost: localhost\r\n"
LAST = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"
# Each leaves off in another part of a request.
UNFINISHED = [b"GET /", POST + b"X-Slow: ", POST + b"Content-Length: 9999\r\n\r\n", CHUNKED + b"999\r\n"]


def statuses(text):
    return [int(status) for status in re.findall(r"^HTTP/1.1 (\d+)", text, re.MULTILINE)]


class TestFraming(OnSqlite):
    def test_a_request_without_a_length_has_no_body(self):
        daemon = self.start()
        for line, status in ((b"DELETE /api/v1/session", 204), (b"POST /api/v1/batches/x/cancel", 404)):
            self.assertEqual(statuses(daemon.raw(line + b" HTTP/1.1\r\nHost: localhost\r\n\r\n" + LAST)), [status, 200])

    def test_a_chunked_body_is_read_within_the_same_limit(self):
        daemon = self.start()
        with closing(http.client.HTTPConnection("127.0.0.1", daemon.port)) as connection:
            for padding, status in ((0, 200), ((4 << 20) - 13, 200), ((4 << 20) - 12, 413), (20 << 20, 413), (1, 200)):
                connection.request("POST", "/api/v1/runs", iter([b'{"expr"', b" " * padding, b': "a"}']))
                answer = connection.getresponse()
                self.assertEqual(answer.status, status)
                self.assertIn(b"measured" if status == 200 else b"4 MiB", answer.read())

    def test_nothing_in_or_after_a_doubtful_body_is_taken_for_a_request(self):
        daemon = self.start()
        cases = [
            (CHUNKED + b"zz\r\n", 400),
            (CHUNKED + b"2\r\n{}}}\r\n", 400),
            (POST + b"Transfer-Encoding: gzip, chunked\r\n\r\n", 400),
            (POST + b"Transfer-Encoding: chunked\r\nContent-Length: 3\r\n\r\n", 400),
            (POST + b"Content-Length: many\r\n\r\n", 400),
            (POST + b"Origin: null\r\nContent-Length: %d\r\n\r\n" % len(LAST), 403),
        ]
        for start, status in cases:
            with self.subTest(start):
                self.assertEqual(statuses(daemon.raw(start + LAST)), [status])


class TestSlowClients(OnSqlite):
    def trickle(self, daemon, count):
        """Opens connections that go on sending a byte a second."""
        connections = []
        for number in range(count):
            connections.append(self.enterContext(daemon.connect()))
            connections[-1].sendall(UNFINISHED[number % len(UNFINISHED)])
        done = threading.Event()

        def keep_sending():
            while not done.wait(1):
                for connection in connections:
                    with suppress(OSError):
                        connection.send(b"a")

        thread = threading.Thread(target=keep_sending)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(done.set)
        return connections

    def test_a_request_has_a_deadline_and_a_wait_for_its_answer_has_none(self):
        daemon = self.start()
        run_id = held(daemon)
        waiting = self.enterContext(closing(http.client.HTTPConnection("127.0.0.1", daemon.port)))
        waiting.request("GET", f"/api/v1/runs/{run_id}?wait=600")
        for connection in self.trickle(daemon, len(UNFINISHED)):
            self.assertTrue(select.select([connection], [], [], PATIENCE_S)[0])
        daemon.call("POST", f"/api/v1/runs/{run_id}/cancel")
        self.assertIn(b'"status":"cancelled"', waiting.getresponse().read())

    def test_two_thousand_lock_nobody_out_and_do_not_keep_the_daemon_from_stopping(self):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        if most < 4096:
            self.skipTest("too few files may be open")
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        daemon = self.start()
        self.trickle(daemon, 2100)
        self.assertEqual(daemon.run("a")["status"], "measured")
        self.assertEqual(daemon.stop(), 0)

    def test_idle_and_waiting_connections_hold_nobody_up(self):
        daemon = self.start()
        run_id = held(daemon)
        with ExitStack() as stack:
            for number in range(300):
                connection = stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", daemon.port)))
                connection.connect()
                if number % 3 == 0:
                    connection.request("GET", f"/api/v1/runs/{run_id}?wait=600")
            self.assertEqual(daemon.run("a")["status"], "measured")
