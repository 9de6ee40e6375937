"""Putting the parts together."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from gateway.app.data_dir import prepare_data_dir
from gateway.app.deployment import Deployment
from gateway.app.encryption_key import adopt_key, key_in_use
from gateway.conversations.origin import ConversationOrigin
from gateway.conversations.records import CONVERSATION_ORIGIN
from gateway.model.errors import StartupError
from gateway.ports.surface import Surface
from gateway.responses.origin import ResponsesOrigin
from gateway.responses.reading import RESPONSES_ORIGIN
from gateway.services.core import Core
from gateway.store.opening import SQLITE_FILE, open_store
from gateway.text.redaction import Redactor
from gateway.text.wording import Words
from gateway.turns.endings import Endings
from gateway.turns.following import SessionFollower
from gateway.turns.hook_agents import HOOK_ORIGIN, HookOrigin, HookTurns
from gateway.turns.runner import Runner
from gateway.workers.notices import Notices
from gateway.workers.webhooks import Webhooks
from hooks.runner import HookRunner


@dataclass(frozen=True)
class Parts:
    core: Core
    webhooks: Webhooks
    turns: Runner
    surfaces: dict[str, Surface]  # by bot; empty until the bots are connected


@asynccontextmanager
async def assembled(
    deployment: Deployment, *, serving: bool = False, new_key: bool = False
) -> AsyncIterator[Parts]:
    """The core on an open database, with nothing running. Enough for a command."""
    if not serving:
        _check_there_is_a_gateway(deployment)
    config = prepare_data_dir(deployment.config)
    async with AsyncExitStack() as closing:
        adopt = partial(adopt_key, config, new_key=new_key) if serving else None
        store = open_store(config, serving=serving, accept=adopt)
        closing.callback(store.close)
        endings = Endings(
            origins={
                HOOK_ORIGIN: HookOrigin(lambda: hooks),
                CONVERSATION_ORIGIN: ConversationOrigin(),
                RESPONSES_ORIGIN: ResponsesOrigin(),
            }
        )
        core: Core = Core(
            config=config,
            brain=lambda: deployment.brain,
            hooks=lambda: hooks,
            store=store,
            redactor=Redactor(config.secrets),
            say=Words(lambda: deployment.brain.templates),
            secret_key=await key_in_use(config, store),
            followers=(SessionFollower(endings),),
        )
        webhooks = Webhooks(config.webhooks)
        parts = Parts(core, webhooks, Runner(core, endings, webhooks), surfaces={})
        closing.push_async_callback(parts.webhooks.close)
        hooks: HookRunner = HookRunner(
            config=config,
            brain=core.brain,
            hooks=lambda: deployment.hooks,
            agents=HookTurns(parts.turns),
            webhooks=parts.webhooks,
            notifier=Notices(core, parts.surfaces),
        )
        yield parts


def _check_there_is_a_gateway(deployment: Deployment) -> None:
    """Run from the wrong folder, a command would make an empty database and seem to work."""
    config = deployment.config
    if deployment.config_path or config.database or os.path.lexists(config.data_dir / SQLITE_FILE):
        return
    raise StartupError(
        f"There is no config.yaml here, and no gateway's database in {config.data_dir}. "
        "Run this in the gateway's folder, or name its config with --config or SAYSO_CONFIG."
    )
