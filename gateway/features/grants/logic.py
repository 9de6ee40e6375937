"""The rules of grants: who holds one, who may change one, and which requests lead to one."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from gateway.core.kinds.approval import (
    CLAUDE_CODE,
    REMEMBER,
    allowed_call,
    what_it_allows,
    without_remember,
)
from gateway.core.logic.access import Refusal
from gateway.core.logic.ask_fields import ASK_FIELDS
from gateway.core.logic.tiers import most_approvals_needed
from gateway.infra.forms.fields import canonical
from gateway.model.actors import (
    Actor,
    Agent,
    AgentActor,
    Asker,
    KeyActor,
    PersonActor,
    is_model,
    reaches_session,
)
from gateway.model.asks import Ask
from gateway.model.brain import Brain
from gateway.model.capabilities import (
    AGENT,
    GOVERN,
    HOOK,
    KEY,
    LONGEST_DELEGATED_HOURS,
    LONGEST_LIFE_HOURS,
    OUR_SUBJECT_TYPES,
    PERSON,
    READ_ALL,
    ROLE,
    RUN,
    SESSION,
    Policy,
    in_milliseconds,
    split_subject,
    subject_name,
)
from gateway.model.errors import ForbiddenError, GrantConflictError, InvalidInputError
from gateway.model.grants import (
    GRANT_ID_PREFIX,
    Change,
    Extension,
    Grant,
    GrantStatus,
    GrantVisibility,
    Holder,
)
from gateway.model.payload import Payload
from gateway.model.requests import Request, Resolution
from gateway.model.risk import Risk, strictest
from gateway.model.tokens import new_id

# The rule that a refusal names when an agent that may govern goes past its limits.
_GOVERNANCE_LIMIT = "governance_limit"

# A remembered approval answers only a request that is the same in these fields.
_COMPARED_FIELDS = {name for name, field in ASK_FIELDS.items() if field.remembered}
# Claude Code's ids differ each time, so they are not compared. A value is left out only if it
# looks like an id, which leaves no room to hide a sentence in it.
_CLAUDES_IDS = ("toolUseId", "claudeSessionId")
_AN_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


# Who holds a grant


def holder_of(
    asker: Asker,
    agent: Agent | None = None,
    label: str | None = None,
    session_id: str | None = None,
    run_id: str | None = None,
) -> Holder:
    """The asker's subjects, its own first. A key may speak for an `agent`, or for a `label`."""
    if isinstance(asker, AgentActor):
        return _holder_of_agent(asker.agent, None, None)
    if agent:
        return _holder_of_agent(agent, session_id, run_id)
    names = {
        AGENT: label,
        KEY: asker.key.name,
        ROLE: asker.role.name,
        SESSION: session_id,
        RUN: run_id,
    }
    return Holder(asker.key.name, _subjects(names))


def check_added_subjects(subjects: tuple[str, ...]) -> None:
    for position, subject in enumerate(subjects):
        if split_subject(subject)[0] in OUR_SUBJECT_TYPES:
            raise InvalidInputError(
                f"{subject} is of a type that the gateway fills in itself "
                f"({', '.join(OUR_SUBJECT_TYPES)}). "
                "Use role, sessionId or runId, or a type of your own.",
                param=f"subjects[{position}]",
            )


def _holder_of_agent(agent: Agent, session_id: str | None, run_id: str | None) -> Holder:
    names = {
        AGENT: agent.id,
        ROLE: agent.role,
        SESSION: session_id or agent.session_id,
        RUN: run_id or agent.run_id,
        HOOK: subject_name(agent.owner, HOOK),
    }
    return Holder(agent.owner, (*_subjects(names), *agent.subjects))


def _subjects(names: dict[str, str | None]) -> tuple[str, ...]:
    return tuple(f"{subject_type}:{name}" for subject_type, name in names.items() if name)


# Who may read and change grants


def grant_visibility_of(actor: Actor) -> GrantVisibility | None:
    """Which grants the actor may read, or None if it may read none."""
    limited = actor.key is not None and actor.key.sessions is not None
    if not limited and (actor.holds(READ_ALL) or may_govern(actor)):
        return GrantVisibility()
    if not isinstance(actor, Asker):
        return None
    own_key = isinstance(actor, KeyActor) or may_govern(actor)
    holder = holder_of(actor)
    return GrantVisibility(key=holder.key if own_key else None, holder=holder)


def may_govern(actor: Actor) -> bool:
    """Whether the actor may change grants. An asker needs a grant for that: no role is enough."""
    if isinstance(actor, PersonActor):
        return actor.person.owner
    return isinstance(actor, Asker) and GOVERN in actor.granted


def check_may_govern(actor: Actor, subject: str | None = None) -> None:
    if not may_govern(actor):
        message = f"Only an owner, or an agent with a live grant of {GOVERN}, can change grants."
        raise ForbiddenError(message, Refusal.OWNER_ONLY)
    if subject is not None and not reaches_session(actor, subject_name(subject, SESSION)):
        raise ForbiddenError("This key can change only its own sessions' grants.", Refusal.SCOPE)


