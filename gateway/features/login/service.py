"""Logging in to the inbox: a one-time link is exchanged for a session."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from gateway.core.context import AppContext
from gateway.core.sql.tables import Tables
from gateway.features.login.sql import Logins, Purpose, Visitor
from gateway.model import clock
from gateway.model.actors import INBOX, PersonActor
from gateway.model.errors import UnauthorizedError
from gateway.model.settings import Config, Person
from gateway.model.tokens import hash_token, new_token

LINK_MINUTES = 10
_SESSION_LIFE = timedelta(days=30)
_GUEST_LIFE = timedelta(hours=12)

_SPENT_LINK = "This sign-in link has been used, or has expired."
_NO_SESSION = "You are not signed in."


@dataclass(frozen=True, slots=True)
class LoginLink:
    url: str = field(repr=False)
    expires_at: datetime


@dataclass(frozen=True, slots=True)
class Session:
    token: str = field(repr=False)
    life: timedelta
    landing: str | None


async def new_login_link(ctx: AppContext, person: Person) -> LoginLink:
    visitor = Visitor(person.name)
    return await ctx.write(lambda txn: issue_link(txn, ctx.config, visitor))


def issue_link(tables: Tables, config: Config, visitor: Visitor) -> LoginLink:
    token, now = new_token("link"), clock.now()
    expires_at = now + timedelta(minutes=LINK_MINUTES)
    Logins(tables.db).forget_expired(now)
    Logins(tables.db).add(Purpose.LINK, hash_token(token), visitor, expires_at)
    return LoginLink(f"{config.server.url}/login/{token}", expires_at)


async def person_of_link(ctx: AppContext, link_token: str) -> Person:
    """Whom the link would sign in. This does not spend it, as chat apps open links unasked."""
    return _actor_or_refuse(
        ctx, await _find_visitor(ctx, Purpose.LINK, link_token), _SPENT_LINK
    ).person


async def log_in(ctx: AppContext, link_token: str) -> Session:
    token, now = new_token("session"), clock.now()

    def exchange(tables: Tables) -> Session:
        visitor = Logins(tables.db).consume(Purpose.LINK, hash_token(link_token), now)
        if visitor is None:
            raise UnauthorizedError(_SPENT_LINK)
        life = (
            _GUEST_LIFE
            if _actor_or_refuse(ctx, visitor, _SPENT_LINK).only_request
            else _SESSION_LIFE
        )
        Logins(tables.db).add(Purpose.SESSION, hash_token(token), visitor, now + life)
        return Session(token, life, visitor.landing)

    return await ctx.write(exchange)


async def person_logged_in(ctx: AppContext, session: str) -> PersonActor:
    return _actor_or_refuse(ctx, await _find_visitor(ctx, Purpose.SESSION, session), _NO_SESSION)


async def log_out(ctx: AppContext, session: str) -> None:
    token_hash, now = hash_token(session), clock.now()
    await ctx.write(lambda txn: Logins(txn.db).consume(Purpose.SESSION, token_hash, now))


async def forget_removed_people(ctx: AppContext) -> None:
    """End their sessions, which would work again if the name were given to someone else."""
    names = [person.name for person in ctx.config.people]
    await ctx.write(lambda txn: Logins(txn.db).forget_all_but(names))


async def record_start(ctx: AppContext) -> bool:
    """Record which keys this gateway serves with. True if it is the database's first start."""

    def note(tables: Tables) -> bool:
        is_first = tables.facts.served_with_local_key() is None and not tables.facts.has_requests()
        tables.facts.set_served_with_local_key(ctx.config.has_local_key)
        return is_first

    return await ctx.write(note)


async def askers_share_our_user(ctx: AppContext) -> bool:
    """Whether programs ask with the local key, and so run as the gateway's own OS user.

    The database is asked too, as a command may be given any config.
    """
    served_with_local_key = await ctx.read(lambda tables: tables.facts.served_with_local_key())
    return ctx.config.has_local_key or bool(served_with_local_key)


async def _find_visitor(ctx: AppContext, purpose: Purpose, token: str) -> Visitor | None:
    token_hash, now = hash_token(token), clock.now()
    return await ctx.read(
        lambda tables: Logins(tables.db).visitor(purpose, token_hash, now), by_key=True
    )


def _actor_or_refuse(ctx: AppContext, visitor: Visitor | None, refusal: str) -> PersonActor:
    if visitor and visitor.only_request:
        platform, _, user = visitor.person.partition(":")
        guest = ctx.config.account_holder(platform, user)
        return PersonActor(guest, INBOX, only_request=visitor.only_request)
    person = ctx.config.listed(visitor.person) if visitor else None
    if person is None:
        raise UnauthorizedError(refusal)
    return PersonActor(person, INBOX)
