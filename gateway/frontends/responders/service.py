"""Asking an outside responder, whose token lets it answer one request, in one tier, once."""

import hmac
from base64 import urlsafe_b64encode
from collections.abc import Callable
from dataclasses import dataclass

from gateway.core import lifecycle
from gateway.core.context import AppContext, as_stored
from gateway.core.decisions import apply_escalate
from gateway.core.logic.tiers import current_responders
from gateway.core.logic.views import row_of
from gateway.core.logic.votes import has_brought_its_approval, has_responded
from gateway.core.transaction import Transaction
from gateway.flows.answer_request import apply_answer
from gateway.infra.webhooks import Webhooks
from gateway.model.actors import Actor, PersonActor, WebhookActor
from gateway.model.errors import ForbiddenError, NotFoundError, NotPendingError, SaysoError
from gateway.model.jobs import Job
from gateway.model.requests import Request
from gateway.model.responses import Handover, Response
from gateway.model.tokens import TOKEN_PREFIX


class TokenRefusedError(SaysoError):
    """Its words never vary, so it tells nothing of the request. Its transaction is rolled back."""

    code, status = "forbidden", 403

    def __init__(self) -> None:
        super().__init__("This token cannot answer this request.", detail={"rule": "tier"})


@dataclass(frozen=True, slots=True)
class OutsideCall:
    request_id: str
    token: str
    person: str | None = None


async def ask_responder(ctx: AppContext, webhooks: Webhooks, job: Job) -> None:
    """The job that puts a request to a tier's webhook, unless its token would not work."""
    webhook, stage = job.target, (job.body or {})["stage"]
    request = await ctx.read(lambda tables: tables.requests.get(job.request_id))
    if request is None or request.stage != stage or not _awaits(request, webhook):
        return
    if has_brought_its_approval(request, f"webhook:{webhook}"):
        return
    question = {
        "hitlId": request.id,
        "request": row_of(request).to_json(),
        "answerUrl": f"{ctx.config.server.url}/v1/requests/{request.id}/outside",
        "token": _token(ctx, request, webhook),
    }
    await webhooks.call(webhook, job.id, question)


async def check_token(ctx: AppContext, call: OutsideCall) -> None:
    """Refuse a bad token before anything is said about the rest of the call."""
    request = await ctx.read(lambda tables: tables.requests.get(call.request_id), by_key=True)
    _token_holder(ctx, request, call)


async def answer_with_token(ctx: AppContext, call: OutsideCall, response: Response) -> Request:
    def answer(txn: Transaction, request: Request, actor: Actor) -> Request:
        return apply_answer(txn, request, actor, as_stored(ctx, actor, response))

    return await _spend_token(ctx, call, answer)


async def escalate_with_token(ctx: AppContext, call: OutsideCall, handover: Handover) -> Request:
    def escalate(txn: Transaction, request: Request, actor: Actor) -> Request:
        return apply_escalate(txn, request, actor, as_stored(ctx, actor, handover))

    return await _spend_token(ctx, call, escalate)


async def _spend_token(
    ctx: AppContext, call: OutsideCall, act: Callable[[Transaction, Request, Actor], Request]
) -> Request:
    def spend(txn: Transaction) -> Request:
        try:
            request = lifecycle.lock_request(txn, call.request_id)
            after = act(txn, request, _actor(ctx, request, call))
        except (ForbiddenError, NotFoundError, NotPendingError):
            raise TokenRefusedError from None
        if after == request:
            raise TokenRefusedError  # it added nothing, and so would not be spent
        return after

    return await ctx.write(spend)


def _actor(ctx: AppContext, request: Request, call: OutsideCall) -> Actor:
    """The webhook itself, or the person whom it names if its tier lets it vouch for people."""
    webhook = WebhookActor(_token_holder(ctx, request, call))
    if call.person is None:
        return webhook
    stage = current_responders(request).stage
    if not (stage.vouches or webhook.name in stage.recalled):
        raise TokenRefusedError
    try:
        person = ctx.config.resolve_person(call.person)
    except ValueError:
        raise TokenRefusedError from None
    return PersonActor(person, webhook.surface, vouched_by=webhook.name)


def _token_holder(ctx: AppContext, request: Request | None, call: OutsideCall) -> str:
    """The name of the webhook that the token was sent to."""
    if request is not None:
        for webhook in current_responders(request).stage.named("webhook"):
            expected = _token(ctx, request, webhook)
            matches = hmac.compare_digest(expected.encode(), call.token.encode())
            if matches and _awaits(request, webhook) and webhook in ctx.config.webhooks:
                return webhook
    raise TokenRefusedError


def _token(ctx: AppContext, request: Request, webhook: str) -> str:
    """A token is derived, so that every retry carries the same one and none is stored."""
    subject = f"{request.id}:{request.stage}:{webhook}"
    digest = bytes.fromhex(ctx.cipher.digest("outside", subject))
    return f"{TOKEN_PREFIX}tier_{urlsafe_b64encode(digest).decode().rstrip('=')}"


def _awaits(request: Request, webhook: str) -> bool:
    return request.pending and not has_responded(request, f"webhook:{webhook}")
