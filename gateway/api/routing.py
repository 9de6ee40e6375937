"""Declaring a route once, for serving and for OpenAPI.

Handlers read their own input, so that the credential is checked before the body is read.
"""

import re
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute
from pydantic.json_schema import models_json_schema

from gateway.api.params import bearer_token
from gateway.api.replies import ErrorBody
from gateway.model.actors import Actor
from gateway.model.wire import Wire
from gateway.services.credentials import Credentials

Endpoint = Callable[[Request], Awaitable[Response]]
Handler = Callable[[Request, Actor], Awaitable[Response]]

_REFERENCE = "#/components/schemas/{model}"


class _PlainRoute(APIRoute):
    """Handlers take the request and return the response, so FastAPI has nothing to work out."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


class Api:
    def __init__(self, app: FastAPI, credentials: Credentials) -> None:
        self._app = app
        self._credentials = credentials
        self._shapes: dict[type[Wire], None] = {}
        self._fastapi_document = app.openapi
        app.openapi = self._document  # type: ignore[method-assign]

    async def authenticate(self, request: Request, *, with_grants: bool = True) -> Actor:
        return await self._credentials.authenticate(bearer_token(request), with_grants=with_grants)

    def route(
        self, line: str, *, with_grants: bool = True, **described: Any
    ) -> Callable[[Handler], Handler]:
        """A route for the holder of a credential. It takes what `open_route` takes."""

        def register(handler: Handler) -> Handler:
            async def endpoint(request: Request) -> Response:
                actor = await self.authenticate(request, with_grants=with_grants)
                return await handler(request, actor)

            endpoint.__name__, endpoint.__doc__ = handler.__name__, handler.__doc__
            self.open_route(line, security=[{"bearer": []}], **described)(endpoint)
            return handler

        return register

    def open_route(
        self,
        line: str,
        *,
        security: Sequence[Mapping[str, Any]] = (),
        returns: type[Wire] | str,
        body: type[Wire] | None = None,
        status: int = 200,
        query: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Callable[[Endpoint], Endpoint]:
        """`line` reads like `GET /v1/x`. `returns` is a shape, or the media type of a stream."""
        method, path = line.split()
        content = {returns: {}} if isinstance(returns, str) else self._content(returns)
        operation: dict[str, Any] = {
            "security": list(security),
            "parameters": [
                *_parameters("path", dict.fromkeys(re.findall(r"{(\w+)[:}]", path), "")),
                *_parameters("query", query or {}),
                *_parameters("header", headers or {}),
            ],
            "responses": {
                str(status): {"description": "Success", "content": content},
                "default": {"description": "An error", "content": self._content(ErrorBody)},
            },
        }
        if body:
            operation["requestBody"] = {"content": self._content(body)}

        def register(handler: Endpoint) -> Endpoint:
            self._app.router.add_api_route(
                path,
                handler,
                methods=[method],
                status_code=status,
                response_class=Response,
                name=handler.__name__,
                operation_id=handler.__name__,
                description=handler.__doc__,
                openapi_extra=operation,
                route_class_override=_PlainRoute,
            )
            return handler

        return register

    def _content(self, shape: type[Wire]) -> dict[str, Any]:
        self._shapes[shape] = None
        return {"application/json": {"schema": {"$ref": _REFERENCE.format(model=shape.__name__)}}}

    def _document(self) -> dict[str, Any]:
        shapes = [(shape, "validation") for shape in self._shapes]
        _, schemas = models_json_schema(shapes, ref_template=_REFERENCE)  # type: ignore[arg-type]
        bearer = {"bearer": {"type": "http", "scheme": "bearer"}}
        components = {"schemas": schemas["$defs"], "securitySchemes": bearer}
        return {**self._fastapi_document(), "components": components}


def _parameters(place: str, descriptions: Mapping[str, str]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "in": place,
            "required": place == "path",
            "description": description,
            "schema": {"type": "string"},
        }
        for name, description in descriptions.items()
    ]