def check_may_give(actor: Actor, grant: Grant, policy: Policy, now: datetime) -> None:
    """`grant` is as it would stand once given or extended."""
    check_may_govern(actor, grant.subject)
    if isinstance(actor, PersonActor):
        if is_model(actor):
            message = "A model holds this key, so it can revoke a grant but not give or extend one."
            raise ForbiddenError(message, Refusal.HUMAN_ONLY)
    elif what := _reserved_for_owners(grant, policy, now):
        raise ForbiddenError(f"Only an owner can give or extend {what}.", _GOVERNANCE_LIMIT)


def _reserved_for_owners(grant: Grant, policy: Policy, now: datetime) -> str | None:
    """What makes this a grant that no agent may give, in words, if anything does."""
    if grant.remembers:
        return "a remembered approval"
    if grant.allowance:
        return "an allowance"
    if subject_name(grant.subject, PERSON):
        return "a grant for a person"
    for name in grant.capabilities:
        if policy.of(name).admin_only:
            return f"{name}, which is admin-only"
    if grant.expires_at > now + timedelta(hours=LONGEST_DELEGATED_HOURS):
        return f"a grant past {LONGEST_DELEGATED_HOURS} hours from now"
    return None


# Making and changing a grant


def new_grant(
    subject: str,
    key: str | None,
    capabilities: tuple[str, ...],
    life_ms: int,
    given: Change,
    *,
    max_calls: int | None = None,
    request_id: str | None = None,
    remembers: str | None = None,
) -> Grant:
    return Grant(
        id=new_id(GRANT_ID_PREFIX),
        subject=subject,
        key=key,
        capabilities=capabilities,
        expires_at=given.at + timedelta(milliseconds=life_ms),
        history=(given,),
        max_calls=max_calls,
        request_id=request_id,
        remembers=remembers,
    )


def extended_grant(grant: Grant, extension: Extension, by: str, now: datetime) -> Grant:
    """Hours are added to what is left of its life, and calls to its limit."""
    _refuse_if_scoped_to_a_run(grant)
    if grant.stopped:
        raise GrantConflictError(f"This grant was {grant.stopped}. Give a new one instead.")
    if extension.life_hours is None and extension.max_calls is None:
        raise InvalidInputError("Give lifeHours or maxCalls to add.", param="lifeHours")
    if extension.life_hours is not None:
        added = timedelta(milliseconds=in_milliseconds(extension.life_hours))
        grant = replace(grant, expires_at=max(grant.expires_at, now) + added)
        if grant.expires_at > now + timedelta(hours=LONGEST_LIFE_HOURS):
            message = f"A grant can last at most {LONGEST_LIFE_HOURS:,} hours from now."
            raise InvalidInputError(message, param="lifeHours")
    if extension.max_calls is not None:
        if grant.max_calls is None:
            raise InvalidInputError("This grant has no limit on calls to raise.", param="maxCalls")
        grant = replace(grant, max_calls=grant.max_calls + extension.max_calls)
    return _with_change(grant, Change(what="extended", at=now, by=by, note=extension.note))


def revoked_grant(grant: Grant, by: str, note: str | None, now: datetime) -> Grant:
    _refuse_if_scoped_to_a_run(grant)
    if grant.stopped:
        return grant
    change = Change(what="revoked", at=now, by=by, note=note)
    return _with_change(replace(grant, stopped=GrantStatus.REVOKED), change)


def ended_grant(grant: Grant, by: str | None, now: datetime, note: str | None = None) -> Grant:
    change = Change(what="ended", at=now, by=by, note=note)
    return _with_change(replace(grant, stopped=GrantStatus.ENDED), change)


def _refuse_if_scoped_to_a_run(grant: Grant) -> None:
    if run_id := subject_name(grant.subject, RUN):
        route = f"POST /v1/runs/{run_id}/end"
        message = f"A run's grant cannot be extended or revoked. It ends with its run: {route}."
        raise GrantConflictError(message, detail={"route": route})


def _with_change(grant: Grant, change: Change) -> Grant:
    return replace(grant, history=(*grant.history, change))


# Requests that name capabilities


def with_default_terms(payload: Payload, asker: Asker, holder: Holder, brain: Brain) -> Payload:
    """Fill in the scope and life that a grant request left out."""
    scope = payload.scope or holder.subjects[0]
    if scope not in holder.subjects:
        _check_other_scope(scope, asker, holder, brain)
    life_hours = payload.life_hours or brain.policy.life_of(payload.named_capabilities)
    return payload.model_copy(update={"scope": scope, "life_hours": life_hours})


