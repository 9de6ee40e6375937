"""Asking one of the gateway's own clarifying questions."""

from collections.abc import Sequence
from typing import Unpack

from sayso.calls.opening import Opening
from sayso.fields import Answerer, ClarificationFields, Source, Watcher
from sayso.plans import Plan
from sayso.results import Decision


def clarify(
    intent: str,
    available: Sequence[Source] | None = None,
    *,
    on_update: Watcher | None = None,
    on_question: Answerer | None = None,
    **fields: Unpack[ClarificationFields],
) -> Plan[Decision]:
    """Ask the question that the gateway has for this intent, and wait. Read `.data`.

    Raises `ApprovalCancelledError` on cancel or expiry, which never use the fallback.
    """
    return Opening({"intent": intent, "available": available, **fields}).send_and_wait(
        on_update, on_question
    )
