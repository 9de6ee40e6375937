"""How a request differs from its earlier versions."""

from typing import Literal

from gateway.model.json_model import JsonModel, Maybe

Section = Literal[
    "title",
    "message",
    "call",
    "operation",
    "attachments",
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
    "consequence",
    "deadline",
    "settings",
    "details",
    "metadata",
]


class Change(JsonModel):
    field: Section
    # Each line starts with `- `, `+ ` or two spaces, or is `…` for unchanged lines left out.
    # Empty if only a redacted part of the operation, the call or an attachment changed.
    diff: str


class FirstVersion(JsonModel):
    hitl_id: str
    changes: tuple[Change, ...]


class Revision(JsonModel):
    supersedes: str
    changes: tuple[Change, ...]
    first: Maybe[FirstVersion] = None  # unless that is the one which it supersedes
    withheld: Maybe[bool] = None  # its readers may not read the older one, so it lists no changes
    already_claimed: bool = False  # the older one was used, so approving this does the work again
    grant_id: Maybe[str] = None  # what the older one granted, which a revision does not take back
