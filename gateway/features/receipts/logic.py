"""What the receipt of a claim states."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from gateway.core.logic.edits import current_call, values_in
from gateway.features.receipts.model import Approver, File, InAdvance, Statement, Work
from gateway.infra.forms.fields import same
from gateway.infra.text.redaction import REDACTED
from gateway.model.events import Step, StepType
from gateway.model.requests import Request, Resolution
from gateway.model.responses import Responder, Vote
from sayso.receipts import digests
from sayso.receipts.pins import CHECKSUMS

# A receipt must fit in one environment variable, which Linux limits to 128 KiB.
_MOST_BYTES_OF_FILES = 32 * 1024


def statement_of(
    request: Request,
    work: Work,
    timeline: Sequence[Step],
    attachments_as_sent: Mapping[str, str],
    *,
    issuer: str,
    audience: str | None,
) -> Statement:
    resolution, claim = request.resolution, request.claim
    assert resolution and claim and claim.at and claim.by
    allowance, data = _in_advance(resolution), _approved_values(request)
    return Statement(
        iss=issuer,
        jti=request.id,
        iat=int(claim.at.timestamp()),
        aud=audience,
        asked_by=request.rules.credential,
        approvers=() if allowance else _approvers(request, resolution, timeline),
        allowance=allowance,
        rule=request.rules.rule,
        not_by=request.rules.not_by,
        approved_at=resolution.at,
        claimed_at=claim.at,
        claimed_by=claim.by,
        operation_sha256=digests.of_text(work.operation) if work.operation else None,
        call_sha256=digests.of_call(work.call.name, work.call.arguments) if work.call else None,
        data_sha256=None if data is None else digests.of_json(data),
        edited=_edited(request),
        attachments=tuple(
            File(name=it.filename, sha256=attachments_as_sent.get(it.attachment_id, it.sha256))
            for it in request.payload.attachments or ()
        ),
        files=tuple(_pinned_files(request, work)),
    )


def hides_nothing(request: Request, work: Work) -> bool:
    """Otherwise, a digest of this work would confirm a guess at a secret."""
    shown = current_call(request)
    if work.call and shown and not same(work.call.to_json(), shown.to_json()):
        return False
    return not work.files and (not work.operation or work.operation == request.payload.operation)


def _in_advance(resolution: Resolution) -> InAdvance | None:
    outcome = resolution.outcome
    # An approval that asks to be remembered has a grant's id too, but a person gave it.
    if outcome.responder not in (Responder.ALLOWANCE, Responder.REMEMBERED):
        return None
    return InAdvance(
        grant_id=outcome.grant_id or "",
        given_by=resolution.by or "",
        remembered=outcome.responder is Responder.REMEMBERED,
    )


def _approvers(
    request: Request, resolution: Resolution, timeline: Sequence[Step]
) -> tuple[Approver, ...]:
    """One approval that settles a request alone is not kept as a vote."""
    approvers = {
        vote.by: Approver(
            name=vote.by,
            at=vote.at,
            surface=_surface_of(vote, timeline),
            stands_in_for=vote.stands_in_for,
        )
        for vote in request.votes_and_advice.votes
    }
    if resolution.by and resolution.by not in approvers:
        approvers[resolution.by] = Approver(
            name=resolution.by,
            at=resolution.at,
            surface=resolution.surface,
            stands_in_for=resolution.stands_in_for,
        )
    return tuple(approvers.values())


def _surface_of(vote: Vote, timeline: Sequence[Step]) -> str | None:
    answers = (it for it in timeline if it.type in (StepType.VOTED, StepType.ANSWERED))
    return next((it.surface for it in answers if it.by == vote.by and it.at >= vote.at), None)


def _approved_values(request: Request) -> dict[str, Any] | None:
    response = request.response
    if editable := request.payload.editable:
        return values_in(editable, response)
    return (response.data or None) if response else None


def _edited(request: Request) -> Literal["call", "data"] | None:
    editable, values = request.payload.editable, _approved_values(request)
    if values is None or (editable and same(values, editable.values)):
        return None
    return "call" if editable and request.payload.call else "data"


def _pinned_files(request: Request, work: Work) -> Iterator[File]:
    """As many as fit. A name with a secret in it is left out, as it is from the card."""
    call = current_call(request)
    shown = call.arguments.get(CHECKSUMS) if call else None
    room = _MOST_BYTES_OF_FILES
    for name, pin in work.files.items():
        is_shown = isinstance(shown, dict) and name in shown
        file = File(name=name if is_shown else REDACTED, sha256=pin.sha256)
        room -= len(file.model_dump_json().encode())
        if room < 0:
            return
        yield file
