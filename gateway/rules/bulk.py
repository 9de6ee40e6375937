"""What a bulk verdict means for one request."""

from gateway.kinds.approval import approving_action, denying_action
from gateway.model.bulk import BulkOrder
from gateway.model.errors import InvalidResponseError
from gateway.model.requests import Request
from gateway.model.responses import Response
from gateway.rules.verdicts import is_bulkable


class NotBulkableError(InvalidResponseError):
    code = "not_bulkable"


class NoPickError(InvalidResponseError):
    code = "no_pick"


def bulk_response(request: Request, order: BulkOrder) -> Response:
    """The answer that pressing the request's own button for this verdict would give."""
    if not is_bulkable(request):
        raise NotBulkableError("This request has to be read and answered by itself.")
    pick = approving_action if order.verdict == "approve" else denying_action
    action = pick(request.payload.actions or ())
    if action is None:
        raise NoPickError(f"This request has no one button that means {order.verdict}.")
    return Response(action_id=action.id, note=order.note or None)
