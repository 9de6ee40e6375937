"""Every call to the Web API: faults, tokens and flood limits, then the method."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from aiohttp import web

from adapters.simulators.slack.faults import Faults, ServerError
from adapters.simulators.slack.flood import FloodLimits
from adapters.simulators.slack.protocol import ApiError, Json, RateLimitedError
from adapters.simulators.slack.workspace import Workspace

Method = Callable[[Json], Json]

# In a form or a query string, these arguments hold JSON.
STRUCTURED_ARGUMENTS = ("blocks", "metadata", "view", "files")


@dataclass
class Call:
    method: str
    arguments: Json
    outcome: str | None = None  # `ok`, an error code or `server_error`; None until it is answered


class WebApi:
    def __init__(
        self,
        workspace: Workspace,
        methods: Mapping[str, Method],
        faults: Faults,
        flood_limits: FloodLimits,
    ) -> None:
        self.calls: list[Call] = []
        self._workspace = workspace
        self._methods = methods
        self._faults = faults
        self._flood_limits = flood_limits

    async def serve(self, request: web.Request) -> web.Response:
        call = Call(request.match_info["method"], {})
        self.calls.append(call)
        try:
            call.arguments = await _arguments(request)
            result = await self._perform(call, request.headers.get("Authorization", ""))
        except ServerError:
            call.outcome = "server_error"
            return web.Response(status=503, text="<h1>Server error</h1>", content_type="text/html")
        except ApiError as error:
            call.outcome = error.code
            return _refusal(error)
        call.outcome = "ok"
        granted = {"x-oauth-scopes": ",".join(sorted(self._workspace.scopes))}
        return web.json_response({"ok": True, **result}, headers=granted)

    async def _perform(self, call: Call, authorization: str) -> Json:
        await self._faults.before(call.method)
        if call.method not in self._methods:
            raise ApiError("unknown_method")
        self._authenticate(call.method, authorization.removeprefix("Bearer "))
        self._flood_limits.count_call(call.method, call.arguments.get("channel"))
        result = self._methods[call.method](call.arguments)
        await self._faults.after(call.method)
        return result

    def _authenticate(self, method: str, token: str) -> None:
        bot_token, app_token = self._workspace.bot_token, self._workspace.app_token
        if not token:
            raise ApiError("not_authed")
        if token not in (bot_token, app_token):
            raise ApiError("invalid_auth")
        if token != (app_token if method == "apps.connections.open" else bot_token):
            raise ApiError("not_allowed_token_type")


async def _arguments(request: web.Request) -> Json:
    arguments: Json = dict(request.query)
    try:
        if request.content_type == "application/json":
            arguments.update(await request.json())
        else:
            arguments.update(await request.post())
        for name in STRUCTURED_ARGUMENTS:
            if isinstance(arguments.get(name), str):
                arguments[name] = json.loads(arguments[name])
    except ValueError:
        raise ApiError("invalid_json") from None
    return arguments


def _refusal(error: ApiError) -> web.Response:
    body = {"ok": False, "error": error.code, **error.details}
    if isinstance(error, RateLimitedError):
        return web.json_response(body, status=429, headers={"Retry-After": str(error.seconds)})
    return web.json_response(body)
