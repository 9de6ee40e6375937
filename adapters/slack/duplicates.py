"""Finding a card or file whose post may have landed, since Slack has no idempotency key."""

import logging
from collections.abc import AsyncIterator

from adapters.slack.api import SlackApi
from adapters.slack.drawing import Json
from adapters.slack.history import read_page
from adapters.slack.incoming import thread_of
from gateway.model.chats import Chat, Message
from gateway.ports.failures import NotNowError, RefusedError
from gateway.ports.surface import SentFile

log = logging.getLogger(__name__)

MOST_PAGES = 10


def marking(key: str) -> Json:
    """The message metadata by which a post is found again."""
    return {"event_type": "sayso_post", "event_payload": {"key": key}}


async def find_earlier(api: SlackApi, chat: Chat, key: str) -> Message | None:
    me = await api.me()
    async for message in _history(api, chat):
        # Any app can read metadata, and so copy it.
        if message.get("bot_id") == me.bot_id and _key_of(message) == key:
            return Message(Chat(chat.bot, chat.id, thread_of(message)), message["ts"])
    return None


async def find_earlier_file(api: SlackApi, chat: Chat, key: str) -> SentFile | None:
    """A file has no metadata, so its key is at the end of its title."""
    me = await api.me()
    async for message in _history(api, chat):
        for file in message.get("files", ()):
            if message.get("user") == me.user and file.get("title", "").endswith(key):
                return SentFile(file.get("permalink"))
    return None


async def _history(api: SlackApi, chat: Chat) -> AsyncIterator[Json]:
    """It just ends if the search cannot finish: a duplicate beats a lost card."""
    cursor = None
    for _ in range(MOST_PAGES):
        try:
            page = await read_page(api, chat, cursor)
        except (NotNowError, RefusedError) as error:
            if isinstance(error, NotNowError) and cursor is None:
                raise
            log.warning("Could not look for an earlier copy of a card in %s. %s", chat, error)
            return
        for message in page.messages:
            yield message
        if not (cursor := page.next_cursor):
            return


def _key_of(message: Json) -> object:
    return message.get("metadata", {}).get("event_payload", {}).get("key")
