"""Calls described without doing them, so the sync and async clients share all their logic.

A plan is a generator. It yields each `Call` it needs and is sent the reply's JSON; if the call
fails, or the caller is interrupted, that is raised at the `yield`.
"""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar
from urllib.parse import quote

from sayso.errors import GatewayUnreachableError, UsageError
from sayso.results import Json

T = TypeVar("T")


@dataclass(frozen=True)
class Call:
    method: Literal["GET", "POST"]
    path: str
    body: Json | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    idempotency_key: str | None = None
    wait: float = 0
    """For how many seconds the gateway may hold the call open."""
    takes: float = 0
    """For how many seconds more it may be at work. An outage is not ridden out for that long."""
    delay: float = 0
    """Seconds to pause before the call."""
    give_up_at: float | None = None
    """When to stop trying, on the monotonic clock. None leaves it to the client's `retry_for`."""
    harmless_twice: bool = False
    """For a POST with no idempotency key that may be repeated all the same."""
    file: tuple[str, bytes] | None = None
    """A name and content to upload, in place of a body."""
    downloads: bool = False
    """The reply is a file, and the plan is sent its bytes as `content`."""

    @property
    def repeatable(self) -> bool:
        return self.method == "GET" or self.idempotency_key is not None or self.harmless_twice


@dataclass(frozen=True)
class Callback:
    """A function of the caller's. The plan is sent what it returns, awaited if it must be."""

    function: Callable[[], object]


Plan = Generator[Call | Callback, Any, T]


def fetch(call: Call, parse: Callable[[Json], T]) -> Plan[T]:
    body = yield call
    try:
        return parse(body)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise GatewayUnreachableError(
            f"The reply to {call.method} {call.path} is not one that Sayso gives. Check SAYSO_URL."
        ) from error


def path_of(collection: str, identifier: str) -> str:
    if not isinstance(identifier, str) or not identifier.strip(". "):
        raise UsageError(f"{identifier!r} is not an id. Pass the one that the gateway returned.")
    return f"/v1/{collection}/{quote(identifier, safe='')}"
