"""Generates the pages' types from the daemon's OpenAPI document. `./run types` runs this."""

import json
import subprocess

from daemon import ROOT, Daemon

TYPES_FILE = ROOT / "web/src/api/schema.ts"
TOOLS = ROOT / "web/node_modules/.bin"


def typescript_types(document):
    schemas = document | {"paths": {}, "components": {"schemas": document["components"]["schemas"]}}
    text = json.dumps(schemas)
    for command in ([TOOLS / "openapi-typescript"], [TOOLS / "prettier", "--stdin-filepath", TYPES_FILE]):
        text = subprocess.check_output(command, input=text, text=True, timeout=300)
    return text


if __name__ == "__main__":
    with Daemon() as daemon:
        TYPES_FILE.write_text(typescript_types(daemon.get("/openapi.json")))
