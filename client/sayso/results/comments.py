"""What is said about a request while it waits."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from sayso.results.parts import Json


@dataclass(frozen=True)
class Comment:
    """It decides nothing. As a string, it is its text."""

    hitl_id: str
    position: int
    """Its place among the request's comments, counted from 0."""
    by: str
    at: datetime
    text: str
    from_asker: bool
    question: bool
    """It is put to the asker, which said that it answers questions."""
    answered: bool

    @classmethod
    def from_json(cls, hitl_id: str, position: int, body: Json) -> Self:
        return cls(
            hitl_id=hitl_id,
            position=position,
            by=body["by"],
            at=datetime.fromisoformat(body["at"]),
            text=body["text"],
            from_asker=bool(body.get("fromAsker")),
            question=bool(body.get("question")),
            answered=bool(body.get("answered")),
        )

    def __str__(self) -> str:
        return self.text
