"""The tables of sessions and their turns."""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, insert, select, update

from gateway.frontends.turns.model import Session, Turn, TurnStatus
from gateway.infra.db.prepared import Prepared
from gateway.infra.db.schema import sessions, turns
from gateway.infra.db.statements import lock_name

_SESSIONS = select(sessions.c.record)
_TURNS = select(turns.c.record)

_DUE = Prepared(
    select(sessions.c.id).where(sessions.c.due_at <= bindparam("now")).limit(bindparam("most"))
)


class Sessions:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, session_id: str) -> Session | None:
        return self._one(_SESSIONS.where(sessions.c.id == session_id))

    def lock(self, session_id: str) -> Session | None:
        return self._locked(sessions.c.id == session_id)

    def lock_awaiting(self, request_id: str) -> Session | None:
        return self._locked(sessions.c.awaits == request_id)

    def of_agent(self, agent_id: str) -> Session | None:
        return self._one(_SESSIONS.where(sessions.c.agent_id == agent_id))

    def lock_latest(self, origin: str, key: str) -> Session | None:
        """The newest session with this key. No other transaction can open one until this ends."""
        lock_name(self._db, f"session:{origin}:{key}")
        query = _SESSIONS.where(sessions.c.origin == origin, sessions.c.key == key)
        return self._one(query.order_by(sessions.c.seq.desc()).limit(1))

    def newest(self, most: int) -> list[Session]:
        records = self._db.scalars(_SESSIONS.order_by(sessions.c.seq.desc()).limit(most))
        return [Session.from_stored(record) for record in records]

    def add(self, session: Session) -> None:
        names = {"id": session.id, "origin": session.origin, "key": session.key}
        row = {**names, "agent_id": session.agent_id, **_session_columns(session)}
        self._db.execute(insert(sessions), row)

    def save(self, session: Session) -> None:
        self._db.execute(
            update(sessions).where(sessions.c.id == session.id), _session_columns(session)
        )

    def due(self, now: datetime, most: int) -> list[str]:
        return [row.id for row in _DUE.rows(self._db, {"now": now, "most": most})]

    def prune(self, idle_before: datetime, most: int) -> int:
        """Delete idle sessions with their turns, and return how many were old enough."""
        is_old = sessions.c.idle_since < idle_before
        ids = self._db.scalars(select(sessions.c.id).where(is_old).limit(most)).all()
        self._db.execute(delete(sessions).where(sessions.c.id.in_(ids), is_old))
        return len(ids)

    def _locked(self, condition: ColumnElement[bool]) -> Session | None:
        return self._one(_SESSIONS.where(condition).with_for_update(key_share=True))

    def _one(self, query: Select[Any]) -> Session | None:
        record = self._db.scalar(query)
        return Session.from_stored(record) if record else None


class Turns:
    """A turn changes only under its session's lock."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, turn_id: str) -> Turn | None:
        return self._first(turns.c.id == turn_id)

    def lock_idempotency_key(self, idempotency_key: str) -> None:
        """Call it before locking any session. A racing repeat then finds the first call's turn."""
        lock_name(self._db, f"turn:{idempotency_key}")

    def by_idempotency_key(self, idempotency_key: str) -> Turn | None:
        return self._first(turns.c.idempotency_key == idempotency_key)

    def that_asked(self, request_id: str) -> Turn | None:
        return self._first(turns.c.asked == request_id)

    def at(self, session_id: str, position: int) -> Turn | None:
        return self._first(turns.c.session_id == session_id, turns.c.position == position)

    def next_queued(self, session_id: str) -> Turn | None:
        is_queued = turns.c.status == TurnStatus.QUEUED.value
        return self._first(turns.c.session_id == session_id, is_queued)

    def of_session(self, session_id: str) -> list[Turn]:
        query = _TURNS.where(turns.c.session_id == session_id).order_by(turns.c.position)
        return [Turn.from_stored(record) for record in self._db.scalars(query)]

    def add(self, turn: Turn) -> None:
        place = {"id": turn.id, "session_id": turn.session_id, "position": turn.position}
        self._db.execute(insert(turns), {**place, **_turn_columns(turn)})

    def save(self, turn: Turn) -> None:
        self._db.execute(update(turns).where(turns.c.id == turn.id), _turn_columns(turn))

    def _first(self, *conditions: ColumnElement[bool]) -> Turn | None:
        record = self._db.scalar(_TURNS.where(*conditions).order_by(turns.c.position).limit(1))
        return Turn.from_stored(record) if record else None


def _session_columns(session: Session) -> dict[str, Any]:
    is_idle = session.current is None and session.awaits is None
    return {
        "awaits": session.awaits,
        "due_at": session.due_at,
        "idle_since": session.active_at if is_idle else None,
        "record": session.model_dump_json(),
    }


def _turn_columns(turn: Turn) -> dict[str, Any]:
    return {
        "status": turn.status.value,
        "asked": turn.asked.request_id if turn.asked else None,
        "idempotency_key": turn.prompt.idempotency_key,
        "record": turn.model_dump_json(),
    }
