"""Finding a card whose post may have landed, since Slack has no idempotency key."""

import logging

from adapters.slack.api import SlackApi
from adapters.slack.drawing import Json
from adapters.slack.history import read_page
from adapters.slack.incoming import thread_of
from gateway.model.chats import Chat, Message
from gateway.ports.failures import NotNowError, RefusedError

log = logging.getLogger(__name__)

MOST_PAGES = 10


def marking(key: str) -> Json:
    """The message metadata by which a post is found again."""
    return {"event_type": "sayso_post", "event_payload": {"key": key}}


async def find_earlier(api: SlackApi, chat: Chat, key: str) -> Message | None:
    """None if it is not there, or if the search cannot finish: a duplicate beats a lost card."""
    me = await api.me()
    cursor = None
    for _ in range(MOST_PAGES):
        try:
            page = await read_page(api, chat, cursor)
        except (NotNowError, RefusedError) as error:
            if isinstance(error, NotNowError) and cursor is None:
                raise
            log.warning("Could not look for an earlier copy of a card in %s. %s", chat, error)
            return None
        for message in page.messages:
            # Any app can read metadata, and so copy it.
            if message.get("bot_id") == me.bot_id and _key_of(message) == key:
                return Message(Chat(chat.bot, chat.id, thread_of(message)), message["ts"])
        if not (cursor := page.next_cursor):
            break
    return None


def _key_of(message: Json) -> object:
    return message.get("metadata", {}).get("event_payload", {}).get("key")
