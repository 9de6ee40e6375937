"""Agents, and the hashes of their tokens."""

from sqlalchemy import Connection, bindparam, insert, select, update

from gateway.model.agents import Agent
from gateway.store.prepared import Prepared
from gateway.store.schema import agents
from gateway.store.statements import lock_name

_RECORDS = select(agents.c.record)
_GET = _RECORDS.where(agents.c.id == bindparam("id"))
_BY_TOKEN = Prepared(_RECORDS.where(agents.c.token_hash == bindparam("token_hash")))


class Agents:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def get(self, agent_id: str) -> Agent | None:
        record = self._db.scalar(_GET, {"id": agent_id})
        return Agent.from_stored(record) if record else None

    def holding(self, token_hash: str) -> Agent | None:
        row = _BY_TOKEN.first(self._db, {"token_hash": token_hash})
        return Agent.from_stored(row.record) if row else None

    def in_tree(self, tree: str) -> list[Agent]:
        records = self._db.scalars(_RECORDS.where(agents.c.tree == tree))
        return [Agent.from_stored(record) for record in records]

    def lock_tree(self, tree: str) -> None:
        """Let one transaction at a time ask, register or end within a tree."""
        lock_name(self._db, f"tree {tree}")

    def add(self, agent: Agent, token_hash: str) -> None:
        row = {"id": agent.id, "tree": agent.tree, "record": agent.model_dump_json()}
        place = {"owner": agent.owner, "session_id": agent.session_id, "run_id": agent.run_id}
        self._db.execute(insert(agents), {**row, **place, "token_hash": token_hash})

    def save(self, agent: Agent, token_hash: str | None) -> None:
        """The token that it had stops working."""
        row = {"record": agent.model_dump_json(), "session_id": agent.session_id}
        query = update(agents).where(agents.c.id == agent.id)
        self._db.execute(query, {**row, "token_hash": token_hash})

    def end(self, ended: Agent) -> None:
        self.save(ended, token_hash=None)
