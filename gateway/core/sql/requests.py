"""Requests, and how many of them each key has pending.

Statements on the hot path are built once, at import. Only `Requests` may change the columns that
the record covers, as it notes each change for the transaction's steps to seal.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    Connection,
    Integer,
    Row,
    bindparam,
    delete,
    func,
    insert,
    or_,
    select,
    text,
    update,
)

from gateway.core.logic.ask_fields import search_text
from gateway.core.logic.seals import RECORDED_COLUMNS, Change, state_of
from gateway.core.sql.columns import (
    Term,
    closing_columns,
    closing_terms_of,
    expiry_columns,
    opening_columns,
    rule_columns,
    term_rows,
    terms_of,
)
from gateway.infra.db.prepared import InsertInCommitOrder, Prepared
from gateway.infra.db.schema import pending_counts, requests, terms
from gateway.infra.db.statements import is_postgres, upsertable
from gateway.model.comments import Thread
from gateway.model.payload import Payload
from gateway.model.requests import (
    NO_FOLLOW_UP,
    NO_REMINDERS,
    Context,
    DeliveryState,
    FollowUp,
    Reminders,
    Request,
    Resolution,
    Rules,
    Status,
)
from gateway.model.responses import NO_VOTES_OR_ADVICE, VotesAndAdvice

_AnyRow = Row[*tuple[Any, ...]]

_LARGEST_CACHED = 8000  # characters of JSON
_AMPLE_ROOM = 100  # requests

SELECT_REQUESTS = select(
    requests.c.seq,
    requests.c.id,
    requests.c.kind,
    requests.c.created_at,
    requests.c.expires_at,
    requests.c.stage,
    requests.c.stage_ends_at,
    requests.c.deliver_at,
    requests.c.delivery,
    requests.c.stuck,
    requests.c.payload,
    requests.c.context,
    requests.c.rules,
    requests.c.deliberation,
    requests.c.comments,
    requests.c.reminders,
    requests.c.closure,
    requests.c.sequel,
)
_IS_PENDING = requests.c.status == Status.PENDING.value
_BY_ID = SELECT_REQUESTS.where(requests.c.id == bindparam("request_id"))
_GET = Prepared(_BY_ID)
_WITH_RECORDED = SELECT_REQUESTS.add_columns(
    *(requests.c[name] for name in RECORDED_COLUMNS if name not in SELECT_REQUESTS.selected_columns)
)
_TO_LOCK = _WITH_RECORDED.where(requests.c.id == bindparam("request_id"))
_LOCK = Prepared(_TO_LOCK.with_for_update(key_share=True))
_LOCK_IF_FREE = Prepared(_TO_LOCK.with_for_update(key_share=True, skip_locked=True))
_BY_IDEMPOTENCY_KEY = Prepared(
    SELECT_REQUESTS.add_columns(requests.c.fingerprint).where(
        requests.c.credential == bindparam("credential"),
        requests.c.idempotency_key == bindparam("key"),
    )
)
_INSERT = InsertInCommitOrder(requests)
_INSERT_TERM = Prepared(
    insert(terms).values(
        request_seq=select(requests.c.seq).where(requests.c.id == bindparam("id")).scalar_subquery()
    )
)
_UPDATE = update(requests).where(requests.c.id == bindparam("request_id"))
_UPDATE_IF_PENDING = Prepared(_UPDATE.where(_IS_PENDING))
_ALL_DUE = select(requests.c.id).where(requests.c.due_at <= bindparam("now"))
_ANY_DUE = Prepared(_ALL_DUE.limit(1))
_TURN = func.row_number().over(partition_by=requests.c.owner, order_by=requests.c.due_at)
_DUE_IN_TURNS = _ALL_DUE.add_columns(_TURN.label("turn"), requests.c.due_at).subquery()
_DUE = Prepared(
    select(_DUE_IN_TURNS.c.id)
    .order_by(_DUE_IN_TURNS.c.turn, _DUE_IN_TURNS.c.due_at)
    .limit(bindparam("most"))
)

_MOVE = Prepared(
    text(
        "INSERT INTO pending_counts (owner, pending) VALUES (:owner, :change) ON CONFLICT (owner) "
        "DO UPDATE SET pending = pending_counts.pending + excluded.pending RETURNING pending"
    ).columns(pending=Integer)
)
_OF_OWNER = select(pending_counts).where(pending_counts.c.owner == bindparam("owner"))
_COUNT = Prepared(_OF_OWNER)
# Copying the row onto itself breaks its key, and the transaction is run again, as for any conflict.
_CONFLICT_IF_OVER = Prepared(
    insert(pending_counts).from_select(
        ["owner", "pending"], _OF_OWNER.where(pending_counts.c.pending > bindparam("most"))
    )
)


@dataclass(frozen=True, slots=True)
class Idempotency:
    key: str
    fingerprint: str


class Requests:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self._as_found: dict[str, dict[str, Any]] = {}  # the columns of those that are locked
        self._as_left: dict[str, dict[str, Any]] = {}  # and of those that have been written

    def get(self, request_id: str) -> Request | None:
        row = _GET.first(self._db, {"request_id": request_id})
        return request_from(row) if row else None

    def lock(self, request_id: str) -> Request | None:
        """Read it, and keep every other transaction from changing it until this one ends."""
        row = _LOCK.first(self._db, {"request_id": request_id})
        return self._locked(row) if row else None

    def lock_if_free(self, request_id: str) -> Request | None:
        """`lock`, but None at once if another transaction has it."""
        row = _LOCK_IF_FREE.first(self._db, {"request_id": request_id})
        return self._locked(row) if row else None

    def _locked(self, row: _AnyRow) -> Request:
        if row.id not in self._as_left:
            self._as_found[row.id] = row._asdict()
        return request_from(row)

    def state_as_found(self, request_id: str) -> str | None:
        """Before this transaction changed it. None if this transaction made it."""
        columns = self._as_found.get(request_id)
        return state_of(columns) if columns else None

    def changes(self) -> dict[str, Change]:
        """By id, each request whose state this transaction has changed."""
        written = {
            request_id: Change(self.state_as_found(request_id), state_of(columns))
            for request_id, columns in self._as_left.items()
        }
        return {request_id: it for request_id, it in written.items() if it.before != it.after}

    def _columns_of(self, request_id: str) -> dict[str, Any]:
        """As they now stand. This locks the request, if the caller has not."""
        if request_id not in self._as_left and request_id not in self._as_found:
            self.lock(request_id)
        return self._as_left.get(request_id) or self._as_found.get(request_id, {})

    def _update(self, request_id: str, values: dict[str, Any]) -> None:
        columns = self._columns_of(request_id)
        self._db.execute(_UPDATE, {"request_id": request_id, **values})
        self._as_left[request_id] = columns | values

    def by_idempotency_key(self, credential: str, key: str) -> tuple[Request, str] | None:
        """The request made under this idempotency key, and its body's fingerprint."""
        row = _BY_IDEMPOTENCY_KEY.first(self._db, {"credential": credential, "key": key})
        return (request_from(row), row.fingerprint) if row else None

    def free_idempotency_key(self, request_id: str, prefix: str) -> None:
        """Let its key open a new request, if the key starts with `prefix`."""
        marked = requests.c.idempotency_key.startswith(prefix, autoescape=True)
        query = update(requests).where(requests.c.id == request_id, marked)
        self._db.execute(query.values(idempotency_key=None))

    def add(self, request: Request, idempotency: Idempotency | None) -> None:
        values = {
            "id": request.id,
            "kind": request.kind,
            "created_at": request.created_at,
            "credential": request.rules.credential,
            "idempotency_key": idempotency.key if idempotency else None,
            "fingerprint": idempotency.fingerprint if idempotency else None,
            "tree": request.rules.tree,
            "payload": request.payload.model_dump_json(),
            "context": request.context.model_dump_json(),
            "rules": request.rules.model_dump_json(),
            "stuck": request.stuck,
            **opening_columns(request),
            **_progress(request),
        }
        _INSERT.run_soon(self._db, values)
        self._as_left[request.id] = values
        self._add_terms(request.id, [*terms_of(request), *closing_terms_of(request)])

    def save(self, request: Request) -> None:
        """Store a pending request's progress. The status check backs up the caller's lock."""
        columns, values = self._columns_of(request.id), _progress(request)
        if _UPDATE_IF_PENDING.run(self._db, {"request_id": request.id, **values}) != 1:
            raise RuntimeError(f"{request.id} is closed, and a closed request never changes")
        self._as_left[request.id] = columns | values
        self._add_terms(request.id, closing_terms_of(request))

    def _add_terms(self, request_id: str, added: list[tuple[str, str]]) -> None:
        for term, value in added:
            _INSERT_TERM.run_soon(self._db, {"id": request_id, "term": term, "value": value})

    def reindex(self, request_id: str) -> None:
        """Update what the queue finds it by. A new stage can change its readers and deadline."""
        request = request_from(_GET.first(self._db, {"request_id": request_id}))
        self._db.execute(_UPDATE, {"request_id": request_id, **expiry_columns(request)})
        readers = (terms.c.request_seq == request.seq, terms.c.term == Term.ROUTED_TO.value)
        self._db.execute(delete(terms).where(*readers))
        if rows := term_rows(request, request.seq):
            self._db.execute(upsertable(self._db, terms).on_conflict_do_nothing(), rows)

    def save_rules(self, request: Request) -> None:
        """With its payload, which says how risky each of its capabilities is."""
        values = {
            "payload": request.payload.model_dump_json(),
            "rules": request.rules.model_dump_json(),
            **rule_columns(request),
        }
        self._update(request.id, values)

    def save_follow_up(self, request: Request) -> None:
        values = {"sequel": request.follow_up.model_dump_json(), "due_at": request.due_at}
        self._update(request.id, values)

    def save_comments(self, request: Request) -> None:
        thread = Thread(comments=request.comments).model_dump_json()
        self._update(request.id, {"comments": thread})

    def move_chats(self, old_prefix: str, new_prefix: str) -> None:
        """Rename the chats that pending requests name."""
        # A quote mark inside JSON text is escaped, so nobody's words can match these.
        old, new = f'"chat":"{old_prefix}', f'"chat":"{new_prefix}'
        names = ("context", "rules")
        has_one = or_(*(requests.c[name].contains(old, autoescape=True) for name in names))
        query = select(requests.c.id).where(_IS_PENDING, has_one).order_by(requests.c.seq)
        for request_id in self._db.scalars(query).all():
            columns = self._columns_of(request_id)
            self._update(request_id, {name: columns[name].replace(old, new) for name in names})

    def save_search_text(self, request: Request) -> None:
        self._db.execute(_UPDATE, {"request_id": request.id, "search": search_text(request)})

    def set_delivery(self, request_id: str, state: DeliveryState) -> None:
        self._db.execute(_UPDATE, {"request_id": request_id, "delivery": state.value})

    def set_stuck(self, request_id: str, stuck: bool) -> None:
        self._db.execute(_UPDATE, {"request_id": request_id, "stuck": stuck})

    def has_due(self, now: datetime) -> bool:
        return _ANY_DUE.first(self._db, {"now": now}) is not None

    def due(self, now: datetime, most: int) -> list[str]:
        """Askers take turns, so that one's many deadlines make no other's late."""
        return [row.id for row in _DUE.rows(self._db, {"now": now, "most": most})]

    def pending_in_tree(self, tree: str, *, lock: bool = False) -> list[Request]:
        query = SELECT_REQUESTS.where(requests.c.tree == tree, _IS_PENDING).order_by(requests.c.seq)
        if lock:
            query = query.with_for_update(key_share=True)
        return [request_from(row) for row in self._db.execute(query)]

    def count_in_tree(self, tree: str) -> list[tuple[str, Status, int]]:
        """How many requests the tree has of each kind and status."""
        groups = (requests.c.kind, requests.c.status)
        query = select(*groups, func.count()).where(requests.c.tree == tree).group_by(*groups)
        return [(kind, Status(status), count) for kind, status, count in self._db.execute(query)]


