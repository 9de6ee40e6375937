"""Declaring a route once, for serving and for OpenAPI, and reading its path, query and headers.

Handlers read their own input, so that the credential is checked before the body is read.
"""

import re
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute

from gateway.core.heavy_work import HeavyWork
from gateway.core.http.bodies import RUN_HEAVY, read_bytes
from gateway.core.http.openapi import Shapes, Typed, form_with_file, parameters
from gateway.core.http.replies import ErrorBody
from gateway.model.actors import Actor
from gateway.model.errors import InvalidInputError, NotFoundError, UnauthorizedError
from gateway.model.json_model import JsonModel

Endpoint = Callable[[Request], Awaitable[Response]]
Handler = Callable[[Request, Actor], Awaitable[Response]]

BEARER: Sequence[Mapping[str, Any]] = ({"bearer": []},)
LONGEST_WAIT_SECONDS = 300
_LONGEST_IDEMPOTENCY_KEY = 255
_MOST_DIGITS = 18


class Authenticator(Protocol):
    async def authenticate(self, token: str, *, with_grants: bool, only_reads: bool) -> Actor: ...

    def as_of_now(self, actor: Actor) -> Actor: ...


class _PlainRoute(APIRoute):
    """Handlers take the request and return the response, so FastAPI has nothing to work out."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


class Api:
    def __init__(self, app: FastAPI, credentials: Authenticator, heavy: HeavyWork) -> None:
        self._heavy = heavy
        self._app = app
        self._credentials = credentials
        self._shapes = Shapes()
        self._fastapi_document = app.openapi
        app.openapi = self._document  # type: ignore[method-assign]

    async def identify(self, request: Request, *, with_grants: bool = True) -> Actor:
        """Who calls, before the body is read. They may be gone by the time that it has been."""
        actor = await self._credentials.authenticate(
            bearer_token(request), with_grants=with_grants, only_reads=request.method == "GET"
        )
        if request.method != "GET":  # a GET has no body, and thousands may be waiting
            request.scope[RUN_HEAVY] = partial(self._heavy.run, actor)
        return actor

    async def authenticate(self, request: Request, *, with_grants: bool = True) -> Actor:
        actor = await self.identify(request, with_grants=with_grants)
        if request.method == "GET":
            return actor
        await read_bytes(request)  # a caller must not outlast its removal by holding the body back
        return self._credentials.as_of_now(actor)

    def route(
        self, line: str, *, with_grants: bool = True, **described: Any
    ) -> Callable[[Handler], Handler]:
        """A route for the holder of a credential. It takes what `open_route` takes."""

        def register(handler: Handler) -> Handler:
            async def endpoint(request: Request) -> Response:
                actor = await self.authenticate(request, with_grants=with_grants)
                return await handler(request, actor)

            endpoint.__name__, endpoint.__doc__ = handler.__name__, handler.__doc__
            self.open_route(line, security=BEARER, **described)(endpoint)
            return handler

        return register

    def open_route(
        self,
        line: str,
        *,
        security: Sequence[Mapping[str, Any]] = (),
        name: str | None = None,
        returns: type[JsonModel] | str,
        body: type[JsonModel] | None = None,
        file_field: str | None = None,
        status: int = 200,
        also: Mapping[int, str] | None = None,
        query: Mapping[str, str | Typed] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Callable[[Endpoint], Endpoint]:
        """`line` reads like `GET /v1/x`. `returns` is a shape, or the media type of a stream.

        `also` says what each other status of success means. `name` is the operation's id, if that
        is not the handler's name. `file_field` names the file of a body that is a form.
        """
        method, path = line.split()
        content = {returns: {}} if isinstance(returns, str) else self._shapes.reply(returns)
        successes = {status: "Success", **(also or {})}
        operation: dict[str, Any] = {
            "security": list(security),
            "parameters": [
                *parameters("path", dict.fromkeys(re.findall(r"{(\w+)[:}]", path), "")),
                *parameters("query", query or {}),
                *parameters("header", headers or {}),
            ],
            "responses": {
                **{
                    str(code): {"description": meaning, "content": content}
                    for code, meaning in successes.items()
                },
                "default": {"description": "An error", "content": self._shapes.reply(ErrorBody)},
            },
        }
        if body:
            operation["requestBody"] = self._shapes.body(body)
        elif file_field:
            operation["requestBody"] = form_with_file(file_field)

        def register(handler: Endpoint) -> Endpoint:
            self._app.router.add_api_route(
                path,
                handler,
                methods=[method],
                status_code=status,
                response_class=Response,
                name=name or handler.__name__,
                operation_id=name or handler.__name__,
                description=handler.__doc__,
                openapi_extra=operation,
                route_class_override=_PlainRoute,
            )
            return handler

        return register

    def _document(self) -> dict[str, Any]:
        bearer = {"bearer": {"type": "http", "scheme": "bearer"}}
        components = {"schemas": self._shapes.schemas(), "securitySchemes": bearer}
        return {**self._fastapi_document(), "components": components}


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise UnauthorizedError("Send a key or an agent token as `Authorization: Bearer <token>`.")
    return token.strip()


def path_id(request: Request, name: str = "id") -> str:
    value: str = request.path_params[name]
    if not value.isprintable():
        raise NotFoundError("There is nothing with that id.")
    return value


def wait_seconds(request: Request) -> float:
    try:
        seconds = float(request.query_params.get("wait", 0))
    except ValueError:
        seconds = -1
    if not 0 <= seconds <= LONGEST_WAIT_SECONDS:
        message = f"wait must be a number of seconds from 0 to {LONGEST_WAIT_SECONDS}."
        raise InvalidInputError(message, param="wait")
    return seconds


def position(value: str | None, param: str) -> int | None:
    """A cursor or event id that the gateway gave out earlier."""
    if not value:
        return None
    if not (value.isascii() and value.isdigit() and len(value) <= _MOST_DIGITS):
        raise InvalidInputError(f"{param} must be a value that this gateway gave.", param=param)
    return int(value)


def idempotency_key(request: Request) -> str | None:
    key = request.headers.get("idempotency-key")
    if key is not None and not 1 <= len(key) <= _LONGEST_IDEMPOTENCY_KEY:
        message = f"Idempotency-Key must have 1 to {_LONGEST_IDEMPOTENCY_KEY} characters."
        raise InvalidInputError(message, param="Idempotency-Key")
    return key
