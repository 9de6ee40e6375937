"""Building a gateway's components on an open database, with every listener of every feature.

Job handlers and timed chores are listed in `running.py`, and routes in `routes.py`.
"""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from adapters.registry import PLATFORMS
from gateway.app.data_dir import adopt_key, key_in_use, prepare_data_dir
from gateway.app.loaded_config import LoadedConfig
from gateway.core.context import AppContext
from gateway.core.live_config import LiveConfig
from gateway.core.transaction import Listeners
from gateway.features.admission.service import settle_admission
from gateway.features.agents.parent_first import release_when_due
from gateway.features.claims.service import mark_stale_when_due
from gateway.features.clarifications.service import enqueue_abandoned_notice
from gateway.features.comments.jobs import enqueue_comments
from gateway.features.hooks.jobs import enqueue_callback, enqueue_hooks
from gateway.features.preferences.service import follow_absences
from gateway.features.reminders.service import enqueue_due_reminders, start_reminders
from gateway.features.teams.stuck import forget_when_dealt_with
from gateway.features.user_groups.jobs import UserGroupFollower
from gateway.flows.send_notice import send_notice
from gateway.frontends.conversations.model import CONVERSATION_SOURCE
from gateway.frontends.conversations.session_source import ConversationSource
from gateway.frontends.gates.pins import settle_pins
from gateway.frontends.gates.running import Gates
from gateway.frontends.responses.reading import RESPONSES_SOURCE
from gateway.frontends.responses.service import ResponsesSource
from gateway.frontends.turns.jobs import HOOK_SOURCE, HookSource, HookTurns
from gateway.frontends.turns.lifecycle import TurnLifecycle, update_session
from gateway.frontends.turns.runner import TurnRunner
from gateway.infra.db.opening import SQLITE_FILE, open_store
from gateway.infra.text.redaction import Redactor
from gateway.infra.text.wording import Words
from gateway.infra.webhooks import Webhooks
from gateway.model.errors import StartupError
from gateway.ports.surface import Surface
from hooks.runner import HookRunner


@dataclass(frozen=True)
class Components:
    ctx: AppContext
    webhooks: Webhooks
    turns: TurnLifecycle
    runner: TurnRunner
    user_groups: UserGroupFollower
    gates: Gates
    surfaces: dict[str, Surface]  # by bot; empty until the bots are connected


@asynccontextmanager
async def assembled(
    loaded: LoadedConfig, *, serving: bool = False, new_key: bool = False
) -> AsyncIterator[Components]:
    """The components, with nothing running yet. That is enough for a command."""
    if not serving:
        _check_there_is_a_gateway(loaded)
    config = prepare_data_dir(loaded.config)
    async with AsyncExitStack() as stack:
        adopt = partial(adopt_key, config, new_key=new_key) if serving else None
        store = open_store(config, serving=serving, accept=adopt)
        stack.callback(store.close)
        # The hooks are built last, as they need `ctx`. Until then, lambdas stand in for them.
        turns = TurnLifecycle(
            sources={
                HOOK_SOURCE: HookSource(lambda: hooks),
                CONVERSATION_SOURCE: ConversationSource(),
                RESPONSES_SOURCE: ResponsesSource(),
            }
        )
        ctx: AppContext = AppContext(
            live_config=LiveConfig(config),
            brain=lambda: loaded.brain,
            hooks=lambda: hooks,
            store=store,
            redactor=Redactor(config.secrets),
            say=Words(lambda: loaded.brain.templates),
            secret_key=await key_in_use(config, store),
            listeners=_listeners(turns),
        )
        await follow_absences(ctx)
        user_groups = UserGroupFollower(ctx, PLATFORMS)
        await user_groups.load()
        webhooks = Webhooks(lambda: ctx.config.webhooks)
        stack.push_async_callback(webhooks.close)
        runner = TurnRunner(ctx, turns, webhooks)
        surfaces: dict[str, Surface] = {}
        hooks: HookRunner = HookRunner(
            config=lambda: ctx.config,
            brain=ctx.brain,
            hooks=lambda: loaded.hooks,
            agents=HookTurns(runner),
            call_webhook=webhooks.call,
            notify=partial(send_notice, ctx, surfaces),
        )
        yield Components(ctx, webhooks, turns, runner, user_groups, Gates(ctx), surfaces)


def _listeners(turns: TurnLifecycle) -> Listeners:
    """All that features do when the core takes a step, or when a request's time comes."""
    return Listeners(
        on_step=(
            settle_admission,
            settle_pins,
            enqueue_abandoned_notice,
            start_reminders,
            enqueue_comments,
            forget_when_dealt_with,
            enqueue_hooks,
            enqueue_callback,
            partial(update_session, turns),
        ),
        on_due=(release_when_due, enqueue_due_reminders, mark_stale_when_due),
    )


def _check_there_is_a_gateway(loaded: LoadedConfig) -> None:
    """Run from the wrong folder, a command would make an empty database and seem to work."""
    config = loaded.config
    if loaded.config_path or config.database or os.path.lexists(config.data_dir / SQLITE_FILE):
        return
    raise StartupError(
        f"There is no config.yaml here, and no gateway's database in {config.data_dir}. "
        "Run this in the gateway's folder, or name its config with --config or SAYSO_CONFIG."
    )
