"""Building what callers see of a request: its row in the API, and the body of each event."""

from collections.abc import Mapping, Sequence
from typing import Any

from gateway.core.kinds import KINDS, allowed_verbs
from gateway.core.kinds.input import schema_of
from gateway.core.logic.bulk import is_bulkable
from gateway.core.logic.edits import Edit, as_edited, edit_at, edit_of
from gateway.core.logic.tiers import approvals_needed
from gateway.core.logic.votes import approvers
from gateway.infra.forms.showing import value_lines
from gateway.model import clock
from gateway.model.actors import Actor, PersonActor
from gateway.model.chats import CardDelivery, CopyState, Posted
from gateway.model.events import Event, EventName, Step
from gateway.model.jobs import Job
from gateway.model.payload import Payload
from gateway.model.requests import Request
from gateway.model.settings import Person
from gateway.model.views import (
    Approvals,
    CopyRow,
    Delivery,
    Edited,
    Expiry,
    Failure,
    FullRow,
    Row,
    StepRow,
)


def reader_of(actor: Actor) -> Person | None:
    return actor.person if isinstance(actor, PersonActor) else None


def row_of(request: Request, reader: Person | None = None) -> Row:
    """`reader` is None when a machine reads it."""
    return Row(**_row_fields(request, reader))


def full_row_of(
    request: Request,
    steps: Sequence[Step],
    deliveries: Sequence[CardDelivery],
    posted: Sequence[Posted],
    failing: Sequence[Job],
    reader: Person | None,
) -> FullRow:
    message_ids = {shown.card_id: shown.message.id for shown in posted}
    errors = [each.last_error for each in deliveries if each.last_error]
    delivery = Delivery(
        state=request.delivery,
        attempts=sum(each.sends for each in deliveries),
        last_error=errors[-1] if errors else None,
        reason=_why_it_waits(request, deliveries),
        copies=tuple(_delivery_row(each, message_ids) for each in deliveries),
    )
    timeline = tuple(
        StepRow(
            type=step.type, at=step.at, by=step.by, surface=step.surface, detail=dict(step.detail)
        )
        for step in steps
    )
    failures = tuple(map(_failure_of, failing))
    fields = _row_fields(request, reader)
    return FullRow(**fields, delivery=delivery, failures=failures, timeline=timeline)


def event_of(name: EventName, request: Request, step: Step | None = None) -> Event:
    """An event reads the same when it is replayed, unless it told of an approval that lapsed."""
    edited = as_edited(request, _edit_told_by(name, request, step))
    payload = _without_empty(_to_act_on(request.payload, edited).to_json())
    body: dict[str, Any] = {
        "hitlId": request.id,
        "kind": request.kind,
        "title": request.payload.headline,
        "risk": request.rules.risk.value,
        "producer": request.context.producer,
        "agentId": request.context.agent_id,
        "rule": request.rules.rule,
        "route": request.rules.route,
        "call": payload.get("call"),
        "payload": payload,
        "edited": edited.to_json() if edited else None,
        "context": request.context.to_json(),
        "tags": list(request.payload.tags),
        "askedBy": request.context.asked_by,
        "note": step.detail.get("note") if step else None,
    }
    resolution = request.resolution
    if name in (EventName.RESPONDED, EventName.RESULT) and resolution:
        body["decision"] = (request.lapsed or resolution.outcome.verdict).value
        body["response"] = resolution.response.to_json() if resolution.response else None
        body["respondedBy"] = resolution.by
        body["responder"] = responder.value if (responder := resolution.outcome.responder) else None
        body["grantId"] = resolution.outcome.grant_id
        body["note"] = resolution.response.note if resolution.response else resolution.outcome.quote
    if name is EventName.REASSIGNED and step:
        body |= {"reassignedBy": step.by, "to": step.detail["to"]}
    if name is EventName.COMMENTED:
        body |= _comment_told_by(request, step)
    if name is EventName.RESULT and (result := request.follow_up.result):
        body |= {"ok": result.ok, "summary": result.summary, "unknown": result.unknown}
    return Event(name, _without_empty(body))


def input_used(request: Request) -> str | None:
    """The values with which a clarification closed, a line to each."""
    response = request.response
    if request.payload.intent is None or response is None or response.data is None:
        return None
    return "\n".join(value_lines(schema_of(request.payload).form, response.data))


def sees_input_used(request: Request, person: Person) -> bool:
    return person.owner or request.context.addressee in person.aliases


