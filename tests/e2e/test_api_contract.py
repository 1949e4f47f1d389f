"""Holds the OpenAPI document and the examples in docs/scripting.md against the real daemon."""

import functools
import operator
import re
import subprocess
import sys
import unittest

from api_types import TOOLS, TYPES_FILE, typescript_types
from daemon import ROOT, Daemon, environment
from released import import_lines, released_lines

TYPES = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}


class TestContract(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.daemon = cls.enterClassContext(Daemon())
        cls.document = cls.daemon.get("/openapi.json")

    def resolve(self, part):
        if "$ref" not in part:
            return part
        return functools.reduce(operator.getitem, part["$ref"].split("/")[1:], self.document)

    def faults(self, value, schema, where="body"):
        """Covers the part of JSON Schema that the document uses. What a schema does not describe is a fault."""
        schema = self.resolve(schema)
        if "anyOf" in schema:
            options = [list(self.faults(value, option, where)) for option in schema["anyOf"]]
            yield from min(options, key=lambda found: (f"{where} is not null" in found, len(found)))
            return
        kinds = schema.get("type", list(TYPES))
        if not any(type(value) in TYPES[kind] for kind in ([kinds] if isinstance(kinds, str) else kinds)):
            yield f"{where} is not {kinds}"
        elif value not in schema.get("enum", [value]):
            yield f"{where} is {value}"
        elif isinstance(value, list):
            for item in value:
                yield from self.faults(item, schema["items"], where + "[]")
        elif isinstance(value, dict):
            yield from (f"{where}.{name} is missing" for name in schema.get("required", []) if name not in value)
            for name, item in value.items():
                inner = schema.get("properties", {}).get(name, schema.get("additionalProperties", False))
                if inner is False:
                    yield f"{where}.{name} is not documented"
                elif inner is not True:
                    yield from self.faults(item, inner, f"{where}.{name}")

    def schema_faults(self, value, name):
        return list(self.faults(value, {"$ref": f"#/components/schemas/{name}"}))

    def test_undocumented_members_are_refused_at_any_depth(self):
        run = self.daemon.run("a * b")
        run["sass"]["listing"][0]["extra"] = run["toolchain"]["extra"] = 1
        del run["sass"]["registers"]
        faults = {f"body.{path}.extra is not documented" for path in ("sass.listing[]", "toolchain")}
        self.assertEqual(set(self.schema_faults(run, "Run")), faults | {"body.sass.registers is missing"})

    def test_runs_of_the_first_release_are_as_documented(self):
        daemon = self.enterContext(Daemon())
        ids = import_lines(daemon, released_lines())
        listed = ",".join(ids)
        for view in ("summary", "full"):
            page = daemon.get(f"/api/v1/runs?ids={listed}&view={view}")
            self.assertEqual((len(page["runs"]), self.schema_faults(page, "RunList")), (26, []))
            self.assertFalse(any("assumed_operands" in run for run in page["runs"]))
        for run_id in ids:
            self.assertEqual(self.schema_faults(daemon.get(f"/api/v1/runs/{run_id}/artifacts"), "Artifacts"), [])
        comparison = daemon.get(f"/api/v1/compare?runs={listed}")
        self.assertEqual((self.schema_faults(comparison, "Comparison"), comparison["earlier_engine"]), ([], ids))

    @unittest.skipUnless(TOOLS.exists(), "the pages' tools are not installed")
    def test_the_pages_have_the_types_of_the_document(self):
        self.assertEqual(TYPES_FILE.read_text(), typescript_types(self.document), "run `./run types`")

    def test_every_operation_answers_as_documented(self):
        unseen = {
            (method.upper(), path, status)
            for path, methods in self.document["paths"].items()
            for method, operation in methods.items()
            for status in operation["responses"].keys() - {"default"}
        }

        def call(method, path, status, thing="", query="", body=None):
            reply = self.daemon.call(method, path.replace("{id}", thing) + query, body)
            self.assertEqual(reply.status, status, reply.text)
            responses = self.document["paths"][path][method.lower()]["responses"]
            content = self.resolve(responses.get(str(status), responses["default"])).get("content")
            unseen.discard((method, path, str(status)))
            if not content:
                return self.assertEqual(reply.text, "")
            kind = reply.headers.get_content_type()
            value = reply.json if kind == "application/json" else reply.text
            self.assertEqual(list(self.faults(value, content[kind]["schema"])), [], path)
            return value

        run = call("POST", "/api/v1/runs", 200, body={"expr": "a / b"})
        call("POST", "/api/v1/runs", 200, body=[{"expr": "a * N", "sweep": {"N": [3]}}, {}])
        call("POST", "/api/v1/runs", 422, body={"expr": "a +"})
        call("POST", "/api/v1/runs", 400, body={})
        sweep = call(
            "POST", "/api/v1/runs", 202, query="?wait=0", body={"expr": "a * N", "sweep": {"N": [*range(500)]}}
        )
        call("POST", "/api/v1/runs/{id}/cancel", 200, sweep[-1]["id"])
        call("POST", "/api/v1/batches/{id}/cancel", 200, sweep[-1]["batch"])
        for form in ("json", "csv", "markdown"):
            call("GET", "/api/v1/runs", 200, query=f"?format={form}")
            call("GET", "/api/v1/batches/{id}", 200, run["batch"], f"?format={form}")
            call("GET", "/api/v1/compare", 200, query=f"?runs={run['id']},{sweep[-1]['id']}&format={form}")
        call("GET", "/api/v1/batches/{id}", 200, run["batch"], "?format=html")
        for form in ("json", "html"):
            call("GET", "/api/v1/compare", 200, query=f"?runs={run['id']}&max_ulp=2&format={form}")
        call("POST", "/api/v1/file-sets", 200, body={"files": {"f.h": {"sha256": "0" * 64}}})
        files = call("POST", "/api/v1/file-sets", 200, body={"files": {"f.h": "// f"}})
        call("GET", "/api/v1/file-sets/{id}", 200, files["id"])
        call("GET", "/api/v1/files/{id}", 200, files["files"]["f.h"]["sha256"])
        call("POST", "/api/v1/runs", 200, body={"expr": "a * b", "files": files["id"], "threads": 64, "carry": "a"})
        for tail in ("", "/artifacts", "/standalone.cu"):
            call("GET", "/api/v1/runs/{id}" + tail, 200, run["id"])
        for path in ("labels", "gpus", "catalogue", "session"):
            call("GET", "/api/v1/" + path, 200)
        for path in ("/healthz", "/metrics", "/openapi.json"):
            call("GET", path, 200)
        call("POST", "/api/v1/session", 200, body={"token": "x"})
        call("DELETE", "/api/v1/session", 204)
        call("PATCH", "/api/v1/runs/{id}", 200, run["id"], body={"title": "x"})
        call("DELETE", "/api/v1/runs/{id}", 204, run["id"])
        self.assertEqual(unseen, set())

    def test_the_examples_for_scripts_run(self):
        examples = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/scripting.md").read_text(), re.DOTALL)
        self.assertEqual({language for language, _ in examples}, {"sh", "python"})
        env = environment({"OPCLOCK_SERVER": self.daemon.url, "no_proxy": "127.0.0.1"})
        output = ""
        for language, code in examples:
            command = ["bash", "-euo", "pipefail", "-c", code] if language == "sh" else [sys.executable, "-c", code]
            output += subprocess.check_output(command, cwd=self.daemon.folder, env=env, text=True, timeout=300)
        for expected in ('"verdict":"verified"', "__fdividef(a, b)", "a / 7 verified", "3 of 3 done"):
            self.assertIn(expected, output)
        self.assertEqual(len((self.daemon.folder / "division.csv").read_text().splitlines()), 3)
