"""The SQL of grants and their budgets, and of the pending requests that name capabilities.

`holdings` has a row for each capability of each grant that is neither stopped nor spent. A check
reads only that table, whose index leads straight to the live grants.
"""

import json
from collections.abc import Callable, Collection
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    and_,
    bindparam,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)

from gateway.core.sql.columns import Term
from gateway.infra.db.prepared import Prepared
from gateway.infra.db.schema import grants, holdings, rated_policy, requests, spendings, terms
from gateway.infra.db.statements import lock_name
from gateway.model.allowances import EXACTLY, Allowance
from gateway.model.grants import Change, Grant, GrantQuery, GrantStatus, GrantVisibility, Holder

# A check chooses among this many grants, so its work is the same however many a subject has.
_CANDIDATES = 16
# What an allowance is held as. No capability's name has a space.
_AN_ALLOWANCE = "an allowance"

_SERVES_KEY_NOW = (
    or_(holdings.c.key.is_(None), holdings.c.key == bindparam("key")),
    holdings.c.expires_at > bindparam("now"),
)
_SERVES_HOLDER = (holdings.c.subject.in_(bindparam("subjects", expanding=True)), *_SERVES_KEY_NOW)
_USABLE = (
    select(holdings.c.grant_id, holdings.c.counted, holdings.c.expires_at)
    .where(holdings.c.capability == bindparam("capability"), *_SERVES_HOLDER)
    .limit(_CANDIDATES)
)
_HELD = (
    select(holdings.c.capability)
    .where(holdings.c.capability.in_(bindparam("capabilities", expanding=True)), *_SERVES_HOLDER)
    .distinct()
)
_IS_THE_GRANT = grants.c.id == bindparam("grant_id")
_HAS_CALLS = or_(grants.c.max_calls.is_(None), grants.c.calls < grants.c.max_calls)
_SPEND = Prepared(
    update(grants)
    .where(_IS_THE_GRANT, grants.c.stopped.is_(None), _HAS_CALLS)
    .values(calls=grants.c.calls + 1)
    .returning(grants.c.calls, grants.c.max_calls)
)
_GET = select(grants).where(_IS_THE_GRANT)
_DROP_HOLDINGS = delete(holdings).where(holdings.c.grant_id == bindparam("grant_id"))

_SPENDINGS = select(spendings).where(spendings.c.grant_id == bindparam("grant_id")).limit(1)
_FIRST_SINCE = _SPENDINGS.where(spendings.c.at > bindparam("since")).order_by(spendings.c.call)
_LATEST_TOTAL = _SPENDINGS.with_only_columns(spendings.c.total_after).order_by(
    spendings.c.call.desc()
)


