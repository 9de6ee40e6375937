"""A bot's account, and the presses that wait for its answer."""

from dataclasses import dataclass, field

from adapters.simulators.telegram.chats import Chat, User
from adapters.simulators.telegram.flood import FloodControl
from adapters.simulators.telegram.updates import Update, UpdateQueue
from adapters.simulators.telegram.webhooks import Webhook


@dataclass(eq=False)
class Query:
    """One press of a button, and what the bot showed the presser."""

    user: User
    pressed_at: float
    update: Update
    answer: str | None = None  # None while the button still spins
    alert: bool = False  # a dialog to dismiss, rather than a toast


@dataclass(eq=False)
class BotAccount:
    user: User
    token: str = field(repr=False)
    updates: UpdateQueue
    flood: FloodControl
    webhook: Webhook | None = None
    dms: dict[int, Chat] = field(default_factory=dict)  # by the person's id
    queries: dict[str, Query] = field(default_factory=dict)

    async def replace_webhook(self, webhook: Webhook | None) -> None:
        previous, self.webhook = self.webhook, webhook
        if previous:
            await previous.stop()
