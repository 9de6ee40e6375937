"""Answering, cancelling and escalating: the only ways to a decision, from any surface."""

from dataclasses import replace

from gateway.cards.closing import outcome_line
from gateway.model.actors import Actor, AgentActor, PersonActor
from gateway.model.errors import ExpiredError, ForbiddenError, InvalidResponseError, NotPendingError
from gateway.model.events import StepType
from gateway.model.requests import Audience, Escalation, Request, Status, Verb
from gateway.model.responses import Response
from gateway.rules import closures
from gateway.rules.access import is_asker, judge
from gateway.rules.verdicts import verb_of
from gateway.services import lifecycle, posting
from gateway.services.core import Core
from gateway.services.ledger import Ledger


def admit(ledger: Ledger, request: Request, actor: Actor, verb: Verb) -> None:
    """Raise unless the actor may do this now. A refusal goes on the timeline."""
    if rule := judge(request, actor, verb):
        ledger.note(request, StepType.REFUSED, actor, rule=rule.value, verb=verb.value)
        raise ForbiddenError(ledger.say(f"refusals.{rule}"), rule.value)
    check_pending(ledger, request)


def check_pending(ledger: Ledger, request: Request) -> None:
    if closure := request.closure:
        error = ExpiredError if closure.status is Status.EXPIRED else NotPendingError
        raise error(
            ledger.say("chat.too_late", outcome=outcome_line(closure, ledger.say)),
            detail={"state": closure.status.value, "verdict": closure.outcome.verdict.value},
        )


def answer(ledger: Ledger, request: Request, actor: Actor, response: Response) -> Request:
    admit(ledger, request, actor, verb_of(request, response))
    return lifecycle.close(
        ledger, request, closures.by_answer(request, actor, response, ledger.now)
    )


def cancel(ledger: Ledger, request: Request, actor: Actor, reason: str | None) -> Request:
    admit(ledger, request, actor, Verb.CANCEL)
    if not request.payload.cancellable and not is_asker(request, actor):
        raise InvalidResponseError("Only its asker can withdraw this request. Answer it instead.")
    return lifecycle.close(ledger, request, closures.by_cancelling(actor, reason, ledger.now))


def escalate(ledger: Ledger, request: Request, actor: Actor, note: str | None) -> Request:
    """If the card has just gone out by itself, the note is added to it."""
    admit(ledger, request, actor, Verb.ESCALATE)
    name = actor.agent.name if isinstance(actor, AgentActor) else actor.name
    request = replace(request, escalation=Escalation.from_stored({"by": name, "note": note}))
    ledger.note(request, StepType.ESCALATED, actor, note=note)
    if request.audience is Audience.PARENT:
        return lifecycle.advance(ledger, request)
    ledger.tx.requests.save(request)
    posting.redraw_all(ledger, request)
    return request


def as_stored(core: Core, actor: Actor, text: str | None) -> str | None:
    """A person's own words are kept as typed. A machine's are redacted."""
    return text if text is None or isinstance(actor, PersonActor) else core.redactor.text(text)


def response_as_stored(core: Core, actor: Actor, response: Response) -> Response:
    if isinstance(actor, PersonActor):
        return response
    return Response.from_stored(core.redactor.json(response.to_json()))


class Deciding:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def answer(self, actor: Actor, request_id: str, response: Response) -> Request:
        stored = response_as_stored(self._core, actor, response)
        return await self._core.transact(
            lambda ledger: answer(ledger, lifecycle.take(ledger, request_id), actor, stored)
        )

    async def cancel(self, actor: Actor, request_id: str, reason: str | None = None) -> Request:
        stored = as_stored(self._core, actor, reason)
        return await self._core.transact(
            lambda ledger: cancel(ledger, lifecycle.take(ledger, request_id), actor, stored)
        )
