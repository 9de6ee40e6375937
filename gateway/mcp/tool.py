"""What a tool is, and how a plain function becomes one."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import Any, get_type_hints

from gateway.mcp.arguments import Json, read_arguments
from gateway.mcp.caller import Caller
from gateway.mcp.schemas import input_schema
from gateway.model.wire import Wire

Handler = Callable[..., Awaitable[Json]]


@dataclass(frozen=True, slots=True)
class Tool:
    name: str  # also that of its description's macro, in templates/notices/mcp.j2
    is_offered: Callable[[Caller], bool]
    schema: Callable[[Caller], Json]
    run: Callable[[Caller, Json], Awaitable[Json]]
    reads_only: bool = False
    repeatable: bool = False  # it writes, but a retry changes nothing more


def anyone(caller: Caller) -> bool:
    return True


def tool(
    is_offered: Callable[[Caller], bool],
    *,
    reads_only: bool = False,
    repeatable: bool = False,
    shown: Callable[[Caller], Collection[str]] | None = None,
) -> Callable[[Handler], Tool]:
    """The handler takes the caller, then shapes, whose fields together are the tool's arguments.

    `shown` names the fields to list, if the caller may not set them all.
    """

    def declare(handler: Handler) -> Tool:
        shapes = [hint for hint in get_type_hints(handler).values() if _is_a_shape(hint)]

        def schema(caller: Caller) -> Json:
            return input_schema(*shapes, only=shown(caller) if shown else None)

        async def run(caller: Caller, arguments: Json) -> Json:
            return await handler(caller, *read_arguments(arguments, shapes))

        return Tool(handler.__name__, is_offered, schema, run, reads_only, repeatable)

    return declare


def _is_a_shape(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Wire)
