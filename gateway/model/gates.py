"""A gate: an MCP server whose tools the gateway calls for its askers, once people approve."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path


@dataclass(frozen=True, repr=False)
class GateServer:
    """How the server is reached: by `command` or by `url`. Any part of it may hold a secret."""

    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    workdir: Path | None = None  # None is a scratch folder
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    secrets: frozenset[str] = frozenset()  # in every form in which a tool might repeat them


@dataclass(frozen=True)
class Gate:
    name: str
    server: GateServer
    keys: tuple[str, ...]
    passed: tuple[str, ...] = ()  # globs
    hidden: tuple[str, ...] = ()  # globs
    wait_seconds: float = 45
    timeout_seconds: float = 300

    def passes(self, tool: str) -> bool:
        return _matches(tool, self.passed)

    def hides(self, tool: str) -> bool:
        return _matches(tool, self.hidden)


def gate_actor(name: str | None) -> str:
    """How a record names a gate. No key can be called so, as a key's name has no colon."""
    return f"gate:{name}"


def _matches(tool: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(tool, glob) for glob in globs)