class Grants:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, grant_id: str, *, lock: bool = False) -> Grant | None:
        query = _GET.with_for_update(key_share=True) if lock else _GET
        row = self._db.execute(query, {"grant_id": grant_id}).first()
        return _grant_from(row) if row else None

    def add(self, *new: Grant) -> None:
        self._db.execute(insert(grants), [_grant_values(grant) for grant in new])
        self._add_holdings(new)

    def save(self, grant: Grant) -> None:
        """The caller must have locked the grant."""
        self._db.execute(update(grants).where(grants.c.id == grant.id), _grant_values(grant))
        self._db.execute(_DROP_HOLDINGS, {"grant_id": grant.id})
        self._add_holdings([grant])

    def usable(self, holder: Holder, capability: str, now: datetime) -> list[str]:
        """Live grants, the best to use first: no limit on calls, then the soonest to expire."""
        params = {"capability": capability, **_holder_params(holder, now)}
        rows = self._db.execute(_USABLE, params)
        return [row.grant_id for row in sorted(rows, key=lambda row: (row.counted, row.expires_at))]

    def held(self, holder: Holder, among: Collection[str], now: datetime) -> frozenset[str]:
        params = {"capabilities": list(among), **_holder_params(holder, now)}
        return frozenset(self._db.scalars(_HELD, params))

    def allowances_later(self, holder: Holder, now: datetime) -> Callable[[], list[str]]:
        """The ids of the holder's live allowances. See `Prepared.rows_later`."""
        params = {f"subject{n}": subject for n, subject in enumerate(holder.subjects)}
        query = _allowances_of(len(params))
        rows = query.rows_later(self._db, {**params, "key": holder.key, "now": now})
        return lambda: [row.grant_id for row in rows()]

    def oldest_first(self, grant_ids: Collection[str]) -> list[Grant]:
        query = select(grants).where(grants.c.id.in_(grant_ids)).order_by(grants.c.seq)
        return [_grant_from(row) for row in self._db.execute(query)]

    def unstopped_allowances(self) -> list[Grant]:
        """Spent and expired ones too, as they could be extended."""
        wanted = (grants.c.allowance.is_not(None), grants.c.stopped.is_(None))
        query = select(grants).where(*wanted).order_by(grants.c.seq)
        return [_grant_from(row) for row in self._db.execute(query)]

    def spend(self, grant_id: str) -> bool:
        """Count one call. False if another transaction has just revoked it, or used it up."""
        row = _SPEND.first(self._db, {"grant_id": grant_id})
        if row and row.calls == row.max_calls:
            self._db.execute(_DROP_HOLDINGS, {"grant_id": grant_id})
        return row is not None

    def lock_remembering(self, holder: Holder, remembers: str, now: datetime) -> Grant | None:
        """The live grant that remembers this, if any. No other can be made until the commit."""
        lock_name(self._db, remembers)
        locked = (self.get(it, lock=True) for it in self.usable(holder, remembers, now))
        return next((grant for grant in locked if grant and not grant.stopped), None)

    def lock_unstopped(self, subject: str, key: str) -> list[Grant]:
        wanted = (grants.c.subject == subject, grants.c.key == key, grants.c.stopped.is_(None))
        query = select(grants).where(*wanted).order_by(grants.c.seq)
        return [_grant_from(row) for row in self._db.execute(query.with_for_update(key_share=True))]

    def page(self, visibility: GrantVisibility, query: GrantQuery, now: datetime) -> list[Grant]:
        """Newest first."""
        conditions = _visible(visibility)
        if query.status:
            conditions.append(_has_status(query.status, now))
        if query.subject:
            conditions.append(grants.c.subject == query.subject)
        if query.capability:
            conditions.append(_gives(query.capability))
        if query.before is not None:
            conditions.append(grants.c.seq < query.before)
        rows = select(grants).where(*conditions).order_by(grants.c.seq.desc()).limit(query.limit)
        return [_grant_from(row) for row in self._db.execute(rows)]

    def is_visible(self, grant_id: str, visibility: GrantVisibility) -> bool:
        found = exists().where(grants.c.id == grant_id, *_visible(visibility))
        return bool(self._db.scalar(select(found)))

    def _add_holdings(self, changed: Collection[Grant]) -> None:
        rows = [
            {
                "grant_id": grant.id,
                "capability": capability,
                "subject": grant.subject,
                "key": grant.key,
                "expires_at": grant.expires_at,
                "counted": grant.max_calls is not None,
            }
            for grant in changed
            if not grant.stopped and grant.calls != grant.max_calls
            for capability in _held_as(grant)
        ]
        if rows:
            self._db.execute(insert(holdings), rows)


class Spendings:
    """Each row holds a running total, so a window's sum takes two rows, however many it has."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def total_since(self, grant_id: str, since: datetime | None) -> Decimal:
        """What was spent after that moment, or ever if there is none."""
        if since is None:
            return self._total(grant_id)
        first = self._first_since(grant_id, since)
        if first is None:
            return Decimal()
        return EXACTLY.subtract(self._total(grant_id), Decimal(first.total_before))

    def add(
        self, grant_id: str, call: int, amount: Decimal, now: datetime, since: datetime | None
    ) -> None:
        """The caller must have locked the grant. Rows that no sum will need are deleted."""
        before = self._total(grant_id)
        first = self._first_since(grant_id, since) if since else None
        outdated = spendings.c.call < (first.call if first else call)
        self._db.execute(delete(spendings).where(spendings.c.grant_id == grant_id, outdated))
        totals = {"total_before": str(before), "total_after": str(EXACTLY.add(before, amount))}
        self._db.execute(
            insert(spendings), {"grant_id": grant_id, "call": call, "at": now, **totals}
        )

    def _total(self, grant_id: str) -> Decimal:
        return Decimal(self._db.scalar(_LATEST_TOTAL, {"grant_id": grant_id}) or 0)

    def _first_since(self, grant_id: str, since: datetime) -> Any:
        """Calls give the order, not times, so a replica whose clock is behind loses no amount."""
        return self._db.execute(_FIRST_SINCE, {"grant_id": grant_id, "since": since}).first()


class CapabilityRequests:
    """The pending requests that name capabilities, and the policy that last set their risk."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def lock(self, scope: str, capability: str) -> None:
        """Let one transaction at a time look for such a request, and open one."""
        lock_name(self._db, f"ask {scope} {capability}")

    def lock_rating(self) -> None:
        lock_name(self._db, "rating")

    def pending_for(self, key: str, scope: str, capability: str) -> list[str]:
        """The ids of this key's grant requests that would give the scope this capability."""
        names_it = select(terms.c.value).where(
            terms.c.request_seq == requests.c.seq,
            terms.c.term == Term.CAPABILITY.value,
            terms.c.value == capability,
        )
        wanted = (requests.c.open_scope == scope, requests.c.owner == key, names_it.exists())
        query = select(requests.c.id).where(*wanted).order_by(requests.c.seq)
        return list(self._db.scalars(query))

    def pending(self) -> list[str]:
        names_any = select(terms.c.value).where(
            terms.c.request_seq == requests.c.seq, terms.c.term == Term.CAPABILITY.value
        )
        query = select(requests.c.id).where(requests.c.pending, names_any.exists())
        return list(self._db.scalars(query.order_by(requests.c.seq)))

    def policy_digest(self) -> str:
        return self._db.scalar(select(rated_policy.c.digest)) or ""

    def set_policy_digest(self, digest: str) -> None:
        self._db.execute(delete(rated_policy))
        self._db.execute(insert(rated_policy).values(digest=digest))