def with_policy_risk(request: Request, policy: Policy) -> Request:
    """The policy can raise the risk above what the asker and its role set, never lower it."""
    names = request.payload.named_capabilities
    if not names:
        return request
    least = request.rules.least_risk or request.rules.risk
    risk = strictest(least, policy.risk_of(names))
    declared = {name: policy.of(name) for name in names}
    payload = request.payload.model_copy(update={"declared": declared})
    request = replace(
        request,
        payload=payload,
        rules=request.rules.model_copy(update={"risk": risk, "least_risk": least}),
    )
    return _without_remember_if_unsafe(request)


def requested_grant(request: Request, resolution: Resolution) -> Grant | None:
    """The grant that this answer gives, if it approves a grant request in whole or in part."""
    terms, granted = request.payload.grant_terms, resolution.outcome.granted
    if terms is None or granted is None:
        return None
    # Roles and hooks are the brain's. Any other name means something only to the asker's key.
    shared = split_subject(terms.scope)[0] in (ROLE, HOOK)
    return new_grant(
        subject=terms.scope,
        key=None if shared else request.rules.owner,
        capabilities=granted.capabilities,
        life_ms=in_milliseconds(granted.life_hours),
        given=Change(what="given", at=resolution.at, by=resolution.by, note=None),
        max_calls=terms.max_calls,
        request_id=request.id,
    )


def _check_other_scope(scope: str, asker: Asker, holder: Holder, brain: Brain) -> None:
    if is_model(asker):
        message = f"An agent may name only a subject it belongs to: {', '.join(holder.subjects)}."
        raise InvalidInputError(message, param="scope")
    subject_type, name = split_subject(scope)
    if subject_type == KEY and name != holder.key:
        raise InvalidInputError("A key cannot ask for another key.", param="scope")
    if subject_type == ROLE and name not in brain.roles:
        message = f"There is no role {name!r}. The roles are: {', '.join(sorted(brain.roles))}."
        raise InvalidInputError(message, param="scope")
    if subject_type == SESSION and not reaches_session(asker, name):
        raise ForbiddenError(f"This key may not use the session {name!r}.", Refusal.SCOPE)


# Remembered approvals


def with_remember_digest(
    request: Request, sent: Ask, keyed_digest: Callable[[str], str]
) -> Request:
    """Add the digest by which a remembered approval recognizes this request.

    `sent` is not yet redacted, so requests that differ only in a secret are not the same.
    """
    if sent.remember is None:
        return request
    allowed = sent.model_copy(update={"call": allowed_call(sent, sent.remember)})
    if (
        sent.call
        and allowed.call != sent.call
        and sent.reason == sent.call.arguments["description"]
    ):
        allowed = allowed.model_copy(update={"reason": None})  # it repeats the words left out
    if sent.remember.key == CLAUDE_CODE and (sent.call or sent.operation):
        allowed = _without_claudes_ids(allowed)
    fields = allowed.model_dump(mode="json", include=_COMPARED_FIELDS, exclude_defaults=True)
    compared = canonical([request.rules.credential, request.rules.route, fields])
    # No capability's name has a space, so no grant that someone gives can pass for this one.
    rules = request.rules.model_copy(update={"remembers": f"like {keyed_digest(compared)}"})
    return _without_remember_if_unsafe(replace(request, rules=rules))


def remembering_grant(request: Request, resolution: Resolution) -> Grant | None:
    """The grant that this answer gives, if it was a button such as "Allow for 30 minutes"."""
    rules, remember = request.rules, request.payload.remember
    if remember is None or resolution.response is None or resolution.response.action_id != REMEMBER:
        return None
    allows = what_it_allows(request.payload, remember)
    return new_grant(
        subject=rules.credential,
        key=rules.owner,
        capabilities=(f"remember:{remember.key}",),
        life_ms=remember.for_ms,
        given=Change(what="given", at=resolution.at, by=resolution.by, note=allows),
        request_id=request.id,
        remembers=rules.remembered_as,
    )


def _without_claudes_ids(sent: Ask) -> Ask:
    metadata = {
        name: value
        for name, value in sent.metadata.items()
        if not (name in _CLAUDES_IDS and _is_an_id(value))
    }
    session_id = None if _is_an_id(sent.session_id) else sent.session_id
    return sent.model_copy(update={"metadata": metadata, "session_id": session_id})


def _is_an_id(value: Any) -> bool:
    return isinstance(value, str) and _AN_ID.fullmatch(value) is not None


def _without_remember_if_unsafe(request: Request) -> Request:
    """A request that one owner's plain yes might not settle is never remembered.

    Nor is one whose approvers a rule names: remembering makes a grant, which only owners give.
    """
    rules = request.rules
    several = most_approvals_needed(request) > 1
    editable = request.payload.response_schema is not None or request.payload.editable is not None
    is_guarded = rules.not_by or rules.routed_by_rule or rules.risk is Risk.RESTRICTED
    if several or editable or is_guarded:
        return replace(request, payload=without_remember(request.payload))
    return request