def _row_fields(request: Request, reader: Person | None) -> dict[str, Any]:
    request = request.as_of(clock.now())
    resolution, edited = request.resolution, as_edited(request, edit_of(request))
    needed = approvals_needed(request)
    expiry = None
    if request.expires_at:
        expiry = Expiry(at=request.expires_at, consequence=request.rules.consequence)
    return {
        "hitl_id": request.id,
        "kind": request.kind,
        "request_kind": KINDS[request.kind].in_words,
        "request_status": request.status,
        "risk": request.rules.risk,
        "human_only": request.rules.human_only,
        "payload": _with_edited_call(request.payload, edited),
        "context": request.context,
        "created_at": request.created_at,
        "deliver_at": request.deliver_at,
        "decided_at": resolution.at if resolution else None,
        "response": request.response,
        "responded_by": resolution.by if resolution else None,
        "outcome": resolution.outcome if resolution else None,
        "approved": request.approved,
        "edited": edited,
        "expiry": expiry,
        "allows": allowed_verbs(request),
        "bulkable": is_bulkable(request),
        "stuck": request.stuck,
        "rule": request.rules.rule,
        "route": request.rules.route,
        "tier": request.tier,
        "votes": request.votes_and_advice.votes,
        "advice": request.votes_and_advice.advice,
        "comments": tuple(comment.row for comment in request.comments),
        "approvals": Approvals(needed=needed, by=tuple(approvers(request))) if needed > 1 else None,
        "not_by": request.rules.not_by,
        "claim": request.claim,
        "result": request.follow_up.result,
        "supersedes": request.payload.revision.supersedes if request.payload.revision else None,
        "superseded_by": request.follow_up.superseded_by,
        "input_used": input_used(request) if reader and sees_input_used(request, reader) else None,
        "grant_terms": request.payload.grant_terms,
    }


def _why_it_waits(request: Request, deliveries: Sequence[CardDelivery]) -> str | None:
    queued = [each for each in deliveries if each.state is CopyState.QUEUED]
    if not (request.pending and queued):
        return None
    if any(each.summary_id for each in queued):
        return (
            "Its asker had too many cards waiting for a chat, so it is folded into a summary card "
            "there. It can be brought up from that card, or decided in the inbox."
        )
    if any(each.last_error for each in queued):
        return "A post has failed, and will be tried again."
    return "It waits for its turn in a chat."


def _delivery_row(delivery: CardDelivery, message_ids: Mapping[str, str]) -> CopyRow:
    return CopyRow(
        chat=str(delivery.chat),
        state=delivery.state,
        message_id=message_ids.get(delivery.id),
        attempts=delivery.sends,
        last_error=delivery.last_error,
        withdrawn=delivery.withdrawn,
        folded=delivery.summary_id is not None,
    )


def _failure_of(job: Job) -> Failure:
    return Failure(
        kind=job.kind,
        name=job.target,
        delivery_id=job.id,
        attempts=job.attempts,
        given_up=job.failed,
    )


def _edit_told_by(name: EventName, request: Request, step: Step | None) -> Edit | None:
    if name is EventName.REQUESTED:
        return None
    if step is None or name in (EventName.RESPONDED, EventName.RESULT):
        return edit_of(request)
    return edit_at(request, step.at)


def _comment_told_by(request: Request, step: Step | None) -> dict[str, Any]:
    """With no step, as when an operator tries a hook, it is the latest comment."""
    unmarked = {"fromAsker": False, "question": False}
    if step:
        return {"commentedBy": step.by, **unmarked, **step.detail}
    if not request.comments:
        return {}
    latest = request.comments[-1]
    return {"commentedBy": latest.by, **unmarked, **latest.step_detail}


def _with_edited_call(payload: Payload, edited: Edited | None) -> Payload:
    if payload.call is None or edited is None:
        return payload
    call = payload.call.model_copy(update={"arguments": edited.values})
    return payload.model_copy(update={"call": call})


def _to_act_on(payload: Payload, edited: Edited | None) -> Payload:
    """A hook acts on what it is given, so it is given nothing that an edit has outdated."""
    if payload.editable is None or edited is None:
        return payload
    editable = payload.editable.model_copy(update={"values": edited.values})
    current = {"operation": None, "editable": editable}
    return _with_edited_call(payload, edited).model_copy(update=current)


def _without_empty(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}
