"""Answering a person at once, after the ack: notices, modals, and answers to commands."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial

from adapters.backoff import Backoff
from adapters.slack import drawing, modal
from adapters.slack.api import SlackApi
from adapters.slack.background import Background
from adapters.slack.channels import Channels
from adapters.slack.errors import DrawingError
from gateway.model.cards import Card
from gateway.model.chats import Chat, Message
from gateway.ports.desk import Prompt
from gateway.ports.failures import DeliveryError, RefusedError

log = logging.getLogger(__name__)

ATTEMPTS = 5
PRESS_AGAIN = "Slack did not open the dialog in time. Press the button again."


class Responder:
    def __init__(self, api: SlackApi, channels: Channels, background: Background) -> None:
        self._api = api
        self._channels = channels
        self._background = background

    def tell(self, user: str, chat: Chat, notice: str) -> None:
        """`chat.thread` must be one that has replies: in any other, Slack shows nothing."""
        if notice:
            self.tell_privately(user, chat, Card.saying(notice))

    def tell_privately(self, user: str, chat: Chat, card: Card) -> None:
        self._background.start(_persist(partial(self._whisper, user, chat, card)))

    def answer(self, dm: Chat, card: Card) -> None:
        self._background.start(_persist(partial(self._post, dm, card)))

    def edit(self, answer: Message, card: Card) -> None:
        self._background.start(_persist(partial(self._update, answer, card)))

    def replace_ephemeral(self, response_url: str, card: Card, dm: Chat) -> None:
        """This works where the bot is no member. If it fails, the card goes to the person's DM."""
        self._background.start(self._replace_ephemeral(response_url, card, dm))

    def show_home(self, user: str, card: Card) -> None:
        self._background.start(_persist(partial(self._publish, user, card)))

    def ask(self, user: str, card: Message, prompt: Prompt, trigger: str) -> None:
        self._background.start(self._ask(user, card, prompt, trigger))

    async def _whisper(self, user: str, chat: Chat, card: Card) -> None:
        self._api.pace("chat.postEphemeral")
        with self._api.calling("chat.postEphemeral"):
            await self._api.client.chat_postEphemeral(
                channel=chat.id, thread_ts=chat.thread, user=user, **drawing.content(card)
            )

    async def _post(self, dm: Chat, card: Card) -> None:
        self._api.pace("chat.postMessage", dm.id)
        await self._channels.post(await self._channels.resolve(dm), drawing.content(card))

    async def _update(self, answer: Message, card: Card) -> None:
        self._api.pace("chat.update")
        with self._api.calling("chat.update"):
            await self._api.client.chat_update(
                channel=answer.chat.id, ts=answer.id, **drawing.content(card)
            )

    async def _replace_ephemeral(self, response_url: str, card: Card, dm: Chat) -> None:
        body = {**drawing.content(card), "response_type": "ephemeral", "replace_original": True}
        try:
            await self._api.respond(response_url, body)
        except DeliveryError as error:
            log.warning("Answering in a DM instead. %s", error)
            self.answer(dm, card)

    async def _publish(self, user: str, card: Card) -> None:
        self._api.pace("views.publish")
        with self._api.calling("views.publish"):
            view = {"type": "home", "blocks": drawing.draw(card)}
            await self._api.client.views_publish(user_id=user, view=view)

    async def _ask(self, user: str, card: Message, prompt: Prompt, trigger: str) -> None:
        # A trigger lasts three seconds, so this is neither paced nor tried later.
        try:
            try:
                await self._open(trigger, modal.view(prompt, card))
            except DrawingError as refusal:
                log.error("Drawing a modal more simply. %s", refusal)
                await self._open(trigger, modal.view(prompt, card, with_context=False))
        except DeliveryError as error:
            log.warning("Could not open a modal. %s", error)
            self.tell(user, card.chat, PRESS_AGAIN)

    async def _open(self, trigger: str, view: drawing.Json) -> None:
        with self._api.calling("views.open"):
            await self._api.client.views_open(trigger_id=trigger, view=view)


async def _persist(send: Callable[[], Awaitable[None]]) -> None:
    backoff = Backoff()
    for _ in range(ATTEMPTS - 1):
        try:
            return await send()
        except RefusedError:
            raise
        except DeliveryError as error:
            await backoff.wait(error)
    return await send()
