"""YAML as a tree that knows its lines. Scalars stay text, so an id keeps every digit."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")


@dataclass(frozen=True)
class Scalar:
    line: int
    text: str = field(repr=False)
    plain: bool = True  # written with no quotes

    @property
    def is_null(self) -> bool:
        return self.plain and self.text in _NULLS


@dataclass(frozen=True)
class Items:
    line: int
    items: tuple["Node", ...]


@dataclass(frozen=True)
class Entry:
    line: int  # of the key
    node: "Node"


@dataclass(frozen=True)
class Entries:
    line: int
    entries: Mapping[str, Entry]


Node = Scalar | Items | Entries


def as_json(node: Node) -> Any:
    """Data that has no schema of ours: its types are YAML's, and its keys stay as written."""
    if isinstance(node, Entries):
        return {key: as_json(entry.node) for key, entry in node.entries.items()}
    if isinstance(node, Items):
        return [as_json(item) for item in node.items]
    if node.is_null:
        return None
    if node.plain and _JSON_LITERAL.fullmatch(node.text.lower()):
        return json.loads(node.text.lower())
    return node.text
