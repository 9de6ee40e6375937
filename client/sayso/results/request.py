"""A request, and the decision that it becomes."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self

from sayso.results.attachments import Attachment
from sayso.results.comments import Comment
from sayso.results.parts import (
    Answer,
    Approvals,
    Claim,
    Delivery,
    Edit,
    Json,
    Outcome,
    Result,
    Verdict,
    answers_in,
    optional_time,
)

Status = Literal["pending", "answered", "cancelled", "expired"]


@dataclass(frozen=True, repr=False)
class Request:
    """A request as it stood when it was read. `raw` is the gateway's whole JSON for it.

    It is true only if it was approved, so that testing a pending one cannot let anything through.
    """

    hitl_id: str
    kind: str
    status: Status
    risk: str
    human_only: bool
    payload: Json
    context: Json
    created_at: datetime
    deliver_at: datetime | None
    decided_at: datetime | None
    expires_at: datetime | None
    response: Json
    responded_by: str | None
    outcome: Outcome | None
    edited: Edit | None
    allows: tuple[str, ...]
    rule: str | None
    route: str | None
    tier: int | None
    votes: tuple[Json, ...]
    advice: tuple[Json, ...]
    approvals: Approvals | None
    not_by: tuple[str, ...]
    claim: Claim | None
    result: Result | None
    supersedes: str | None
    superseded_by: str | None
    delivery: Delivery | None
    timeline: tuple[Json, ...]
    raw: Json

    @classmethod
    def from_json(cls, row: Json) -> Self:
        return cls(
            hitl_id=row["hitlId"],
            kind=row["kind"],
            status=row["requestStatus"],
            risk=row["risk"],
            human_only=row["humanOnly"],
            payload=row["payload"],
            context=row["context"],
            created_at=datetime.fromisoformat(row["createdAt"]),
            deliver_at=optional_time(row.get("deliverAt")),
            decided_at=optional_time(row.get("decidedAt")),
            expires_at=optional_time(row["expiry"]["at"]) if row.get("expiry") else None,
            response=row.get("response") or {},
            responded_by=row.get("respondedBy"),
            outcome=Outcome.from_json(row["outcome"]) if row.get("outcome") else None,
            edited=Edit.from_json(row["edited"]) if row.get("edited") else None,
            allows=tuple(row["allows"]),
            rule=row.get("rule"),
            route=row.get("route"),
            tier=row.get("tier"),
            votes=tuple(row.get("votes") or ()),
            advice=tuple(row.get("advice") or ()),
            approvals=Approvals.from_json(row["approvals"]) if row.get("approvals") else None,
            not_by=tuple(row.get("notBy") or ()),
            claim=Claim.from_json(row["claim"]) if row.get("claim") else None,
            result=Result.from_json(row["result"]) if row.get("result") else None,
            supersedes=row.get("supersedes"),
            superseded_by=row.get("supersededBy"),
            delivery=Delivery.from_json(row["delivery"]) if row.get("delivery") else None,
            timeline=tuple(row.get("timeline") or ()),
            raw=row,
        )

    def __bool__(self) -> bool:
        return self.approved

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.hitl_id} {self.title!r}: {self.summary}>"

    @property
    def pending(self) -> bool:
        return self.status == "pending"

    @property
    def verdict(self) -> Verdict | None:
        return self.outcome.verdict if self.outcome else None

    @property
    def lapsed(self) -> str | None:
        """`voided` or `stale`, if it was approved and can never be used."""
        state = self.claim.state if self.claim else None
        return state if state in ("voided", "stale") else None

    @property
    def approved(self) -> bool:
        return self.verdict == "approved" and not self.lapsed

    @property
    def receipt(self) -> str | None:
        """Only the request that `claim` returns has it."""
        return self.raw.get("receipt")

    @property
    def grant_id(self) -> str | None:
        """The grant that its answer made, or the remembered approval or allowance that gave it."""
        return (self.raw.get("outcome") or {}).get("grantId")

    @property
    def granted(self) -> tuple[str, ...]:
        """The capabilities that a grant request was given."""
        outcome = self.raw.get("outcome") or {}
        return tuple(outcome.get("granted", {}).get("capabilities", ()))

    @property
    def title(self) -> str:
        """Its title, or else its first question."""
        questions = self.payload.get("questions") or [{}]
        return str(self.payload.get("title") or questions[0].get("question", ""))

    @property
    def call(self) -> Json | None:
        """Its `{name, arguments}`, as edited if they were, and with any secret redacted."""
        return self.payload.get("call")

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return tuple(map(Attachment.from_json, self.payload.get("attachments", ())))

    @property
    def comments(self) -> tuple[Comment, ...]:
        """The oldest first."""
        listed = enumerate(self.raw.get("comments") or ())
        return tuple(Comment.from_json(self.hitl_id, position, it) for position, it in listed)

    @property
    def open_questions(self) -> tuple[Comment, ...]:
        """What people have asked its asker, and had no answer to."""
        return tuple(it for it in self.comments if it.question and not it.answered)

    @property
    def summary(self) -> str:
        """Where it stands, in words: `pending`, or `denied by ada: not today`."""
        return f"{self._standing} ({self.edited})" if self.edited else self._standing

    @property
    def _standing(self) -> str:
        several = self.approvals
        if self.outcome is None:
            tier = f" at tier {self.tier}" if self.tier else ""
            return f"{self.status}{tier}, with {several}" if several else f"{self.status}{tier}"
        words = self._how_it_closed(self.outcome)
        if self.lapsed:
            words = f"{self.lapsed}, though it was {words}"
        return f"{words}: {self.outcome.quote}" if self.outcome.quote else words

    def _how_it_closed(self, outcome: Outcome) -> str:
        words: str = outcome.verdict if self.status == "answered" else self.status
        several = self.approvals
        if outcome.responder == "remembered":
            words += f" without asking, as {self.responded_by} allowed earlier"
        elif outcome.responder == "allowance":
            words += f" without asking, by an allowance that {self.responded_by} gave"
        elif outcome.responder == "best_judgment":
            by = f" by {self.responded_by}" if self.responded_by else ", with nobody asked"
            words = f"left to best judgment{by}"
        elif outcome.responder == "rule":
            words += f" by the rule {self.rule}"
        elif outcome.responder == "assistant":
            words += f" by {self.responded_by}'s assistant"
        elif several and several.by and self.verdict == "approved":
            words += f" by {', '.join(several.by)}"
        elif self.responded_by:
            words += f" by {self.responded_by}"
        elif self.status == "answered" and outcome.timed_out:
            words += " by default at the deadline"
        return words


class Decision(Request):
    """A request that was answered. It is true only if approved, and neither voided nor stale."""

    outcome: Outcome

    @property
    def action_id(self) -> str | None:
        return self.response.get("actionId")

    @property
    def note(self) -> str | None:
        return self.response.get("note")

    @property
    def data(self) -> Any:
        return self.response.get("data")

    @property
    def values(self) -> Json | None:
        """The `editable` values that were approved, edited or not. None if none were."""
        editable = self.payload.get("editable")
        if not (self.approved and editable):
            return None
        values: Json = self.response.get("data", editable["values"])
        return values

    @property
    def answers(self) -> tuple[Answer, ...]:
        """One for each question, in order. A typed reply to the whole card is one answer."""
        return answers_in(self.response)

    @property
    def selected(self) -> tuple[str, ...]:
        """The ids of the options chosen for the first question."""
        return self.answers[0].selected if self.answers else ()

    @property
    def text(self) -> str:
        """What was typed or chosen, one line for each question."""
        return "\n".join(map(str, self.answers))
