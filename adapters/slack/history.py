"""Reading a chat's messages back."""

from dataclasses import dataclass

from adapters.slack.api import SlackApi
from adapters.slack.drawing import Json
from gateway.model.chats import Chat

PAGE_SIZE = 200


@dataclass(frozen=True)
class Page:
    messages: list[Json]
    next_cursor: str | None  # a short page need not be the last


async def read_page(
    api: SlackApi, chat: Chat, cursor: str | None, after: str | None = None
) -> Page:
    """A thread comes oldest first, led by its root. A channel comes newest first."""
    query: Json = {
        "channel": chat.id,
        "cursor": cursor,
        "oldest": after,
        "limit": PAGE_SIZE,
        "include_all_metadata": True,
    }
    method = "conversations.replies" if chat.thread else "conversations.history"
    if cursor is None:
        # Only a first page waits its turn, or a search that starts over might never finish.
        api.pace(method)
    with api.calling(method):
        if chat.thread:
            page = await api.client.conversations_replies(ts=chat.thread, **query)
        else:
            page = await api.client.conversations_history(**query)
    paging: Json = page.get("response_metadata") or {}
    return Page(page["messages"], paging.get("next_cursor") or None)
