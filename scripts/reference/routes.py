"""The HTTP routes, from the gateway's OpenAPI document and from the routes that it leaves out."""

import asyncio
import inspect
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import FastAPI
from starlette.routing import Route

from gateway.app.loaded_config import LoadedConfig
from gateway.app.routes import web_app
from gateway.app.wiring import assembled
from scripts.reference.markdown import as_code, table

Json = dict[str, Any]

_MOST_FIELDS_LISTED = 8  # a larger body has a page of its own


def regions() -> dict[str, str]:
    with TemporaryDirectory() as folder:
        empty_config = Path(folder, "config.yaml")
        empty_config.touch()
        app = asyncio.run(_web_app(LoadedConfig.load(empty_config)))
    document = app.openapi()
    operations = {
        f"`{method.upper()} {path}`": operation
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }
    documented = [
        (route, operation["description"], _body(operation, document), _statuses(operation))
        for route, operation in operations.items()
    ]
    left_out = [
        route
        for route in app.routes
        if isinstance(route, Route)
        and not route.include_in_schema
        and route.path != app.openapi_url
        and route.methods != {"HEAD"}  # its GET is in the document
    ]
    pages = [route for route in left_out if "inbox" in route.endpoint.__module__.split(".")]
    others = [_left_out(route) for route in left_out if route not in pages]
    return {
        "routes": table(("Route", "Does", "Body", "Status"), documented),
        "parameters": table(("Route", "Parameter", "Meaning"), _parameters(operations)),
        "other routes": table(("Route", "Does"), others),
        "inbox": as_code(sorted({"/" + route.path.split("/")[1] for route in pages})) + ".",
    }


async def _web_app(loaded: LoadedConfig) -> FastAPI:
    async with assembled(loaded) as components:
        return web_app(components)


def _body(operation: Json, document: Json) -> str:
    if "requestBody" not in operation:
        return ""
    content = operation["requestBody"]["content"]
    if form := content.get("multipart/form-data"):
        return f"a multipart form with {as_code(form['schema']['properties'])}"
    reference = content["application/json"]["schema"]["$ref"]
    name = reference.rpartition("/")[2]
    schema = document["components"]["schemas"][name]
    if len(schema["properties"]) > _MOST_FIELDS_LISTED:
        return f"`{name}`"
    required = schema.get("required", ())
    fields = [field if field in required else f"{field}?" for field in schema["properties"]]
    return "`{" + ", ".join(fields) + "}`"


def _statuses(operation: Json) -> str:
    return ", ".join(status for status in operation["responses"] if status != "default")


def _parameters(operations: dict[str, Json]) -> Iterator[tuple[str, str, str]]:
    for route, operation in operations.items():
        parameters = [it for it in operation.get("parameters", ()) if it["in"] != "path"]
        for position, parameter in enumerate(parameters):
            name = f"`{parameter['name']}`"
            if parameter["in"] == "header":
                name += " header"
            elif parameter["schema"]["type"] == "array":
                name += ", repeatable"
            yield route if position == 0 else "", name, parameter["description"]


def _left_out(route: Route) -> tuple[str, str]:
    docstring = inspect.getdoc(route.endpoint)
    if not docstring:
        raise SystemExit(f"Give the handler of {route.path} a docstring, for the manual.")
    methods = ", ".join(sorted(route.methods or ()))
    return f"`{methods} {route.path}`", docstring.partition("\n")[0]
