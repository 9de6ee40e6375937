"""Why a follow-up comes too late, or too soon."""

from gateway.model.errors import NotPendingError
from gateway.model.requests import Request, Status
from gateway.responses.protocol import NotLatestError, SessionBusyError, response_id_of
from gateway.responses.reading import Found
from gateway.services.ledger import Ledger


def check_is_latest(ledger: Ledger, previous: Found) -> None:
    """A message must not void a question, or cross a reply, that its sender has not seen."""
    latest = ledger.tx.turns.at(previous.session.id, previous.session.turns)
    assert latest is not None
    latest_id = response_id_of(latest.id)
    detail = {"next_response_id": previous.next_id, "latest_response_id": latest_id}
    if not latest.ended:
        message = f"This session is still at work on {latest_id}. Wait for that, and follow it up."
        raise SessionBusyError(message, param="previous_response_id", detail=detail)
    if previous.following:
        message = f"This session has moved on to {latest_id}. Read that, and follow it up."
        raise NotLatestError(message, param="previous_response_id", detail=detail)


def check_is_open(previous: Found, request: Request) -> None:
    """Expiry is left to the core, whose error is the protocol's."""
    if request.status is Status.ANSWERED:
        message = f"This question has been answered. The session went on in {previous.next_id}."
        raise not_pending(previous, message, "answered")
    if previous.following and request.id in previous.following.voided:
        message = f"A later message voided this question. It started {previous.next_id}."
        raise not_pending(previous, message, "voided")
    if request.status is Status.CANCELLED:
        message = "This question was cancelled. Send a message to go on."
        raise not_pending(previous, message, "cancelled")


def not_pending(previous: Found, message: str, state: str | None) -> NotPendingError:
    detail = {"state": state, "next_response_id": previous.next_id}
    return NotPendingError(message, param="input", detail=detail)
