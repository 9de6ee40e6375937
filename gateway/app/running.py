"""Starting and stopping a gateway in order, with every job handler and every timed chore."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from adapters.registry import PLATFORMS
from gateway.app.loaded_config import LoadedConfig
from gateway.app.reloading import ConfigFollower, share_local_key
from gateway.app.routes import web_app
from gateway.app.server import listen, serving
from gateway.app.wiring import Components, assembled
from gateway.core.context import AppContext
from gateway.core.deliveries import PostsInFlight
from gateway.core.outbox.cleanup import remove_notes
from gateway.core.outbox.leadership import Leadership
from gateway.core.outbox.scheduler import Scheduler, sweep_deadlines
from gateway.core.outbox.worker import Handler, OutboxWorker
from gateway.core.streaming import wake_streams
from gateway.features.admission.jobs import run_admission_job
from gateway.features.agents.service import end_agents_of_old_tokens
from gateway.features.attachments.jobs import delete_unused_attachments
from gateway.features.audit.jobs import DailyCheckpoint, catch_up_if_possible, keep_chaining
from gateway.features.bots.service import follow_renames, post_missing_cards
from gateway.features.claims.jobs import unless_lapsed
from gateway.features.clarifications.jobs import send_abandoned_notice
from gateway.features.comments.jobs import CommentJob
from gateway.features.grants.allowances import end_allowances_of_former_owners
from gateway.features.grants.jobs import RiskUpdater
from gateway.features.hooks.jobs import fire_callback, fire_hook
from gateway.features.login.service import forget_removed_people
from gateway.features.preferences.service import follow_absences
from gateway.features.queue.jobs import prune_closed
from gateway.features.reminders.jobs import ReminderJob
from gateway.features.restore.service import make_safe_if_restored
from gateway.features.secrets.service import forget_expired_secrets, report_unreadable_secrets
from gateway.features.summaries.jobs import show_summary
from gateway.features.teams.jobs import TeamFollower
from gateway.features.teams.stuck import send_stuck_notice
from gateway.flows.deliver_card import CardJob
from gateway.flows.send_notice import send_notice
from gateway.frontends.chat.commands import chat_commands
from gateway.frontends.chat.desk import ChatDesk
from gateway.frontends.chat.pastes import deliver_paste
from gateway.frontends.chat.prompts import post_prompt
from gateway.frontends.conversations.jobs import post_reply
from gateway.frontends.conversations.service import new_command
from gateway.frontends.responders.service import ask_responder
from gateway.frontends.turns.jobs import TurnJob, prune_sessions, sweep_turns
from gateway.model.jobs import JobKind

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 0.5
_GROUP_SECONDS = 2
_PRUNE_SECONDS = 60
_MISSING_CARDS_SECONDS = 3600  # the first run finds them, unless the database is away
_RESTART_SECONDS = 5


@asynccontextmanager
async def running(loaded: LoadedConfig, *, new_key: bool = False) -> AsyncIterator[AppContext]:
    """Whatever is started here is stopped in the reverse order."""
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listen(loaded.config.server))
        components = await stack.enter_async_context(
            assembled(loaded, serving=True, new_key=new_key)
        )
        ctx, surfaces = components.ctx, components.surfaces
        in_flight = PostsInFlight(ctx)
        await make_safe_if_restored(ctx)
        _connect_bots(components, in_flight)
        await follow_renames(ctx, surfaces)
        await components.user_groups.refresh()  # before anything is judged by old members
        await stack.enter_async_context(
            ctx.store.replicas.joined(ctx.cipher.key_id, surfaces, ctx.signals)
        )
        app = web_app(components)
        await forget_removed_people(ctx)
        await end_allowances_of_former_owners(ctx)
        await end_agents_of_old_tokens(ctx)
        await report_unreadable_secrets(ctx)

        await stack.enter_async_context(_chaining(ctx))
        await stack.enter_async_context(_kept_running("The brain's watcher", loaded.watch))
        await stack.enter_async_context(_kept_running("Waking streams", partial(wake_streams, ctx)))
        for name, surface in surfaces.items():
            run = partial(surface.run, Leadership(ctx, name))
            await stack.enter_async_context(_kept_running(f"The bot {name}", run))
        await stack.enter_async_context(components.gates.running())
        outbox = await stack.enter_async_context(_background_work(components, in_flight))
        share_local_key(ctx.config)
        await stack.enter_async_context(_following_the_config(components, loaded))
        await stack.enter_async_context(serving(app, listener))
        stack.callback(ctx.signals.close)
        stack.push_async_callback(_drain_jobs, components, outbox)
        yield ctx


def _job_handlers(components: Components, in_flight: PostsInFlight) -> dict[JobKind, Handler]:
    ctx, surfaces, webhooks = components.ctx, components.surfaces, components.webhooks
    notify = partial(send_notice, ctx, surfaces)
    return {
        JobKind.CARD: CardJob(ctx, surfaces, in_flight),
        JobKind.REMINDER: ReminderJob(ctx, surfaces, in_flight),
        JobKind.COMMENT: CommentJob(ctx, surfaces, in_flight),
        JobKind.PROMPT: partial(post_prompt, ctx, surfaces, in_flight),
        JobKind.SUMMARY: partial(show_summary, ctx, surfaces),
        JobKind.CLEANUP: partial(remove_notes, surfaces),
        JobKind.HOOK: unless_lapsed(ctx, partial(fire_hook, ctx.hooks())),
        JobKind.TURN: TurnJob(components.runner),
        JobKind.REPLY: partial(post_reply, ctx, surfaces, in_flight),
        JobKind.CALLBACK: unless_lapsed(ctx, partial(fire_callback, ctx, webhooks)),
        JobKind.QUESTION: partial(ask_responder, ctx, webhooks),
        JobKind.ABANDONMENT: partial(send_abandoned_notice, ctx, notify),
        JobKind.NOTICE: partial(send_stuck_notice, ctx, notify),
        JobKind.PASTE: partial(deliver_paste, ctx, surfaces),
        JobKind.ADMISSION: partial(run_admission_job, ctx, surfaces),
    }


def _chores(
    components: Components, outbox: OutboxWorker, risk_updater: RiskUpdater
) -> list[tuple[float, Callable[[], Awaitable[None]]]]:
    """Each timed chore, with the seconds between its runs."""
    ctx = components.ctx
    return [
        (_MISSING_CARDS_SECONDS, partial(post_missing_cards, ctx, list(components.surfaces))),
        (_SWEEP_SECONDS, partial(sweep_deadlines, ctx)),
        (_SWEEP_SECONDS, partial(follow_absences, ctx)),
        (_SWEEP_SECONDS, risk_updater.follow_policy),
        (_SWEEP_SECONDS, TeamFollower(ctx).follow),
        (_GROUP_SECONDS, components.user_groups.load),
        (_GROUP_SECONDS, components.user_groups.refresh),
        (_SWEEP_SECONDS, outbox.wake_due),
        (_SWEEP_SECONDS, outbox.recover_leases),
        (_PRUNE_SECONDS, partial(prune_closed, ctx)),
        (_PRUNE_SECONDS, DailyCheckpoint(ctx).publish),
        (_PRUNE_SECONDS, partial(delete_unused_attachments, ctx)),
        (_PRUNE_SECONDS, partial(forget_expired_secrets, ctx)),
        (_SWEEP_SECONDS, partial(sweep_turns, ctx, components.turns)),
        (_PRUNE_SECONDS, partial(prune_sessions, ctx)),
        (_SWEEP_SECONDS, components.gates.keep_in_step),
    ]


def _connect_bots(components: Components, in_flight: PostsInFlight) -> None:
    ctx, surfaces = components.ctx, components.surfaces
    commands = dict(chat_commands(ctx, surfaces))
    commands["new"] = partial(new_command, ctx, surfaces)
    desk = ChatDesk(ctx, surfaces, in_flight, commands)
    for bot in ctx.config.bots:
        if bot.on:
            surfaces[bot.name] = PLATFORMS[bot.platform].connect(bot, ctx.config.server, desk)
        else:
            log.info("The bot %s (%s) is off: it has no token.", bot.name, bot.platform)


@asynccontextmanager
async def _background_work(
    components: Components, in_flight: PostsInFlight
) -> AsyncIterator[OutboxWorker]:
    ctx = components.ctx
    risk_updater = RiskUpdater(ctx)
    await risk_updater.follow_policy()
    outbox = OutboxWorker(ctx, _job_handlers(components, in_flight), components.surfaces)
    await outbox.start()
    scheduler = Scheduler(on_clock_set_back=outbox.follow_clock_back)
    for seconds, chore in _chores(components, outbox, risk_updater):
        scheduler.every(seconds, chore)
    scheduler.start()
    try:
        yield outbox
    finally:
        await scheduler.stop()
        await outbox.stop()


@asynccontextmanager
async def _chaining(ctx: AppContext) -> AsyncIterator[None]:
    async with _kept_running("Chaining the record", partial(keep_chaining, ctx)):
        yield
    await catch_up_if_possible(ctx)


@asynccontextmanager
async def _following_the_config(
    components: Components, loaded: LoadedConfig
) -> AsyncIterator[None]:
    follower = ConfigFollower(components.ctx, loaded, components.user_groups)
    await follower.report()
    async with (
        _kept_running("The config's watcher", follower.apply_each_version),
        _kept_running("Storing the config's changes", follower.keep_the_database_in_step),
    ):
        yield


@asynccontextmanager
async def _kept_running(what: str, run: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    """Start `run` again whenever it ends, so that one broken part stops no other."""

    async def keep_running() -> None:
        while True:
            try:
                await run()
            except Exception:
                log.exception("%s failed, and will be started again.", what)
            await asyncio.sleep(_RESTART_SECONDS)

    task = asyncio.create_task(keep_running())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _drain_jobs(components: Components, outbox: OutboxWorker) -> None:
    """Jobs end first, while the API is still there for the commands that they run."""
    ctx = components.ctx
    seconds = ctx.config.server.drain_seconds
    log.info("Stopping. Running jobs have %g s to finish.", seconds)
    ctx.signals.draining = True
    await asyncio.gather(outbox.stop(seconds), components.gates.drain(seconds))
