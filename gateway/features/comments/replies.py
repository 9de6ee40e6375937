"""Whether what is typed under a card answers it, or is a comment."""

from gateway.core.logic.tiers import approvals_needed
from gateway.model.requests import Request


def takes_text_as_answer(request: Request) -> bool:
    """Where several must approve, they talk first, and one remark must not close the request."""
    return request.payload.allow_reply and approvals_needed(request) == 1
