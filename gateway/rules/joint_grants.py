"""A grant that several owners approve gives only what every one of them did."""

from gateway.model.errors import NothingInCommonError
from gateway.model.requests import Request
from gateway.model.responses import Response
from gateway.model.terms import Granted
from gateway.rules.verdicts import read_response


def granted_by_all(request: Request) -> Granted | None:
    """None until an owner has approved it, and for any other kind of request."""
    responses = (vote.response for vote in request.deliberation.votes)
    outcomes = (read_response(request.kind, request.payload, each) for each in responses)
    grants = [outcome.granted for outcome in outcomes if outcome.granted]
    if not grants:
        return None
    common = set.intersection(*(set(granted.capabilities) for granted in grants))
    return Granted(
        capabilities=tuple(name for name in grants[0].capabilities if name in common),
        life_hours=min(granted.life_hours for granted in grants),
    )


def narrowed(request: Request, response: Response) -> Response:
    """The latest approval, which is among the request's votes, cut down to what all share."""
    granted = granted_by_all(request)
    if granted is None:
        return response
    if not granted.capabilities:
        raise NothingInCommonError(
            "None of these capabilities is among those approved so far. Include one, or deny it.",
            param="capabilities",
        )
    terms = {"capabilities": granted.capabilities, "life_hours": granted.life_hours}
    return response.model_copy(update=terms)