@cache
def _allowances_of(subjects: int) -> Prepared:
    """One statement for each number of subjects, as a prepared one takes no list."""
    is_theirs = holdings.c.subject.in_([bindparam(f"subject{n}") for n in range(subjects)])
    is_allowance = holdings.c.capability == _AN_ALLOWANCE
    return Prepared(select(holdings.c.grant_id).where(is_theirs, is_allowance, *_SERVES_KEY_NOW))


def _held_as(grant: Grant) -> tuple[str, ...]:
    if grant.allowance:
        return (_AN_ALLOWANCE,)
    return (grant.remembers,) if grant.remembers else grant.capabilities


def _holder_params(holder: Holder, now: datetime) -> dict[str, Any]:
    return {"subjects": list(holder.subjects), "key": holder.key, "now": now}


def _visible(visibility: GrantVisibility) -> list[ColumnElement[bool]]:
    either = []
    if visibility.key is not None:
        either.append(grants.c.key == visibility.key)
    if holder := visibility.holder:
        serves = or_(grants.c.key.is_(None), grants.c.key == holder.key)
        either.append(and_(grants.c.subject.in_(holder.subjects), serves))
    return [or_(*either)] if either else []


def _gives(capability: str) -> ColumnElement[bool]:
    """This avoids LIKE, which ignores letter case on SQLite."""
    without = func.replace(grants.c.capabilities, json.dumps(capability), "")
    return without != grants.c.capabilities


def _has_status(status: GrantStatus, now: datetime) -> ColumnElement[bool]:
    running = grants.c.stopped.is_(None)
    match status:
        case GrantStatus.LIVE:
            return and_(running, _HAS_CALLS, grants.c.expires_at > now)
        case GrantStatus.EXPIRED:
            return and_(running, _HAS_CALLS, grants.c.expires_at <= now)
        case GrantStatus.SPENT:
            return and_(running, grants.c.calls >= grants.c.max_calls)
    return grants.c.stopped == status.value


def _grant_values(grant: Grant) -> dict[str, Any]:
    return {
        "id": grant.id,
        "subject": grant.subject,
        "key": grant.key,
        "capabilities": json.dumps(grant.capabilities),
        "expires_at": grant.expires_at,
        "max_calls": grant.max_calls,
        "calls": grant.calls,
        "stopped": grant.stopped.value if grant.stopped else None,
        "request_id": grant.request_id,
        "remembers": grant.remembers,
        "allowance": grant.allowance.model_dump_json() if grant.allowance else None,
        "history": json.dumps([change.to_json() for change in grant.history]),
    }


def _grant_from(row: Row[*tuple[Any, ...]]) -> Grant:
    return Grant(
        seq=row.seq,
        id=row.id,
        subject=row.subject,
        key=row.key,
        capabilities=tuple(json.loads(row.capabilities)),
        expires_at=row.expires_at,
        max_calls=row.max_calls,
        calls=row.calls,
        stopped=GrantStatus(row.stopped) if row.stopped else None,
        request_id=row.request_id,
        remembers=row.remembers,
        allowance=Allowance.from_stored(row.allowance) if row.allowance else None,
        history=tuple(map(Change.from_stored, json.loads(row.history))),
    )
