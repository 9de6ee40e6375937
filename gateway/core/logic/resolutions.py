"""The resolution that is stored for each way in which a request can close."""

from datetime import datetime

from gateway.core.kinds import read_response
from gateway.core.kinds.approval import denying_action
from gateway.model.actors import Actor, AgentActor, PersonActor
from gateway.model.brain import BEST_JUDGMENT, TAKING_THE_FALLBACK
from gateway.model.requests import Request, Resolution, Status
from gateway.model.responses import Outcome, Responder, Response, Verdict


def by_answer(request: Request, actor: Actor, response: Response, now: datetime) -> Resolution:
    outcome = read_response(request.kind, request.payload, response)
    resolution = _by_actor(Status.ANSWERED, outcome, actor, now, response)
    if request.payload.intent and response.action_id in TAKING_THE_FALLBACK:
        return _with_the_fallback(request, resolution, response)
    return resolution


def by_fallback(request: Request, now: datetime) -> Resolution:
    """Nobody was asked, so no one is named as having decided."""
    response = Response(action_id=BEST_JUDGMENT)
    outcome = read_response(request.kind, request.payload, response)
    resolution = Resolution(status=Status.ANSWERED, at=now, outcome=outcome)
    return _with_the_fallback(request, resolution, response)


def by_rule(request: Request, now: datetime) -> Resolution:
    """A rule's denial. Its response is the one that a person's denial would have."""
    reason, verdict = request.rules.denial, Verdict.DENIED
    action = denying_action(request.payload.actions or ())
    return Resolution(
        status=Status.ANSWERED,
        at=now,
        outcome=Outcome(
            verdict=verdict, label=verdict.in_words, quote=reason, responder=Responder.RULE
        ),
        response=Response(action_id=action.id if action else None, note=reason),
        by=f"rule:{request.rules.rule}",
        by_name=f"the rule {request.rules.rule}",
    )


def by_cancelling(actor: Actor | None, reason: str | None, now: datetime) -> Resolution:
    outcome = Outcome(verdict=Verdict.CLOSED, label=Verdict.CLOSED.in_words, quote=reason or None)
    if actor is None:
        return Resolution(status=Status.CANCELLED, at=now, outcome=outcome)
    return _by_actor(Status.CANCELLED, outcome, actor, now)


def by_completing(actor: Actor, ok: bool, now: datetime) -> Resolution:
    verdict = Verdict.SIGNED_IN if ok else Verdict.SIGN_IN_FAILED
    return _by_actor(Status.ANSWERED, Outcome(verdict=verdict, label=verdict.in_words), actor, now)


def by_timeout(request: Request, now: datetime) -> Resolution:
    """The default response if there is one, or else expiry. No one is named as having decided."""
    if response := request.rules.default_response:
        outcome = read_response(request.kind, request.payload, response)
        outcome = outcome.model_copy(update={"timed_out": True})
        return Resolution(status=Status.ANSWERED, at=now, outcome=outcome, response=response)
    outcome = Outcome(
        verdict=Verdict.EXPIRED,
        label=Verdict.EXPIRED.in_words,
        quote="No one answered in time.",
        timed_out=True,
    )
    return Resolution(status=Status.EXPIRED, at=now, outcome=outcome)


def _with_the_fallback(request: Request, resolution: Resolution, response: Response) -> Resolution:
    """The values are the gateway's, so the record must not pass them off as anyone's answer."""
    outcome = resolution.outcome.model_copy(update={"responder": Responder.BEST_JUDGMENT})
    response = response.model_copy(update={"data": request.payload.fallback})
    return resolution.model_copy(update={"outcome": outcome, "response": response})


def _by_actor(
    status: Status, outcome: Outcome, actor: Actor, now: datetime, response: Response | None = None
) -> Resolution:
    grant_id = actor.grant_id if isinstance(actor, PersonActor) else None
    return Resolution(
        status=status,
        at=now,
        outcome=outcome.model_copy(update={"responder": actor.responder, "grant_id": grant_id}),
        response=response,
        by=actor.name,
        by_name=shown_name(actor),
        surface=actor.surface,
    )


def shown_name(actor: Actor) -> str | None:
    if actor.responder is Responder.ASSISTANT:
        return f"{actor.name}'s assistant"
    return actor.agent.name if isinstance(actor, AgentActor) else None
