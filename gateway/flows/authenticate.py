"""Who holds a bearer token."""

from dataclasses import replace
from functools import partial

from gateway.core.context import AppContext
from gateway.core.logic.limits import role_named
from gateway.core.reading import as_of_now
from gateway.core.sql.tables import Tables
from gateway.features.agents.logic import outlived_its_key
from gateway.features.agents.sql import Agents
from gateway.features.grants.logic import holder_of
from gateway.features.grants.sql import Grants
from gateway.features.secrets.scrubbing import held_by_agent, held_by_key
from gateway.model import clock
from gateway.model.actors import (
    API,
    Actor,
    Agent,
    AgentActor,
    Asker,
    KeyActor,
    PersonActor,
    SupervisorActor,
)
from gateway.model.capabilities import OUR_CAPABILITIES
from gateway.model.errors import UnauthorizedError
from gateway.model.settings import Key
from gateway.model.tokens import TOKEN_PREFIX, hash_token


class Credentials:
    def __init__(self, ctx: AppContext) -> None:
        self._ctx = ctx
        self._hashed: tuple[Key, ...] = ()
        self._keys_by_hash: dict[str, Key] = {}

    async def authenticate(
        self, token: str, *, with_grants: bool = True, only_reads: bool = False
    ) -> Actor:
        """Without its grants, a model's credential holds only what its role does."""
        token_hash = hash_token(token)
        if key := self._key_with(token_hash):
            actor = self._holder_of(key)
            if isinstance(actor, KeyActor) and not only_reads:
                actor = await self._ctx.read(partial(self._with_secrets, actor), by_key=True)
            if with_grants and isinstance(actor, KeyActor) and key.model:
                return await self._ctx.read(partial(_with_grants, actor), by_key=True)
            return actor
        if token.startswith(TOKEN_PREFIX):
            agent = await self._ctx.read(
                partial(self._agent_holding, token_hash, with_grants), by_key=True
            )
            if agent:
                return agent
        raise UnauthorizedError(
            "That token is not one of this gateway's keys, or its agent or turn has ended."
        )

    def as_of_now(self, actor: Actor) -> Actor:
        return as_of_now(self._ctx, actor)

    def _key_with(self, token_hash: str) -> Key | None:
        """Looking up by hash leaks nothing of a token through timing."""
        keys = self._ctx.config.keys
        if keys is not self._hashed:
            self._hashed, self._keys_by_hash = keys, {hash_token(key.token): key for key in keys}
        return self._keys_by_hash.get(token_hash)

    def _holder_of(self, key: Key) -> Actor:
        if key.person is not None:
            person = self._ctx.config.listed(key.person)
            if person is None:
                raise UnauthorizedError("This key's person has been removed from the config.")
            return PersonActor(person, API, key)
        if key.supervisor:
            return SupervisorActor(key, key.supervisor)
        return KeyActor(key, role_named(self._ctx.brain(), key.role))

    def _with_secrets(self, actor: KeyActor, tables: Tables) -> KeyActor:
        return replace(actor, secrets=held_by_key(actor.key.name, tables, self._ctx.cipher))

    def _agent_holding(self, token_hash: str, with_grants: bool, tables: Tables) -> Asker | None:
        found = Agents(tables.db).by_token(token_hash)
        if found is None:
            return None
        agent, digest = found
        # A replica with an older config may have registered it since this one started.
        if outlived_its_key(agent, digest, self._ctx.config, self._ctx.cipher):
            raise UnauthorizedError("The key behind this agent is gone, or has a new token.")
        actor = self._as_actor(agent, tables)
        return _with_grants(actor, tables) if with_grants else actor

    def _as_actor(self, agent: Agent, tables: Tables) -> AgentActor:
        key = self._ctx.config.key(agent.owner)
        secrets = held_by_agent(agent, tables, self._ctx.cipher)
        return AgentActor(agent, role_named(self._ctx.brain(), agent.role), key, secrets=secrets)


def _with_grants(asker: Asker, tables: Tables) -> Asker:
    """Read at every call, so a grant counts from the next call on, and so does its end."""
    return replace(
        asker, granted=Grants(tables.db).held(holder_of(asker), OUR_CAPABILITIES, clock.now())
    )
