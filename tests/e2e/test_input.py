"""Bodies, files and archives go through one reader, which takes the same forms and explains the same slips."""

import gzip
import json
import subprocess

from service_case import OnSqlite

SLIPS = [
    (b" \n// nothing\n", "is empty"),
    (b'{"expr": "a",\n}', "line 2, column 1. JSON allows no comma"),
    (b'[{"expr": "a"},]', "no comma"),
    ("{“expr”: “a”}".encode(), "curly quotes"),
    (b'```json\n{"expr": "a"}\n```', "Markdown fence"),
    ('{"expr":\u00a0"a"}'.encode(), "column 9. It has a no-break space"),
    ('{"expr": "a",\n"title": "é"}'.encode("latin-1"), "not UTF-8 at line 2"),
    ('{"expr": "a"}'.encode("utf-16"), "UTF-16"),
    ('{"expr": "a"}'.encode("utf-16-le"), "UTF-16"),
    (b"{'expr': 'a'}", "double quotes"),
    (b'{"expr": "a +\nb"}', "still open"),
    (b'{"expr": "a", "expr": "b"}', "twice"),
    (b'{"expr": "a', "cut off"),
    (gzip.compress(b'{"expr": "a"}'), "compressed with gzip"),
]


class TestInput(OnSqlite):
    def setUp(self):
        self.daemon = self.start()
        self.file = self.daemon.folder / "input"

    def opclock(self, *arguments):
        command = [self.daemon.executable, *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=self.daemon.env, timeout=600, check=False)

    def test_objects_in_a_row_are_an_array(self):
        for indent in (None, 2):
            self.file.write_text("".join(json.dumps({"expr": expr}, indent=indent) + "\n" for expr in "ab"))
            local = json.loads(self.opclock("run", "--json", "--file", self.file).stdout)
            for runs in (local, self.daemon.post(self.file.read_bytes()).json):
                self.assertEqual([(run["index"], run["request"]["expr"]) for run in runs], [(0, "a"), (1, "b")])

    def test_an_archive_may_have_been_pretty_printed(self):
        self.daemon.run("a")
        lines = self.daemon.command("export", "-").stdout.splitlines()
        self.file.write_text("\n".join(json.dumps(json.loads(line), indent=2) for line in lines))
        self.assertIn("Imported 1 runs", self.start().command("import", self.file).stderr)

    def test_a_slip_is_explained_alike_everywhere(self):
        for content, cause in SLIPS:
            with self.subTest(content):
                self.file.write_bytes(content)
                reply = self.daemon.post(content)
                self.assertEqual(reply.refusal, (400, "bad_request"))
                self.assertIn(cause, reply.json["error"]["message"])
                self.assertIn(cause, self.opclock("run", "--file", self.file).stderr)
                self.assertIn(cause, self.daemon.command("import", self.file, check=False).stderr)

    def test_latin_1_code_is_explained_before_it_is_sent(self):
        self.file.write_bytes("int one;\n// café".encode("latin-1"))
        run = ["run", "--server", self.daemon.url]
        self.assertIn("input is not UTF-8 at line 2", self.opclock(*run, "a", "--prelude-file", self.file).stderr)
        self.assertIn("title is not UTF-8", self.opclock(*run, "a", "--title", b"caf\xe9").stderr)
