"""Giving, reading, extending and revoking grants, and ending the runs that some belong to."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from gateway.core import lifecycle
from gateway.core.context import AppContext, text_as_stored
from gateway.core.kinds.base import refuse_repeats
from gateway.core.kinds.grant_request import refuse_uncountable
from gateway.core.logic import resolutions
from gateway.core.logic.access import Refusal
from gateway.core.signals import READERS
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.grants.logic import (
    check_may_give,
    check_may_govern,
    ended_grant,
    extended_grant,
    grant_visibility_of,
    new_grant,
    remembering_grant,
    requested_grant,
    revoked_grant,
)
from gateway.features.grants.spending import spend_askers_grant
from gateway.features.grants.sql import Grants, Spendings
from gateway.model import clock
from gateway.model.actors import Actor, Asker, KeyActor, PersonActor, reaches_session, session_globs
from gateway.model.allowances import Allowance
from gateway.model.capabilities import (
    AGENT,
    GOVERN,
    HOOK,
    KEY,
    READ_ALL,
    ROLE,
    RUN,
    SESSION,
    in_milliseconds,
    split_subject,
    subject_name,
)
from gateway.model.errors import ForbiddenError, InvalidInputError, NotFoundError, RunEndedError
from gateway.model.grants import Change, Extension, Grant, GrantOfCapabilities, GrantQuery, Holder
from gateway.model.requests import Request, Resolution
from gateway.model.tokens import AGENT_ID_PREFIX


@dataclass(frozen=True, slots=True)
class EndedRun:
    cancelled: tuple[str, ...]
    grants: tuple[str, ...]


# Giving a grant


def grant_if_given(txn: Transaction, request: Request, resolution: Resolution) -> Resolution:
    """Store the grant that this answer gives, if any. The resolution that is returned names it."""
    grant = requested_grant(request, resolution) or remembering_grant(request, resolution)
    if grant is None:
        return resolution
    if _is_ended_run(txn, grant.subject, grant.key):
        grant = ended_grant(grant, None, resolution.at)
    grant = _add_or_renew(txn, grant)
    outcome = resolution.outcome.model_copy(update={"grant_id": grant.id})
    return resolution.model_copy(update={"outcome": outcome})


async def give_grant(ctx: AppContext, actor: Actor, sent: GrantOfCapabilities) -> Grant:
    """Give a grant that nobody asked for."""
    check_may_govern(actor, sent.subject)
    if not sent.capabilities:
        message = "capabilities is required, or else when, for an allowance."
        raise InvalidInputError(message, param="capabilities")
    refuse_repeats(sent.capabilities, "capabilities[{}]")
    refuse_uncountable(sent.capabilities, sent.max_calls)
    return await store_grant(ctx, actor, sent, allowance=None)


async def store_grant(
    ctx: AppContext, actor: Actor, sent: GrantOfCapabilities, allowance: Allowance | None
) -> Grant:
    note = text_as_stored(ctx, actor, sent.note)
    ctx.redactor_for(actor).refuse_known({**sent.to_json(), "note": note})

    def give(txn: Transaction) -> Grant:
        grant = new_grant(
            subject=sent.subject,
            key=_key_for(txn, sent.subject, sent.key),
            capabilities=sent.capabilities,
            life_ms=in_milliseconds(sent.life_hours),
            given=Change(what="given", at=txn.now, by=actor.name, note=note),
            max_calls=sent.max_calls,
        )
        grant = replace(grant, allowance=allowance)
        check_may_give(actor, grant, txn.brain.policy, txn.now)
        _refuse_allowance_for_any_key(grant)
        refuse_ended_run(txn, grant.subject, grant.key)
        _spend_govern_grant(txn, actor)
        Grants(txn.db).add(grant)
        _tell_event_streams(txn, grant)
        return _with_spent(txn, grant)

    return await ctx.write(give)


def _refuse_allowance_for_any_key(grant: Grant) -> None:
    """Askers make up labels and subjects of their own, so such a name alone proves nothing."""
    if grant.allowance and grant.key is None and not subject_name(grant.subject, ROLE):
        message = f"Any key could ask as {grant.subject}. Name the key that this allowance serves."
        raise InvalidInputError(message, param="key")


def _tell_event_streams(txn: Transaction, grant: Grant) -> None:
    if READ_ALL in grant.capabilities:
        txn.topics.add(READERS)


def _add_or_renew(txn: Transaction, new: Grant) -> Grant:
    """Only one grant remembers each approval, so that revoking it is enough to stop the repeats."""
    grants, live = Grants(txn.db), None
    if new.remembers and new.key:
        holder = Holder(new.key, (new.subject,))
        live = grants.lock_remembering(holder, new.remembers, txn.now)
    if live is None:
        grants.add(new)
        _tell_event_streams(txn, new)
        return new
    expires_at = max(live.expires_at, new.expires_at)
    renewed = replace(live, expires_at=expires_at, history=(*live.history, new.given))
    grants.save(renewed)
    return renewed


def _key_for(txn: Transaction, subject: str, given: str | None) -> str | None:
    """The one key that a grant for this subject serves, or None if it serves any."""
    asking_keys = [key.name for key in txn.config.keys if key.asks]
    if given is not None and given not in asking_keys:
        message = f"key must name an asking key: {', '.join(asking_keys)}."
        raise InvalidInputError(message, param="key")
    subject_type, name = split_subject(subject)
    if subject_type in (SESSION, RUN):
        return given or _only_key(txn.runs.keys_using(subject_type, name) or asking_keys, subject)
    if subject_type == ROLE and name not in txn.brain.roles:
        raise _unknown_subject(
            f"role {name!r}. The roles are: {', '.join(sorted(txn.brain.roles))}"
        )
    own = _own_key(txn, subject, asking_keys)
    if own and given and own != given:
        raise InvalidInputError(f"{subject} is not of the key {given}. Leave it out.", param="key")
    return own or given


def _own_key(txn: Transaction, subject: str, asking_keys: list[str]) -> str | None:
    subject_type, name = split_subject(subject)
    if subject_type == AGENT and name.startswith(AGENT_ID_PREFIX):
        owner = txn.runs.key_of_agent(name)
        if owner is None:
            raise _unknown_subject(f"agent {name!r}")
        return owner
    if subject_type == KEY:
        if name not in asking_keys:
            raise _unknown_subject(f"asking key {name!r}")
        return name
    return subject if subject_type == HOOK else None


def _only_key(keys: list[str], subject: str) -> str:
    if len(keys) != 1:
        message = f"Sessions and runs belong to a key. Say whose {subject} is, with key"
        raise InvalidInputError(f"{message}: {', '.join(keys)}.", param="key")
    return keys[0]


def _unknown_subject(what: str) -> InvalidInputError:
    return InvalidInputError(f"There is no {what}.", param="subject")


# Reading grants


async def page_of_grants(
    ctx: AppContext, actor: Actor, query: GrantQuery
) -> tuple[list[Grant], int | None]:
    """The grants, and the `before` of the next page if there is one."""
    visibility = grant_visibility_of(actor)
    if visibility is None:
        return [], None
    one_more = replace(query, limit=query.limit + 1)

    def read(tables: Tables) -> list[Grant]:
        grants = Grants(tables.db).page(visibility, one_more, clock.now())
        return [_with_spent(tables, grant) for grant in grants]

    found = await ctx.read_list(actor, read)
    shown = found[: query.limit]
    before = shown[-1].seq if len(found) > query.limit else None
    return shown, before


async def find_grant(ctx: AppContext, actor: Actor, grant_id: str) -> Grant:
    visibility = grant_visibility_of(actor)

    def read(tables: Tables) -> Grant:
        if visibility is None or not Grants(tables.db).is_visible(grant_id, visibility):
            raise _no_such_grant(grant_id)
        return _with_spent(tables, _existing(Grants(tables.db).get(grant_id), grant_id))

    return await ctx.read(read)


def _with_spent(tables: Tables, grant: Grant) -> Grant:
    if grant.budget is None:
        return grant
    since = grant.budget.counts_since(clock.now())
    return replace(grant, spent=Spendings(tables.db).total_since(grant.id, since))


def _existing(grant: Grant | None, grant_id: str) -> Grant:
    if grant is None:
        raise _no_such_grant(grant_id)
    return grant


def _no_such_grant(grant_id: str) -> NotFoundError:
    return NotFoundError(f"There is no grant {grant_id!r} that this credential may read.")


# Extending and revoking


async def extend_grant(ctx: AppContext, actor: Actor, grant_id: str, sent: Extension) -> Grant:
    extension = sent.model_copy(update={"note": text_as_stored(ctx, actor, sent.note)})

    def extend(txn: Transaction, grant: Grant) -> Grant:
        grant = extended_grant(grant, extension, actor.name, txn.now)
        check_may_give(actor, grant, txn.brain.policy, txn.now)
        _tell_event_streams(txn, grant)
        return grant

    return await _change_grant(ctx, actor, grant_id, extend)


async def revoke_grant(
    ctx: AppContext, actor: Actor, grant_id: str, note: str | None = None
) -> Grant:
    stored = text_as_stored(ctx, actor, note)

    def revoke(txn: Transaction, grant: Grant) -> Grant:
        return revoked_grant(grant, actor.name, stored, txn.now)

    return await _change_grant(ctx, actor, grant_id, revoke)


async def _change_grant(
    ctx: AppContext, actor: Actor, grant_id: str, change: Callable[[Transaction, Grant], Grant]
) -> Grant:
    check_may_govern(actor)

    def apply(txn: Transaction) -> Grant:
        grants = Grants(txn.db)
        grant = _existing(grants.get(grant_id, lock=True), grant_id)
        check_may_govern(actor, grant.subject)
        grant = change(txn, grant)
        _spend_govern_grant(txn, actor)
        grants.save(grant)
        return _with_spent(txn, grant)

    return await ctx.write(apply)


def _spend_govern_grant(txn: Transaction, actor: Actor) -> None:
    """An asker may change grants only by a grant of its own, so each change spends a call."""
    if isinstance(actor, Asker):
        spend_askers_grant(txn, actor, GOVERN)


# Ending a run


async def end_run(ctx: AppContext, actor: Actor, run_id: str, key: str | None) -> EndedRun:
    """A key ends its own run. An owner ends any, naming the `key` if several could be meant."""
    ctx.redactor_for(actor).refuse_known({"runId": run_id})

    def end(txn: Transaction) -> EndedRun:
        return _end_run(txn, actor, _key_of_run(txn, actor, run_id, key), run_id)

    return await ctx.write(end)


def refuse_ended_run(txn: Transaction, subject: str | None, key: str | None) -> None:
    if _is_ended_run(txn, subject, key):
        raise RunEndedError(f"{subject} has ended, so it can hold no grant. Use a new runId.")


def _key_of_run(txn: Transaction, actor: Actor, run_id: str, key: str | None) -> str:
    if isinstance(actor, PersonActor):
        if actor.person.owner and session_globs(actor) is None:
            return _key_for(txn, f"{RUN}:{run_id}", key) or ""
    elif isinstance(actor, KeyActor) and key in (None, actor.key.name):
        return actor.key.name
    raise ForbiddenError("Only the key that made a run, or an owner, can end it.", Refusal.SCOPE)


def _end_run(txn: Transaction, actor: Actor, key: str, run_id: str) -> EndedRun:
    # Lock the requests before the run, as an answer that gives a grant does.
    pending = txn.runs.lock_pending(key, run_id)
    txn.runs.lock(key, run_id)
    txn.runs.end(key, run_id, txn.now)
    grants = Grants(txn.db).lock_unstopped(f"{RUN}:{run_id}", key)
    for grant in grants:
        Grants(txn.db).save(ended_grant(grant, actor.name, txn.now))
    cancelled = []
    for locked in pending:
        request = lifecycle.apply_deadlines(txn, locked)
        context = request.context
        if request.pending and context.blocking and reaches_session(actor, context.session_id):
            resolution = resolutions.by_cancelling(actor, "The run that asked has ended.", txn.now)
            cancelled.append(lifecycle.close(txn, request, resolution).id)
    return EndedRun(tuple(cancelled), tuple(grant.id for grant in grants))


def _is_ended_run(txn: Transaction, subject: str | None, key: str | None) -> bool:
    """This locks the run, so one that has not ended cannot end before the transaction does."""
    run_id = subject_name(subject or "", RUN)
    if run_id is None or key is None:
        return False
    txn.runs.lock(key, run_id)
    return txn.runs.has_ended(key, run_id)
