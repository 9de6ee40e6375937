"""Making the chain's links, and judging whether a request's rows agree with them."""

from collections.abc import Iterable

from gateway.core.logic.ask_redaction import KeyedDigest
from gateway.core.logic.seals import Unlisted, differing_parts, digest_of, is_sealed
from gateway.features.audit.model import Finding, Link, LinkKind, Record, SealedStep, Tampering
from gateway.model.events import CLOSING_STEPS, StepType

_IN_WORDS = {
    "text": "text or rules",
    "answer": "answer or approvers",
    "comments": "comments",
    "claim": "claim or result",
}
_FIXED_ONCE_CLOSED = frozenset({"text", "answer"})
_OF_A_STEP = (LinkKind.STEP, LinkKind.HISTORY)


def link_after(last: Link, kind: str, request_id: str = "", step: SealedStep | None = None) -> Link:
    step_id, digest = (step.id, digest_of_step(step)) if step else (last.step_id, "")
    link = Link(last.position + 1, str(kind), request_id, step_id, digest, "")
    return link._replace(hash=hash_of(link, last))


def hash_of(link: Link, previous: Link) -> str:
    return digest_of([previous.hash, *link[:-1]])


def kind_of(step: SealedStep, digest: KeyedDigest) -> LinkKind:
    if not is_sealed(step.content, step.seal, digest):
        return LinkKind.FORGED
    return LinkKind.HISTORY if step.content.type == Unlisted.ADOPTED else LinkKind.STEP


def digest_of_step(step: SealedStep) -> str:
    """With its seal, so that once the step is deleted, no guess at it can be confirmed."""
    return digest_of([*step.content, step.seal])


def digest_of_steps(steps: Iterable[SealedStep]) -> str:
    return digest_of([digest_of_step(step) for step in steps])


def adoption_of(record: Record) -> int | None:
    """The place of the step that vouches for all before it, if there is one."""
    places = range(len(record.steps) - 1, -1, -1)
    return next((it for it in places if record.steps[it].content.type == Unlisted.ADOPTED), None)


def judge(record: Record, digest: KeyedDigest, chained_up_to: int = 0) -> Finding | None:
    """`chained_up_to` is the last step that must have its link by now."""
    if why := _why_inserted(record, digest):
        return _finding(record, Tampering.INSERTED, why)
    why = (
        _fault_in_links(record)
        or _fault_in_seals(record, digest, chained_up_to)
        or _fault_in_states(record)
    )
    return _finding(record, Tampering.ALTERED, why) if why else None


def _finding(record: Record, what: Tampering, why: str) -> Finding:
    return Finding(
        what=what,
        hitl_id=str(record.request_id),
        position=record.links[0].position if record.links else None,
        message=f"{record.request_id} was {what}: {why}.",
    )


def _why_inserted(record: Record, digest: KeyedDigest) -> str | None:
    if any(link.kind == LinkKind.DELETED for link in record.links):
        return "retention had deleted it"
    # The gateway may since have refused to act on it.
    refusals = {step.id for step in record.steps if step.content.type == StepType.REFUSED}
    if any(link.kind in _OF_A_STEP and link.step_id not in refusals for link in record.links):
        return None
    others = (step for step in record.steps if step.id not in refusals)
    if any(is_sealed(step.content, step.seal, digest) for step in others):
        return None
    return "the gateway never stored it"


def _fault_in_links(record: Record) -> str | None:
    steps = {step.id: step for step in record.steps}
    for link in record.links:
        step = steps.get(link.step_id)
        if link.kind == LinkKind.FORGED:
            return "its timeline was given a step that the gateway did not write"
        if step is None:
            return "a step has been removed from its timeline"
        if digest_of_step(step) != link.digest:
            return f"the step `{step.content.type}` of its timeline has been changed"
    return None


def _fault_in_seals(record: Record, digest: KeyedDigest, chained_up_to: int) -> str | None:
    adoption = adoption_of(record)
    linked, seen = {link.step_id for link in record.links}, set()
    for step in record.steps[adoption or 0 :]:
        if step.seal in seen or not is_sealed(step.content, step.seal, digest):
            return f"its timeline has a step `{step.content.type}` that the gateway did not write"
        if step.id <= chained_up_to and step.id not in linked:
            return f"its timeline has a step `{step.content.type}` that is not in the chain"
        seen.add(step.seal)
    if adoption is None:
        return None
    as_adopted = record.steps[adoption].content.detail
    is_same = digest_of_steps(record.steps[:adoption]) == as_adopted
    return None if is_same else "its timeline has been changed"


def _fault_in_states(record: Record) -> str | None:
    """Each change must begin where the one before it ended, and the last must end at the row."""
    state = as_closed = None
    has_closed, is_adopted = False, adoption_of(record) is not None
    for step in (it.content for it in record.steps):
        has_closed = has_closed or step.type in CLOSING_STEPS
        if step.state_after is None:
            continue
        if step.state_before != state and not (state is None and is_adopted):
            return _difference(state, step.state_before)
        state = step.state_after
        if has_closed and as_closed is None:
            as_closed = state
    if state != record.state:
        return _difference(state, record.state)
    # Not even with the key can a later step give a closed request another answer.
    if as_closed and _FIXED_ONCE_CLOSED.intersection(differing_parts(as_closed, record.state)):
        return _difference(as_closed, record.state)
    return None


def _difference(state: str | None, other: str | None) -> str:
    parts = differing_parts(str(state), str(other)) if state and other else []
    if not parts:
        return "a step has been removed from its timeline"
    return f"its {', and its '.join(_IN_WORDS[part] for part in parts)} changed"
