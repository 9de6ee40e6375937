"""The route on which an outside responder answers. Its token stands in for a key."""

import time
from collections import deque
from typing import Any

from fastapi import Request, Response

from gateway.core.context import AppContext
from gateway.core.http.bodies import read_json, validated
from gateway.core.http.replies import reply
from gateway.core.http.routing import Api, path_id
from gateway.frontends.responders.service import (
    OutsideCall,
    TokenRefusedError,
    answer_with_token,
    check_token,
    escalate_with_token,
)
from gateway.model import responses
from gateway.model.errors import InvalidResponseError, RateLimitedError, SaysoError
from gateway.model.json_model import JsonModel, Name
from gateway.model.requests import Status
from gateway.model.responses import Handover

_MOST_REFUSALS = 30
_WINDOW_SECONDS = 60


class OutsideAnswer(JsonModel):
    token: str
    response: responses.Response | None = None
    escalate: Handover | None = None
    person: Name | None = None


class OutsideReceipt(JsonModel):
    hitl_id: str
    request_status: Status


class _Refusals:
    """Only refusals are limited, so a flood of them cannot lock a good token out."""

    def __init__(self) -> None:
        self._latest: deque[float] = deque(maxlen=_MOST_REFUSALS)

    def count_one(self) -> None:
        now = time.monotonic()
        if len(self._latest) == _MOST_REFUSALS and now - self._latest[0] < _WINDOW_SECONDS:
            raise RateLimitedError("Too many tokens were refused. Wait a minute.") from None
        self._latest.append(now)


def add_outside_route(api: Api, ctx: AppContext) -> None:
    refusals = _Refusals()

    @api.open_route(
        "POST /v1/requests/{id}/outside",
        body=OutsideAnswer,
        returns=OutsideReceipt,
        also={202: "It was kept as a vote"},
    )
    async def answer_from_outside(request: Request) -> Response:
        """Answer or escalate with the token that a `webhook:` tier was sent."""
        try:
            return await _answer_or_escalate(ctx, request)
        except TokenRefusedError:
            refusals.count_one()
            raise


async def _answer_or_escalate(ctx: AppContext, request: Request) -> Response:
    try:
        request_id, sent = path_id(request), await read_json(request)
    except SaysoError:
        raise TokenRefusedError from None
    token = sent.get("token")
    await check_token(ctx, OutsideCall(request_id, token if isinstance(token, str) else ""))
    body = _read_answer(sent)
    call = OutsideCall(request_id, body.token, body.person)
    if body.response and not body.escalate:
        after = await answer_with_token(ctx, call, body.response)
    elif body.escalate and not body.response:
        after = await escalate_with_token(ctx, call, body.escalate)
    else:
        raise InvalidResponseError("Give exactly one of response and escalate.")
    is_only_a_vote = body.response is not None and not after.decided_by_someone
    receipt = OutsideReceipt(hitl_id=after.id, request_status=after.status)
    return reply(receipt, 202 if is_only_a_vote else 200)


def _read_answer(sent: dict[str, Any]) -> OutsideAnswer:
    """`escalate` may be `{reason, advice?}`, only the reason, or `true`."""
    escalate = sent.get("escalate")
    if escalate is True or isinstance(escalate, str):
        sent = {**sent, "escalate": {} if escalate is True else {"reason": escalate}}
    return validated(OutsideAnswer, sent, InvalidResponseError)
