"""Keeping cards alive when the config's bots change between two starts.

A name is only the operator's label. A bot is recognized by its token, or else by its id on its
platform. What is stored under its name follows it to a new one.
"""

import asyncio
import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial

from gateway.core import lifecycle, posting
from gateway.core.context import AppContext
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.bots.sql import BotIdentity, Bots
from gateway.model.settings import Bot
from gateway.model.tokens import new_id
from gateway.ports.failures import DeliveryError
from gateway.ports.surface import Surface

log = logging.getLogger(__name__)

_SECONDS_TO_IDENTIFY = 3
_REQUESTS_AT_A_TIME = 50

_Identities = Mapping[str, BotIdentity]  # by the bot's name


async def follow_renames(ctx: AppContext, surfaces: Mapping[str, Surface]) -> None:
    """Move what is stored under each bot's former name. Call this before any bot or job runs."""
    bots = [bot for bot in ctx.config.bots if bot.on]
    if not bots:
        return
    known = await ctx.read(lambda tables: Bots(tables.db).known())
    identities = await asyncio.gather(
        *(_identify(ctx, bot, surfaces[bot.name], known) for bot in bots)
    )
    present = {bot.name: identity for bot, identity in zip(bots, identities, strict=True)}
    if not present.items() <= known.items():
        await ctx.write(partial(_store_under_present_names, present))


async def _identify(ctx: AppContext, bot: Bot, surface: Surface, known: _Identities) -> BotIdentity:
    digest = ctx.cipher.digest("bot", bot.token)
    for identity in known.values():
        if identity.token_digest == digest and identity.id:
            return identity
    # An outage must not keep the gateway from starting. The next start asks again.
    with suppress(DeliveryError, TimeoutError):
        async with asyncio.timeout(_SECONDS_TO_IDENTIFY):
            if own_id := await surface.own_id():
                return BotIdentity(digest, f"{bot.platform}:{own_id}")
    return BotIdentity(digest)


def _store_under_present_names(present: _Identities, tables: Tables) -> None:
    bots = Bots(tables.db)
    known = bots.lock_known()
    former = _former_names(present, known)
    moves = {old: new for new, old in former.items() if old != new}
    replaced = [name for name in present if name in known and name not in former.values()]

    # Two bots may have swapped names, so all rows go to spare names first. No config allows a "~".
    spare = {name: f"{name}~{new_id()[:8]}" for name in {*moves, *moves.values(), *replaced}}
    for name, spare_name in spare.items():
        bots.move_messages(name, spare_name)
        if name in moves:
            _move_addresses(tables, name, spare_name)
    for old, new in moves.items():
        log.info("The bot %s is now named %s, and keeps its cards.", old, new)
        bots.move_messages(spare[old], new)
        _move_addresses(tables, spare[old], new)

    absent = {spare.get(name, name): known[name] for name in known.keys() - former.values()}
    # If the platform could not be asked about a new token, the bot keeps the identity that it had.
    unchecked = {
        name: known[old]
        for name, old in former.items()
        if present[name].id is None and known[old].id
    }
    bots.save_known({**absent, **present, **unchecked})


def _move_addresses(tables: Tables, old: str, new: str) -> None:
    """Closed requests keep the old name."""
    tables.requests.move_chats(f"{old}:", f"{new}:")
    Bots(tables.db).move_addresses(old, new)


def _former_names(present: _Identities, known: _Identities) -> dict[str, str]:
    """The name under which each bot's rows are stored, if it has been here before."""
    same = [(new, old) for new in present for old in known if _is_same(present[new], known[old])]
    unchanged = [(new, old) for new, old in same if new == old]
    # Without both ids, nothing shows that another bot has taken the name.
    presumed = [
        (name, name)
        for name in present
        if name in known and not (present[name].id and known[name].id)
    ]
    former: dict[str, str] = {}
    for new, old in (*unchanged, *same, *presumed):
        if new not in former and old not in former.values():
            former[new] = old
    return former


def _is_same(now: BotIdentity, then: BotIdentity) -> bool:
    return now.token_digest == then.token_digest or (now.id is not None and now.id == then.id)


async def post_missing_cards(ctx: AppContext, bots: Collection[str]) -> None:
    """Post the open requests that were asked before there was a bot, or whose bot has gone."""
    if not bots:
        return
    waiting = await ctx.read(lambda tables: Bots(tables.db).requests_with_no_card_from(bots))
    for start in range(0, len(waiting), _REQUESTS_AT_A_TIME):
        await ctx.write(partial(_post_cards, waiting[start : start + _REQUESTS_AT_A_TIME]))


def _post_cards(request_ids: Sequence[str], txn: Transaction) -> None:
    for request_id in request_ids:
        locked = txn.requests.lock(request_id)
        if locked and (request := lifecycle.apply_deadlines(txn, locked)).pending:
            posting.send_to(txn, request, posting.placement(txn, request).destinations())
            posting.settle_delivery(txn, request)
