"""Held calls with their encrypted results, pinned tools, and how each replica's gates are doing."""

import json
from collections.abc import Iterable
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select, update

from gateway.features.monitoring.sql import ReplicaReports
from gateway.frontends.gates.model import (
    CallState,
    Definition,
    GatesReport,
    HeldCall,
    Pin,
    PinState,
)
from gateway.infra.db.facts import Facts
from gateway.infra.db.schema import gate_calls, gate_tools
from gateway.infra.db.statements import lock_name
from gateway.model.secrets import Encrypted

_call = gate_calls.c
_SELECT_CALLS = select(*(_call[field.name] for field in fields(HeldCall)))


class HeldCalls:
    """Lock a call's request before you save the call."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def lock_digest(self, digest: str) -> None:
        """So that two of the same call, sent at once, open one request."""
        lock_name(self._db, f"gate call {digest}")

    def get(self, request_id: str) -> HeldCall | None:
        return self._one(_call.request_id == request_id)

    def by_digest(self, digest: str) -> HeldCall | None:
        return self._one(_call.digest == digest)

    def running(self) -> list[HeldCall]:
        rows = self._db.execute(_SELECT_CALLS.where(_call.state == CallState.RUNNING))
        return [_call_from(row) for row in rows]

    def add(self, held: HeldCall, digest: str) -> None:
        """It takes the digest over from any earlier call."""
        self._db.execute(update(gate_calls).where(_call.digest == digest).values(digest=None))
        self._db.execute(insert(gate_calls).values(**asdict(held), digest=digest))

    def save(self, held: HeldCall) -> None:
        values = asdict(held)
        self._update(values.pop("request_id"), **values)

    def keep_result(self, result: Encrypted) -> None:
        values = {"key_id": result.key_id, "nonce": result.nonce, "result": result.ciphertext}
        self._update(result.request_id, **values)

    def result(self, request_id: str) -> Encrypted | None:
        query = select(_call.key_id, _call.nonce, _call.result)
        row = self._db.execute(query.where(_call.request_id == request_id)).first()
        return Encrypted(request_id, *row) if row and row.key_id else None

    def delete_expired(self, now: datetime) -> None:
        self._db.execute(delete(gate_calls).where(_call.expires_at <= now))

    def _one(self, condition: ColumnElement[bool]) -> HeldCall | None:
        row = self._db.execute(_SELECT_CALLS.where(condition)).first()
        return _call_from(row) if row else None

    def _update(self, request_id: str, **values: Any) -> None:
        self._db.execute(update(gate_calls).where(_call.request_id == request_id).values(values))


def _call_from(row: Row[*tuple[Any, ...]]) -> HeldCall:
    return HeldCall(**{**row._asdict(), "state": CallState(row.state)})


class Pins:
    def __init__(self, db: Connection, gate: str) -> None:
        self._db, self._gate = db, gate
        self._is_ours = gate_tools.c.gate == gate

    def lock_and_note_listing(self) -> bool:
        """Whether this is the first time that the gate's tools are listed, even if it has none."""
        fact, facts = f"tools of gate {self._gate}", Facts(self._db)
        lock_name(self._db, fact)
        is_first = facts.get(fact) is None
        if is_first:
            facts.set(fact, "pinned")
        return is_first

    def oldest_first(self) -> list[Pin]:
        query = select(gate_tools).where(self._is_ours).order_by(gate_tools.c.seen_at)
        return [
            Pin(Definition(json.loads(row.definition), row.digest), PinState(row.state))
            for row in self._db.execute(query)
        ]

    def add(
        self, tools: Iterable[Definition], state: PinState, request_id: str | None, now: datetime
    ) -> None:
        shared = {"gate": self._gate, "state": state, "request_id": request_id, "seen_at": now}
        rows = [
            {**shared, "digest": it.digest, "definition": json.dumps(it.listed)} for it in tools
        ]
        if rows:
            self._db.execute(insert(gate_tools), rows)

    def settle(self, request_id: str, state: PinState) -> None:
        asked_about = gate_tools.c.request_id == request_id
        self._db.execute(update(gate_tools).where(self._is_ours, asked_about).values(state=state))

    def forget_refused(self) -> None:
        is_refused = gate_tools.c.state == PinState.REFUSED
        self._db.execute(delete(gate_tools).where(self._is_ours, is_refused))


def gates_reports(db: Connection) -> ReplicaReports[GatesReport]:
    return ReplicaReports(db, "gates", GatesReport)
