"""A long history of requests, written straight into a new SQLite database.

The real code makes a few thousand closed requests, as patterns. SQL copies them, each copy with its
own id, run and times; a longer history reaches further back, at the same rate a day. The real code
then opens the pending ones.
"""

import asyncio
import random
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.core.context import AppContext
from gateway.core.decisions import cancel_request
from gateway.flows.answer_request import answer_request
from gateway.flows.open_request import open_request
from gateway.infra.db.opening import SQLITE_FILE
from gateway.model.actors import API, KeyActor, PersonActor
from gateway.model.asks import Ask
from gateway.model.brain import DEFAULT_ROLE
from gateway.model.responses import Response

PATTERNS = 4000
A_DAY = 2000
RUN_LENGTH = 20

_AGE_MS = f"((:total - n) * {86_400_000 // A_DAY})"
_ID = "printf('hitl_%020x', n * 2654435761 % 4294967296)"  # unique, and in no order
_RUN = f"'run-' || (n / {RUN_LENGTH})"
_TIMES = ("created_at", "expires_at", "decided_at", "expiry_order", "risk_order")
_CHANGED = {
    "seq": "n",
    "id": _ID,
    "run_id": _RUN,
    "context": f"json_set(context, '$.runId', {_RUN})",
    **{column: f"{column} - {_AGE_MS}" for column in _TIMES},
}
_NUMBERS = (
    "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT :total)"
)
_PATTERN = "(n % :patterns + 1)"


def seed(config_path: Path, total: int, pending: int) -> None:
    loaded = LoadedConfig.load(config_path)
    patterns = min(PATTERNS, total)
    asyncio.run(_make_requests(loaded, patterns, close=True))
    with closing(sqlite3.connect(loaded.config.data_dir / SQLITE_FILE)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        db.execute("PRAGMA cache_size = -1000000")
        with db:
            _multiply(db, patterns, total - pending)
        db.execute("PRAGMA journal_mode = WAL")  # or the gateway would take it for a backup
    asyncio.run(_make_requests(loaded, pending, close=False))


async def _make_requests(loaded: LoadedConfig, count: int, *, close: bool) -> None:
    # Opening it as a gateway does, once the copies are there, chains them as history.
    async with assembled(loaded, serving=not close) as components:
        await asyncio.gather(
            *(_make_request(components.ctx, number, close) for number in range(count))
        )


async def _make_request(ctx: AppContext, number: int, close: bool) -> None:
    chance = random.Random(number)
    askers = [key for key in ctx.config.keys if key.person is None]
    asker = KeyActor(askers[number % len(askers)], DEFAULT_ROLE)
    fields = _fields(chance, number)
    request = (await open_request(ctx, asker, Ask.model_validate(fields))).request
    if not close:
        return
    if chance.random() < 0.05:
        await cancel_request(ctx, asker, request.id)
        return
    is_approval = request.kind == "approval"
    response = Response(action_id="approve") if is_approval else Response(custom_reply="eu-west")
    await answer_request(ctx, PersonActor(ctx.config.primary_owner, API), request.id, response)


def _fields(chance: random.Random, number: int) -> dict[str, Any]:
    question = {"kind": "question", "questions": [{"question": "Which region?"}]}
    return {
        **({"kind": "approval"} if chance.random() < 0.7 else question),
        "title": f"Deploy service {number} to production?",
        "message": "The release passed its checks in staging. " * 3,
        "risk": chance.choice(["safe", "moderate", "moderate", "dangerous"]),
        "expiresInMs": chance.choice([None, 3_600_000, 7 * 86_400_000]),
        "producer": f"producer-{chance.randrange(10)}",
        "agentId": f"agent-{chance.randrange(50)}",
        "tags": [f"tag-{chance.randrange(20)}"],
        "addressee": "member" if number % 7 == 0 else None,
    }


def _multiply(db: sqlite3.Connection, patterns: int, total: int) -> None:
    for table in ("requests", "terms", "steps"):
        db.execute(f"CREATE TEMP TABLE pattern_{table} AS SELECT * FROM {table}")
        db.execute(f"DELETE FROM {table}")
    columns = [column[1] for column in db.execute("PRAGMA table_info(requests)")]
    copied = ", ".join(_CHANGED.get(column, column) for column in columns)
    statements = (
        f"INSERT INTO requests SELECT {copied} "
        f"FROM numbers CROSS JOIN pattern_requests ON seq = {_PATTERN}",
        "INSERT INTO terms SELECT n, term, value "
        f"FROM numbers CROSS JOIN pattern_terms ON request_seq = {_PATTERN}",
        "INSERT INTO steps (request_id, type, at, actor, surface, detail) "
        f"SELECT {_ID}, type, at - {_AGE_MS}, actor, surface, detail "
        f"FROM numbers CROSS JOIN pattern_requests AS request ON seq = {_PATTERN} "
        "CROSS JOIN pattern_steps ON request_id = request.id",
    )
    db.execute("CREATE INDEX pattern_by_seq ON pattern_requests (seq)")
    db.execute("CREATE INDEX pattern_terms_by_seq ON pattern_terms (request_seq)")
    db.execute("CREATE INDEX pattern_steps_by_request ON pattern_steps (request_id)")
    for statement in statements:
        db.execute(f"{_NUMBERS} {statement}", {"patterns": patterns, "total": total})