def _progress(request: Request) -> dict[str, Any]:
    said = request.votes_and_advice
    return {
        "status": request.status.value,
        "expires_at": request.expires_at,
        "stage": request.stage,
        "stage_ends_at": request.stage_ends_at,
        "deliver_at": request.deliver_at,
        "due_at": request.due_at,
        "delivery": request.delivery.value,
        "deliberation": None if said is NO_VOTES_OR_ADVICE else said.model_dump_json(),
        "reminders": request.reminders.model_dump_json() if request.reminders.by_copy else None,
        "closure": request.resolution.model_dump_json() if request.resolution else None,
        **closing_columns(request),
    }


def first_that_fill(rows: Iterable[_AnyRow], characters: int) -> list[_AnyRow]:
    """Up to the request that fills the room. Parsed, it can take twenty times as much."""
    kept = []
    for row in rows:
        kept.append(row)
        texts = (row.payload, row.context, row.deliberation, row.comments, row.closure)
        characters -= sum(len(text or "") for text in texts)
        if characters <= 0:
            break
    return kept


def request_from(row: _AnyRow) -> Request:
    said = row.deliberation
    is_small = len(row.payload) + len(row.context) < _LARGEST_CACHED
    parse = _parse_cached if is_small else _parse_cached.__wrapped__
    payload, context, rules = parse(row.id, row.payload, row.context, row.rules)
    return Request(
        seq=row.seq,
        id=row.id,
        kind=row.kind,
        payload=payload,
        context=context,
        rules=rules,
        created_at=row.created_at,
        expires_at=row.expires_at,
        stage=row.stage,
        stage_ends_at=row.stage_ends_at,
        deliver_at=row.deliver_at,
        delivery=DeliveryState(row.delivery),
        votes_and_advice=VotesAndAdvice.from_stored(said) if said else NO_VOTES_OR_ADVICE,
        comments=Thread.from_stored(row.comments).comments if row.comments else (),
        reminders=Reminders.from_stored(row.reminders) if row.reminders else NO_REMINDERS,
        resolution=Resolution.from_stored(row.closure) if row.closure else None,
        follow_up=FollowUp.from_stored(row.sequel) if row.sequel else NO_FOLLOW_UP,
        stuck=row.stuck,
    )


