"""Signing in to the inbox: a one-time link is exchanged for a session."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from gateway.model import clock
from gateway.model.actors import INBOX, PersonActor
from gateway.model.errors import UnauthorizedError
from gateway.model.settings import Person
from gateway.model.tokens import hash_token, new_token
from gateway.services.core import Core
from gateway.store.sign_ins import Purpose
from gateway.store.tx import Tx

LINK_MINUTES = 10
SESSION_LIFE = timedelta(days=30)

_DEAD_LINK = "This sign-in link has been used, or has expired."
_NO_SESSION = "You are not signed in."


@dataclass(frozen=True, slots=True)
class SignInLink:
    url: str = field(repr=False)
    expires_at: datetime


class SignIn:
    def __init__(self, core: Core) -> None:
        self._config = core.config
        self._store = core.store

    async def new_link(self, person: Person) -> SignInLink:
        token, now = new_token("link"), clock.now()
        expires_at = now + timedelta(minutes=LINK_MINUTES)

        def add(tx: Tx) -> None:
            tx.sign_ins.forget_expired(now)
            tx.sign_ins.add(Purpose.LINK, hash_token(token), person.name, expires_at)

        await self._store.write(add)
        return SignInLink(f"{self._config.server.url}/login/{token}", expires_at)

    async def invited_by(self, link_token: str) -> Person:
        """Whom the link would sign in. Looking spends nothing, as chat apps open links unasked."""
        return self._listed(await self._holder(Purpose.LINK, link_token), _DEAD_LINK)

    async def spend(self, link_token: str) -> str:
        """Returns the new session's token."""
        session, now = new_token("session"), clock.now()

        def exchange(tx: Tx) -> None:
            name = tx.sign_ins.take(Purpose.LINK, hash_token(link_token), now)
            person = self._listed(name, _DEAD_LINK)
            tx.sign_ins.add(Purpose.SESSION, hash_token(session), person.name, now + SESSION_LIFE)

        await self._store.write(exchange)
        return session

    async def authenticate(self, session: str) -> PersonActor:
        name = await self._holder(Purpose.SESSION, session)
        return PersonActor(self._listed(name, _NO_SESSION), INBOX)

    async def sign_out(self, session: str) -> None:
        token_hash, now = hash_token(session), clock.now()
        await self._store.write(lambda tx: tx.sign_ins.take(Purpose.SESSION, token_hash, now))

    async def forget_removed_people(self) -> None:
        """So that their sessions stay dead if the name is later given to someone else."""
        names = [person.name for person in self._config.people]
        await self._store.write(lambda tx: tx.sign_ins.forget_all_but(names))

    async def _holder(self, purpose: Purpose, token: str) -> str | None:
        token_hash, now = hash_token(token), clock.now()
        return await self._store.glance(lambda tx: tx.sign_ins.holder(purpose, token_hash, now))

    def _listed(self, name: str | None, refusal: str) -> Person:
        person = self._config.listed(name) if name else None
        if person is None:
            raise UnauthorizedError(refusal)
        return person
