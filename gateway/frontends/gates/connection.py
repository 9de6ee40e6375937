"""A session with a gate's server, through the official SDK. It never sends a call twice."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from importlib.metadata import version
from typing import Any

import anyio
import httpx2
from mcp import (
    Client,
    ConnectionClosedError,
    MCPError,
    RequestTimeoutError,
    SessionNotFoundError,
    StdioServerParameters,
    types,
)
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel

from gateway.frontends.gates.child import StandardError, surroundings_of
from gateway.frontends.gates.model import Json, NoAnswerError, ServerError, tool_error
from gateway.model.gates import GateServer
from gateway.model.payload import Call
from sayso.proxies import proxy_for

_START_SECONDS = 60  # `npx` and `uvx` may have to download the server first
_CONNECT_SECONDS = 10
_MOST_PAGES = 100
_MOST_LISTED_CHARACTERS = 4_000_000
_LARGEST_EVENT = 64 * 1024 * 1024

_US = types.Implementation(name="sayso", version=version("sayso"))
# Over HTTP the SDK makes these up too, such as for a proxy's 504, behind which the tool may run.
_NOT_SURELY_THE_SERVERS = (types.INTERNAL_ERROR, types.INVALID_REQUEST)
_ASKS_FOR_INPUT = "The tool asked for more input, which a gate does not pass on."


class Session:
    """`on_change` is called when the server's tools may have changed, or it may have died."""

    def __init__(self, server: GateServer, on_change: Callable[[], None]) -> None:
        self._server, self._on_change = server, on_change
        self._client: Client
        self._standard_error: StandardError | None = None
        self._http_status = 0  # of the last POST

    @property
    def printed(self) -> str:
        return self._standard_error.printed if self._standard_error else ""

    @asynccontextmanager
    async def opened(self, lifetime: anyio.CancelScope) -> AsyncIterator[None]:
        """Raises `ServerError`. Cancelling `lifetime` ends the block, and stops any command."""
        has_opened = False
        try:
            async with AsyncExitStack() as stack:
                transport = await (self._over_http if self._server.url else self._over_stdio)(stack)
                # The SDK takes its leave in bounded time only if it is cancelled in its own way.
                with lifetime:
                    lifetime.deadline = anyio.current_time() + _START_SECONDS
                    async with self._new_client(transport) as self._client:
                        lifetime.deadline, has_opened = float("inf"), True
                        if self._standard_error:  # so that the pipe ends when the command does
                            self._standard_error.for_child.close()
                        try:
                            yield
                        finally:
                            lifetime.cancel()
        except Exception as error:
            raise ServerError(self._in_words(error)) from None
        if not has_opened:
            raise ServerError(f"It did not start within {_START_SECONDS} s.")

    async def list_tools(self, seconds: float) -> list[Json]:
        try:
            async with asyncio.timeout(seconds):
                return await self._every_page()
        except TimeoutError:
            raise ServerError(f"It did not list its tools within {seconds:g} s.") from None
        except Exception as error:
            raise ServerError(self._in_words(error)) from None

    async def call(self, call: Call, seconds: float) -> Json:
        try:
            # `Client.call_tool` would send it again after some answers.
            result = await self._client.session.call_tool(
                call.name, call.arguments, seconds, allow_input_required=True
            )
        except SessionNotFoundError:
            raise ServerError("It has ended the session.") from None
        except RequestTimeoutError:
            raise NoAnswerError(f"The server did not answer within {seconds:g} s.") from None
        except ConnectionClosedError as error:
            if _was_never_sent(error.__cause__):
                raise ServerError(self._in_words(error)) from None
            raise NoAnswerError("The server stopped, or the connection to it was lost.") from None
        except MCPError as error:
            may_be_made_up = self._server.url and error.code in _NOT_SURELY_THE_SERVERS
            if may_be_made_up or error.code in (types.PARSE_ERROR, types.CONNECTION_CLOSED):
                raise NoAnswerError(f"The call ended in an error: {error.message}") from None
            return tool_error(error.message)
        except Exception:
            raise NoAnswerError("The server's answer could not be read.") from None
        if not isinstance(result, types.CallToolResult):
            return tool_error(_ASKS_FOR_INPUT)
        return _without_envelope(_as_json(result))

    async def _every_page(self) -> list[Json]:
        tools: list[Json] = []
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await self._client.list_tools(cursor=cursor)
            tools += map(_as_json, page.tools)
            if len(json.dumps(tools)) > _MOST_LISTED_CHARACTERS:
                break
            if not (cursor := page.next_cursor):
                return tools
        raise ServerError(
            f"Its list of tools is over {_MOST_PAGES} pages, "
            f"or {_MOST_LISTED_CHARACTERS:,} characters."
        )

    def _new_client(self, transport: Any) -> Client:
        async def on_message(message: object) -> None:
            if isinstance(message, types.ToolListChangedNotification):
                self._on_change()

        return Client(
            transport,
            client_info=_US,
            message_handler=on_message,
            cache=None,
            validate_tool_results=False,  # that is for the caller's client to do
        )

    async def _over_stdio(self, stack: AsyncExitStack) -> Any:
        self._standard_error = stack.enter_context(closing(StandardError(self._on_change)))
        around = await stack.enter_async_context(surroundings_of(self._server))
        program, *arguments = self._server.command
        command = StdioServerParameters(
            command=program, args=arguments, env=around.env, cwd=around.cwd
        )
        return stdio_client(command, errlog=self._standard_error.for_child)

    async def _over_http(self, stack: AsyncExitStack) -> Any:
        async def note_status(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._http_status = response.status_code

        url = self._server.url
        http = httpx2.AsyncClient(
            headers=dict(self._server.headers),
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None),
            proxy=proxy_for(url),
            trust_env=False,
            verify=await asyncio.to_thread(httpx2.create_ssl_context),
            event_hooks={"response": [note_status]},
        )
        await stack.enter_async_context(http)
        return streamable_http_client(
            url,
            http_client=http,
            max_sse_event_size=_LARGEST_EVENT,
            keep_open_on_network_error=True,
        )

    def _in_words(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ServerError):
            return str(error)
        if isinstance(error, OSError) and self._server.command:
            what = error.filename or self._server.command[0]
            return f"It could not be started: {what}: {error.strerror}."
        if isinstance(error, ConnectionClosedError):
            if self._server.command:
                return "Its command has stopped."
            return f"It cannot be reached: {str(error.__cause__ or '') or error.message}."
        if self._http_status >= httpx2.codes.BAD_REQUEST:
            return f"It answered HTTP {self._http_status}. Check its `url` and `headers`."
        cause = error.message if isinstance(error, MCPError) else str(error).partition("\n")[0]
        return f"It does not answer as an MCP server with tools does: {cause}"


def _was_never_sent(cause: BaseException | None) -> bool:
    """A GET would be the SDK's try at resuming the answer to a call that did arrive."""
    if not isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
        return False
    return cause.request.method == "POST"


def _as_json(said: BaseModel) -> Json:
    return said.model_dump(mode="json", by_alias=True, exclude_unset=True)


def _without_envelope(result: Json) -> Json:
    """What belongs to the protocol between us and the server is not for the caller."""
    result.pop("resultType", None)
    meta = result.pop("_meta", None) or {}
    meta.pop(types.SERVER_INFO_META_KEY, None)
    return {**result, "_meta": meta} if meta else result