@lru_cache(maxsize=512)
def _parse_cached(
    request_id: str, payload: str, context: str, rules: str
) -> tuple[Payload, Context, Rules]:
    """A request is read several times in quick succession, and these fields never change."""
    return Payload.from_stored(payload), Context.from_stored(context), Rules.from_stored(rules)


class PendingCounts:
    """On PostgreSQL a key's writers queue for its row, each until it has committed.

    So where it can be, a change is sent together with COMMIT, and its result is not waited for.
    """

    def __init__(self, db: Connection) -> None:
        self._db = db

    def move(self, owner: str, change: int) -> int:
        """Return the new count."""
        return int(_MOVE.first(self._db, {"owner": owner, "change": change}).pending)

    def add_one(self, owner: str, most: int) -> bool:
        """False if that makes more than `most`."""
        if is_postgres(self._db) and self._count(owner) + _AMPLE_ROOM < most:
            _MOVE.run_soon(self._db, {"owner": owner, "change": +1})
            _CONFLICT_IF_OVER.run_soon(self._db, {"owner": owner, "most": most})
            return True
        return self.move(owner, +1) <= most

    def remove_one(self, owner: str) -> None:
        _MOVE.run_soon(self._db, {"owner": owner, "change": -1})

    def _count(self, owner: str) -> int:
        row = _COUNT.first(self._db, {"owner": owner})
        return int(row.pending) if row else 0
