"""For owners: the state of the config and the bots, what failed to go out, and trying it again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gateway.core import deliveries
from gateway.core.context import AppContext
from gateway.core.logic.access import Refusal
from gateway.core.outbox.retries import failing_jobs, replay_job
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.monitoring.configs import ConfigConcern, concerns_in
from gateway.features.monitoring.sql import Backlog, ConfigReports, WaitingCards
from gateway.features.summaries.sql import Summaries
from gateway.features.teams.stuck import list_stuck
from gateway.features.user_groups.service import GroupStatus, group_statuses
from gateway.model import clock
from gateway.model.actors import PersonActor
from gateway.model.chats import CardDelivery
from gateway.model.errors import ForbiddenError, NotFoundError
from gateway.model.jobs import CARD_JOBS, Job, JobKind
from gateway.model.requests import Request
from gateway.ports.surface import Health, Surface

_MOST_LISTED = 100


@dataclass(frozen=True, slots=True)
class BotStatus:
    name: str
    platform: str
    health: Health | None  # None: it is off


@dataclass(frozen=True, slots=True)
class Failure:
    """A job that has failed or, with no `job`, an open request's card that a chat refused."""

    id: str
    kind: JobKind
    target: str  # a hook, a webhook or a chat
    error: str
    request: Request | None
    job: Job | None = None


def bot_statuses(
    ctx: AppContext, surfaces: Mapping[str, Surface], actor: PersonActor
) -> list[BotStatus]:
    require_owner(actor)
    return [
        BotStatus(bot.name, bot.platform, _health_of(ctx, surfaces.get(bot.name)))
        for bot in ctx.config.bots
    ]


async def config_concerns(ctx: AppContext, actor: PersonActor) -> list[ConfigConcern]:
    require_owner(actor)
    return concerns_in(
        await ctx.read(lambda tables: ConfigReports(tables.db).of_running_gateways())
    )


async def list_failures(ctx: AppContext, actor: PersonActor) -> list[Failure]:
    require_owner(actor)
    jobs = await failing_jobs(ctx, most=_MOST_LISTED)

    def describe(tables: Tables) -> list[Failure]:
        refused = tables.deliveries.refused_and_open(_MOST_LISTED)
        return [
            *(_failure_of_card(tables, delivery) for delivery in refused),
            *(_failure_of_job(tables, job) for job in jobs),
        ]

    failures = await ctx.read(describe)
    return [replace(failure, error=ctx.redactor.text(failure.error)) for failure in failures]


async def stuck_requests(ctx: AppContext, actor: PersonActor) -> tuple[list[Request], int]:
    """The oldest that too few people are left to settle, and how many more there are."""
    require_owner(actor)
    return await ctx.read(list_stuck)


async def chat_backlogs(ctx: AppContext, actor: PersonActor) -> list[WaitingCards]:
    require_owner(actor)
    found = await ctx.read(lambda tables: Backlog(tables.db).of_chats(clock.now()))
    return found[:_MOST_LISTED]


async def followed_groups(ctx: AppContext, actor: PersonActor) -> list[GroupStatus]:
    require_owner(actor)
    return await ctx.read(lambda tables: group_statuses(ctx.config, tables))


async def retry_failed_job(ctx: AppContext, actor: PersonActor, job_id: str) -> None:
    require_owner(actor)
    await replay_job(ctx, job_id)


async def retry_refused_card(ctx: AppContext, actor: PersonActor, card_id: str) -> None:
    require_owner(actor)

    def retry(txn: Transaction) -> None:
        delivery = txn.deliveries.get(card_id)
        if delivery is None:
            raise NotFoundError(f"There is no card {card_id!r}.")
        deliveries.try_again(txn, *deliveries.lock_delivery(txn, delivery))

    await ctx.write(retry)


def require_owner(actor: PersonActor) -> None:
    if not actor.person.owner:
        raise ForbiddenError("Only an owner can see or retry this.", Refusal.OWNER_ONLY)


def _health_of(ctx: AppContext, surface: Surface | None) -> Health | None:
    if surface is None:
        return None
    health = surface.health()
    return replace(health, detail=ctx.redactor.text(health.detail))


def _failure_of_card(tables: Tables, delivery: CardDelivery) -> Failure:
    request = tables.requests.get(delivery.request_id)
    error = delivery.last_error or ""
    return Failure(delivery.id, JobKind.CARD, str(delivery.chat), error, request)


def _failure_of_job(tables: Tables, job: Job) -> Failure:
    delivery = tables.deliveries.get(job.target) if job.kind in CARD_JOBS else None
    summary = Summaries(tables.db).get(job.target) if job.kind is JobKind.SUMMARY else None
    shown = delivery or summary
    target = str(shown.chat) if shown else job.target
    request = tables.requests.get(job.request_id)
    return Failure(job.id, job.kind, target, job.last_error or "", request, job)
