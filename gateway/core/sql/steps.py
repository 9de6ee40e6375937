"""The steps of each request's timeline. Read in commit order, they are also the event stream."""

import json
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select

from gateway.core.logic.ask_redaction import KeyedDigest
from gateway.core.logic.seals import Change, StoredStep, Unlisted, new_seal
from gateway.core.sql.requests import SELECT_REQUESTS, first_that_fill, request_from
from gateway.infra.db.prepared import InsertInCommitOrder, Prepared
from gateway.infra.db.schema import requests, steps
from gateway.model.events import Step, StepType
from gateway.model.requests import Request

_STEP_COLUMNS = (steps.c.type, steps.c.at, steps.c.actor, steps.c.surface, steps.c.detail)
_INSERT = InsertInCommitOrder(steps)
_TIMELINE = Prepared(
    select(*_STEP_COLUMNS)
    .where(steps.c.request_id == bindparam("id"), *(steps.c.type != it.value for it in Unlisted))
    .order_by(steps.c.id)
)
_AFTER = (
    SELECT_REQUESTS.add_columns(steps.c.id.label("position"), *_STEP_COLUMNS)
    .join_from(steps, requests)
    .where(steps.c.id > bindparam("after"), steps.c.type.in_(bindparam("types", expanding=True)))
    .order_by(steps.c.id)
    .limit(bindparam("most"))
)


class Timelines:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def append(self, new_steps: Sequence[StoredStep], digest: KeyedDigest) -> None:
        """Call it last in a transaction: it takes the lock at which all commits take turns."""
        for step in new_steps:
            _INSERT.run_soon(self._db, {**step._asdict(), "seal": new_seal(step, digest)})

    def timeline(self, request_id: str) -> list[Step]:
        return [_step_from(row) for row in _TIMELINE.rows(self._db, {"id": request_id})]

    def after(
        self, position: int, types: Collection[StepType], most: int, characters: int
    ) -> list[tuple[int, Step, Request]]:
        wanted = {"after": position, "types": [it.value for it in types], "most": most}
        with self._db.execute(_AFTER, wanted) as found:
            rows = first_that_fill(found, characters)
        return [(row.position, _step_from(row), request_from(row)) for row in rows]

    def last_position(self) -> int:
        return self._db.scalar(select(func.max(steps.c.id))) or 0


def steps_to_store(
    new_steps: Sequence[tuple[str, Step]], changes: Mapping[str, Change], now: datetime
) -> list[StoredStep]:
    """Each change goes on its request's last step, or else on one that no timeline shows."""
    stored = [_as_stored(request_id, step) for request_id, step in new_steps]
    last = {step.request_id: place for place, step in enumerate(stored)}
    for request_id, change in changes.items():
        if request_id not in last:
            stored.append(StoredStep(request_id, Unlisted.AMENDED.value, now))
        place = last.get(request_id, -1)
        stored[place] = stored[place]._replace(state_before=change.before, state_after=change.after)
    return stored


def _as_stored(request_id: str, step: Step) -> StoredStep:
    detail = json.dumps(step.detail) if step.detail else None
    return StoredStep(request_id, step.type.value, step.at, step.by, step.surface, detail)


def _step_from(row: Row[*tuple[Any, ...]]) -> Step:
    detail = json.loads(row.detail) if row.detail else {}
    return Step(StepType(row.type), row.at, row.actor, row.surface, detail)
