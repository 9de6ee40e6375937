"""The parts of a request: its outcome, delivery, approvals, claim, result and answers."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self

Json = Mapping[str, Any]
Verdict = Literal[
    "approved",
    "approved_part",
    "denied",
    "answered",
    "replied",
    "submitted",
    "signed_in",
    "sign_in_failed",
    "closed",
    "expired",
]


def optional_time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    label: str
    quote: str | None
    responder: str | None
    timed_out: bool

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(
            verdict=body["verdict"],
            label=body["label"],
            quote=body.get("quote"),
            responder=body.get("responder"),
            timed_out=bool(body.get("timedOut")),
        )


@dataclass(frozen=True)
class Delivery:
    state: Literal["held", "queued", "delivered", "undeliverable", "inbox_only"]
    attempts: int
    last_error: str | None
    copies: tuple[Json, ...]
    reason: str | None = None  # why a card has not been posted yet

    @classmethod
    def from_json(cls, body: Json) -> Self:
        error, copies = body.get("lastError"), tuple(body["copies"])
        return cls(body["state"], body["attempts"], error, copies, body.get("reason"))


@dataclass(frozen=True)
class Approvals:
    """How many different people must approve, and who has so far."""

    needed: int
    by: tuple[str, ...]

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(body["needed"], tuple(body["by"]))

    def __str__(self) -> str:
        names = f" ({', '.join(self.by)})" if self.by else ""
        return f"{len(self.by)} of {self.needed} approvals{names}"


@dataclass(frozen=True)
class Claim:
    """Whether an approval has been used."""

    state: Literal["unclaimed", "claimed", "voided", "stale"]
    at: datetime | None
    by: str | None
    stale_at: datetime | None
    expected: bool
    """It is unclaimed, and its asker said that it would claim it."""

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(
            body["state"],
            optional_time(body.get("at")),
            body.get("by"),
            optional_time(body.get("staleAt")),
            bool(body.get("expected")),
        )


@dataclass(frozen=True)
class Edit:
    """What an approver changed in the `editable` values."""

    by: str
    values: Json
    """All of them, as they now stand."""
    changed: tuple[str, ...]

    @classmethod
    def from_json(cls, edited: Json) -> Self:
        return cls(edited["by"], edited["values"], tuple(edited["changed"]))

    def __str__(self) -> str:
        changed = {name: self.values.get(name) for name in self.changed}
        return f"edited by {self.by} to {named_values(changed)}"


def named_values(values: Json) -> str:
    """Such as `order=1187, reason="late"`. A name such as `a=1, b` does not read as two."""
    return ", ".join(f"{as_name(name)}={_as_json(value)}" for name, value in values.items())


def as_name(name: str) -> str:
    return name if re.fullmatch(r"[\w./-]+", name) else _as_json(name)


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class Result:
    """How the approved work went."""

    ok: bool
    summary: str | None
    unknown: bool = False
    """A gate called the tool, and never heard how that went."""

    @classmethod
    def from_json(cls, body: Json) -> Self:
        return cls(body["ok"], body.get("summary"), body.get("unknown", False))

    def __str__(self) -> str:
        how = "unknown" if self.unknown else "ran" if self.ok else "failed"
        return ": ".join(filter(None, (how, self.summary)))


@dataclass(frozen=True)
class Answer:
    """The answer to one question: the ids of the chosen options, or typed text."""

    selected: tuple[str, ...] = ()
    text: str | None = None

    def __str__(self) -> str:
        return ", ".join(self.selected) if self.text is None else self.text


def answers_in(response: Json) -> tuple[Answer, ...]:
    if "customReply" in response:
        return (Answer(text=response["customReply"]),)
    return tuple(
        Answer(tuple(answer.get("selected") or ()), answer.get("text"))
        for answer in response.get("answers", ())
    )
