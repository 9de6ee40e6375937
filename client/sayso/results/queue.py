"""What the gateway returns about many requests at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

from sayso.results.parts import Json
from sayso.results.request import Request


@dataclass(frozen=True)
class Page:
    items: tuple[Request, ...]
    next_cursor: str | None
    facets: Json | None

    @classmethod
    def from_json(cls, body: Json) -> Self:
        items = tuple(map(Request.from_json, body["items"]))
        return cls(items, body.get("nextCursor"), body.get("facets"))

    def __iter__(self) -> Iterator[Request]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)


@dataclass(frozen=True)
class BulkResult:
    decided: tuple[str, ...]
    skipped: Mapping[str, str]
    """The reason for each id that was left as it was."""
    messages: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What became of each id that was skipped or counted, in words for a person."""
    counted: tuple[str, ...] = ()
    """The ids on which the approval was taken as one of several, and which are still pending."""
    cancelled: tuple[str, ...] = ()
    """Those of `decided` that closed with no answer."""

    @classmethod
    def from_json(cls, body: Json) -> Self:
        skipped = {entry["hitlId"]: entry["reason"] for entry in body["skipped"]}
        counted = tuple(entry["hitlId"] for entry in body["counted"])
        messages = {it["hitlId"]: it["message"] for it in (*body["skipped"], *body["counted"])}
        return cls(tuple(body["decided"]), skipped, messages, counted, tuple(body["cancelled"]))
