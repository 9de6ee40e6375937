"""The chore that takes each change of people, groups, routes or rules to the waiting requests."""

import asyncio
import logging
from collections.abc import Collection, Iterable, Sequence
from functools import partial

from gateway.core.context import AppContext
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.teams.logic import account_holders, team_digest
from gateway.features.teams.service import follow_config
from gateway.features.teams.sql import Team, TeamInForce, WaitingRequests
from gateway.features.teams.stuck import tell_owners
from gateway.infra.db.base import ReplicaSet
from gateway.model.chats import Chat
from gateway.model.errors import UnavailableError
from gateway.model.settings import Config

log = logging.getLogger(__name__)

_BATCH = 10  # an answer queues behind at most this many


class TeamFollower:
    """Replicas whose files differ would take each other's cards away, so only some of them act.

    Those are the ones whose config is in force: the one that was last saved on a running replica.
    """

    def __init__(self, ctx: AppContext) -> None:
        self._ctx = ctx
        self._config: Config | None = None
        self._digest: str | None = None
        self._departures = 0
        self._is_newly_saved = False
        self._is_due = True
        self._resume_after: int | None = None

    async def follow(self) -> None:
        team = self._notice_changes()
        if self._is_due:
            await self._go_through_all(team)
        elif self._resume_after is not None:
            # A request that was being opened under the old config has been stored by now.
            await self._go_through_routed(team, self._resume_after)
            await self._tell_owners()
            self._resume_after = None

    def _notice_changes(self) -> TeamInForce:
        config, replicas = self._ctx.config, self._ctx.store.replicas
        if config is not self._config or self._digest is None:
            digest = team_digest(config)
            self._is_newly_saved |= self._digest not in (None, digest)
            self._config, self._digest, self._is_due = config, digest, True
        if replicas.departures != self._departures:  # it may have acted on another config
            self._departures, self._is_due = replicas.departures, True
        return TeamInForce(self._digest, replicas.me)

    async def _go_through_all(self, team: TeamInForce) -> None:
        ctx = self._ctx
        claim = partial(_put_in_force, team, ctx.store.replicas, self._is_newly_saved)
        if not await ctx.write(claim):
            return
        self._is_newly_saved = False
        self._resume_after = await self._go_through_routed(team, after=0)
        if self._resume_after is None:
            return
        if await self._go_through_direct_chats(team) and await self._go_through_absences(team):
            await self._tell_owners()
            self._is_due = False

    async def _go_through_routed(self, team: TeamInForce, after: int) -> int | None:
        """Returns how far it came, or None if another config was put in force meanwhile."""
        while batch := await self._ctx.read(partial(_next_batch, after)):
            if not await self._follow_each(team, batch.values()):
                return None
            after = max(batch)
        return after

    async def _go_through_direct_chats(self, team: TeamInForce) -> bool:
        """Any other request changes only if its card is with, or names, those who come and go."""
        ctx, holders = self._ctx, account_holders(self._ctx.config)
        before = await ctx.read(lambda tables: Team(tables.db).account_holders())
        if before == holders:
            return True
        chats = {chat for chat, *_ in holders ^ (before or holders)}
        ids = await ctx.read(partial(_touched_by_holders, chats))
        if not await self._follow_in_batches(team, ids):
            return False
        await ctx.write(lambda txn: Team(txn.db).save_account_holders(holders))
        return True

    async def _go_through_absences(self, team: TeamInForce) -> bool:
        """Or if a card of its is with someone who is away, or went to an owner in their place."""
        ids = await self._ctx.read(partial(_touched_by_absence, self._ctx.config))
        return await self._follow_in_batches(team, ids)

    async def _follow_in_batches(self, team: TeamInForce, ids: Sequence[str]) -> bool:
        for start in range(0, len(ids), _BATCH):
            if not await self._follow_each(team, ids[start : start + _BATCH]):
                return False
        return True

    async def _follow_each(self, team: TeamInForce, ids: Iterable[str]) -> bool:
        """False, with nothing done, if this replica's config is not in force any more."""
        in_force = await self._ctx.read(lambda tables: Team(tables.db).in_force(), by_key=True)
        if in_force is None or in_force.digest != team.digest:
            return False
        await asyncio.gather(*map(self._follow_one, ids))
        return True

    async def _follow_one(self, request_id: str) -> None:
        try:
            await self._ctx.write(lambda txn: follow_config(txn, request_id))
        except UnavailableError:
            raise
        except Exception:  # one request must not keep a removal from all the others
            log.exception("could not follow the config", extra={"fields": {"hitlId": request_id}})

    async def _tell_owners(self) -> None:
        if ids := await self._ctx.write(tell_owners):
            log.warning(
                "Waiting requests that too few people are left to settle: %d, such as %s. "
                "The status page lists them.",
                len(ids),
                ids[0],
            )


def _put_in_force(
    ours: TeamInForce, replicas: ReplicaSet, is_newly_saved: bool, txn: Transaction
) -> bool:
    """A replica that starts with another config may be an old one, so it waits its turn."""
    team = Team(txn.db)
    held = team.lock_in_force()
    is_anothers = held and held.digest != ours.digest and not replicas.has_gone(held.replica)
    if is_anothers and not is_newly_saved:
        return False
    team.put_in_force(ours)
    return True


def _next_batch(after: int, tables: Tables) -> dict[int, str]:
    return WaitingRequests(tables.db).following_config(after, _BATCH)


def _touched_by_holders(chats: Collection[Chat], tables: Tables) -> list[str]:
    waiting = WaitingRequests(tables.db)
    return sorted({*waiting.others_shown_in(chats), *waiting.others_naming_people()})


def _touched_by_absence(config: Config, tables: Tables) -> list[str]:
    holders, waiting = account_holders(config), WaitingRequests(tables.db)
    away = {person.name for person in config.people if person.away}
    unseen = waiting.others_shown_in([chat for chat, name, _ in holders if name in away])
    taken_over = waiting.others_detoured_to([chat for chat, _, is_owner in holders if is_owner])
    return sorted({*unseen, *taken_over})
