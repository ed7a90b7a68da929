"""Writes, for both clients, the routes that take an Idempotency-Key: list_routes.py DOCUMENT PYTHON TYPESCRIPT."""

import json
import sys
from pathlib import Path

HEADING = "Generated from the OpenAPI document by clients/generate. Do not edit."


def creating_routes(document: Path) -> list[str]:
    routes = []
    for path, methods in json.loads(document.read_text())["paths"].items():
        parameters = methods.get("post", {}).get("parameters", [])
        if any(parameter["name"] == "Idempotency-Key" for parameter in parameters):
            routes.append(path)
    return routes


document, python, typescript = map(Path, sys.argv[1:])
routes = json.dumps(creating_routes(document), indent=4)
python.write_text(f"# {HEADING}\n\nCREATING_ROUTES = {routes}\n")
typescript.write_text(f"// {HEADING}\n\nexport const CREATING_ROUTES = {routes};\n")
