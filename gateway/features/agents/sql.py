"""The agents table: each agent, the hash of its token, and the digest of its key's token."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, bindparam, insert, select, update

from gateway.infra.db.prepared import Prepared
from gateway.infra.db.schema import agents
from gateway.infra.db.statements import lock_name
from gateway.model.actors import Agent

_RECORDS = select(agents.c.record)
_GET = _RECORDS.where(agents.c.id == bindparam("id"))
_BY_TOKEN = Prepared(
    select(agents.c.record, agents.c.key_digest).where(
        agents.c.token_hash == bindparam("token_hash")
    )
)
_NOT_RECORDED = ""


class Agents:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, agent_id: str) -> Agent | None:
        record = self._db.scalar(_GET, {"id": agent_id})
        return Agent.from_stored(record) if record else None

    def by_token(self, token_hash: str) -> tuple[Agent, str | None] | None:
        """The agent, and the digest of the key's token that it was registered under."""
        row = _BY_TOKEN.first(self._db, {"token_hash": token_hash})
        return (Agent.from_stored(row.record), row.key_digest) if row else None

    def in_tree(self, tree: str) -> list[Agent]:
        records = self._db.scalars(_RECORDS.where(agents.c.tree == tree))
        return [Agent.from_stored(record) for record in records]

    def lock_tree(self, tree: str) -> None:
        """Let one transaction at a time ask, register or end within a tree."""
        lock_name(self._db, f"tree {tree}")

    def add(self, agent: Agent, token_hash: str, key_digest: str | None) -> None:
        row = {"id": agent.id, "tree": agent.tree, "record": agent.model_dump_json()}
        place = {"owner": agent.owner, "session_id": agent.session_id, "run_id": agent.run_id}
        tokens = {"token_hash": token_hash, "key_digest": key_digest}
        self._db.execute(insert(agents), {**row, **place, **tokens})

    def save(self, agent: Agent, token_hash: str | None) -> None:
        """The token that it had stops working. With no `token_hash`, it has no token."""
        row = {"record": agent.model_dump_json(), "session_id": agent.session_id}
        query = update(agents).where(agents.c.id == agent.id)
        self._db.execute(query, {**row, "token_hash": token_hash})

    def key_digest(self, agent_id: str) -> str | None:
        query = select(agents.c.key_digest).where(agents.c.id == agent_id)
        digest: str | None = self._db.scalar(query)
        return digest

    def set_key_digest(self, agent_id: str, digest: str) -> None:
        self._db.execute(update(agents).where(agents.c.id == agent_id).values(key_digest=digest))

    def fill_in_key_digest(self, owner: str, digest: str) -> None:
        """Give this digest to the key's agents that were stored without one."""
        lacking = (agents.c.key_digest == _NOT_RECORDED, agents.c.owner == owner)
        self._db.execute(update(agents).where(*lacking).values(key_digest=digest))

    def trees_with_old_digests(self, current: Collection[str], most: int) -> set[str]:
        return set(
            self._db.scalars(select(agents.c.tree).where(_has_old_digest(current)).limit(most))
        )

    def clear_old_digests(self, tree: str, current: Collection[str]) -> list[Agent]:
        """Clear each key digest in the tree that is not current, and return those agents."""
        clearing = update(agents).where(agents.c.tree == tree, _has_old_digest(current))
        records = self._db.scalars(clearing.values(key_digest=None).returning(agents.c.record))
        return [Agent.from_stored(record) for record in records]


def _has_old_digest(current: Collection[str]) -> ColumnElement[bool]:
    return agents.c.key_digest.is_not(None) & agents.c.key_digest.not_in(current)
