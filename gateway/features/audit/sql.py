"""The chain, and requests and steps exactly as they are stored."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    TypeDecorator,
    bindparam,
    exists,
    func,
    insert,
    select,
    type_coerce,
)

from gateway.core.logic.seals import RECORDED_COLUMNS, StoredStep, state_of
from gateway.features.audit.model import START, Link, LinkKind, Record, SealedStep
from gateway.infra.db.prepared import Prepared
from gateway.infra.db.schema import chain, requests, steps
from gateway.infra.db.statements import lock_name


def _raw(column: Column[Any]) -> ColumnElement[Any]:
    """A time stays a number, as one that was tampered with may be no time at all."""
    is_time = isinstance(column.type, TypeDecorator)
    return type_coerce(column, BigInteger).label(column.name) if is_time else column


_REQUESTS = select(requests.c.seq, *(_raw(requests.c[name]) for name in RECORDED_COLUMNS))
_STEPS = select(
    steps.c.id, *(_raw(steps.c[name]) for name in StoredStep._fields), steps.c.seal
).order_by(steps.c.id)
_LINKS = select(chain).order_by(chain.c.position)
_STEPS_AFTER = Prepared(_STEPS.where(steps.c.id > bindparam("after")).limit(bindparam("most")))
_LAST_LINK = Prepared(select(chain).order_by(chain.c.position.desc()).limit(1))
_ADD_LINK = Prepared(insert(chain))

_other = chain.alias("other")
_OF_THE_SAME = _other.c.request_id == chain.c.request_id
_HAS_LOST_ITS_REQUEST = (
    chain.c.kind != LinkKind.BREAK.value,
    ~exists().where(requests.c.id == chain.c.request_id),
    ~exists().where(_OF_THE_SAME, _other.c.kind == LinkKind.DELETED.value),
    ~exists().where(_OF_THE_SAME, _other.c.position < chain.c.position),
)


class Chain:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def lock(self) -> None:
        """No caller waits for this lock: only what adds links takes it."""
        lock_name(self._db, "chain")

    def last(self) -> Link:
        row = _LAST_LINK.first(self._db, {})
        return Link(*row) if row else START

    def add(self, link: Link) -> None:
        _ADD_LINK.run_soon(self._db, link._asdict())

    def after(self, position: int | None, most: int) -> list[Link]:
        query = _LINKS if position is None else _LINKS.where(chain.c.position > position)
        return [Link(*row) for row in self._db.execute(query.limit(most))]

    def without_request(self, first: int, last: int) -> list[Link]:
        """Among these positions, the first link of each request that has gone with no word."""
        query = _LINKS.where(chain.c.position.between(first, last), *_HAS_LOST_ITS_REQUEST)
        return [Link(*row) for row in self._db.execute(query)]

    def steps_after(self, step_id: int, most: int) -> list[SealedStep]:
        rows = _STEPS_AFTER.rows(self._db, {"after": step_id, "most": most})
        return list(map(_step_from, rows))


class Records:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def count(self) -> int:
        return self._db.scalar(select(func.count()).select_from(requests)) or 0

    def after(self, seq: int | None, most: int) -> tuple[list[Record], int | None]:
        """In the order of creation, with the `seq` from which to go on."""
        query = _REQUESTS if seq is None else _REQUESTS.where(requests.c.seq > seq)
        states = {}
        for row in self._db.execute(query.order_by(requests.c.seq).limit(most)):
            states[row.id], seq = state_of(row._asdict()), row.seq
        return self.in_states(states), seq

    def named(self, ids: Collection[str]) -> list[Record]:
        rows = self._db.execute(_REQUESTS.where(requests.c.id.in_(ids)))
        return self.in_states({row.id: state_of(row._asdict()) for row in rows})

    def in_states(self, states: dict[str, str]) -> list[Record]:
        """The links are read first, so that each one's step is there to be read after it."""
        links, timelines = defaultdict(list), defaultdict(list)
        for row in self._db.execute(_LINKS.where(chain.c.request_id.in_(states))).all():
            link = Link(*row)
            links[link.request_id].append(link)
        for row in self._db.execute(_STEPS.where(steps.c.request_id.in_(states))).all():
            step = _step_from(row)
            timelines[step.content.request_id].append(step)
        return [Record(it, state, timelines[it], links[it]) for it, state in states.items()]


def _step_from(row: Sequence[Any]) -> SealedStep:
    step_id, *content, seal = row
    return SealedStep(step_id, StoredStep(*content), seal)
