"""Walking a JSON document, so that a fault is reported with its JSON pointer."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

from adapters.simulators.slack.protocol import length


class InvalidError(Exception):
    """The message is in the form that Slack puts in `response_metadata.messages`."""


@dataclass(frozen=True)
class Node:
    value: Any
    pointer: str

    def fail(self, problem: str) -> NoReturn:
        raise InvalidError(f"[ERROR] {problem} [json-pointer:{self.pointer}]")

    def __getitem__(self, name: str) -> "Node":
        return self.optional(name) or self.fail(f"missing required field: {name}")

    def optional(self, name: str) -> "Node | None":
        if not isinstance(self.value, dict):
            self.fail("must provide an object")
        return Node(self.value[name], f"{self.pointer}/{name}") if name in self.value else None

    def items(self, most: int | None = None, least: int = 1) -> list["Node"]:
        if not isinstance(self.value, list):
            self.fail("must provide an array")
        if len(self.value) < least:
            self.fail(f"must provide at least {least} items")
        if most is not None and len(self.value) > most:
            self.fail(f"no more than {most} items allowed")
        return [Node(item, f"{self.pointer}/{index}") for index, item in enumerate(self.value)]

    def string(self, most: int | None = None) -> str:
        if not isinstance(self.value, str):
            self.fail("must provide a string")
        if not self.value:
            self.fail("must be more than 0 characters")
        if most is not None and length(self.value) > most:
            self.fail(f"must be less than {most + 1} characters")
        return self.value

    def optional_strings(self, **limits: int) -> None:
        for name, most in limits.items():
            if field := self.optional(name):
                field.string(most)

    def one_of(self, allowed: Collection[str]) -> str:
        if self.string() not in allowed:
            self.fail("must be a valid enum value")
        return self.string()


def check_unique(nodes: Iterable[Node], field: str) -> None:
    seen = set()
    for node in nodes:
        if identifier := node.optional(field):
            if identifier.string(255) in seen:
                identifier.fail(f"`{field}` must be unique")
            seen.add(identifier.value)
