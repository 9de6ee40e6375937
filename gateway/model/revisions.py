"""How a request differs from the one that it supersedes."""

from typing import Literal

from gateway.model.wire import Maybe, Wire


class Change(Wire):
    field: Literal[
        "title",
        "message",
        "operation",
        "questions",
        "actions",
        "widgets",
        "link",
        "form",
        "values",
        "reason",
        "terms",
        "risk",
        "deciders",
    ]
    # Each line starts with `- `, `+ ` or two spaces, or is `…` for unchanged lines left out.
    # Empty if only a redacted part of the operation changed.
    diff: str


class Revision(Wire):
    supersedes: str
    changes: tuple[Change, ...]
    already_claimed: bool = False  # the older one was used, so approving this does the work again
    grant_id: Maybe[str] = None  # what the older one granted, which a revision does not take back
