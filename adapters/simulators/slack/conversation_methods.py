"""The `conversations.*` methods."""

from decimal import Decimal

from adapters.simulators.slack.activity import Activity
from adapters.simulators.slack.protocol import ApiError, Json, is_on
from adapters.simulators.slack.workspace import BOT_USER, Channel, Message, Workspace

# Slack may give fewer messages than were asked for. Here it always does.
PAGE_SIZE = 5


class ConversationMethods:
    def __init__(self, workspace: Workspace, activity: Activity) -> None:
        self._workspace = workspace
        self._activity = activity

    def open(self, arguments: Json) -> Json:
        self._workspace.require_scope("im:write")
        user = arguments.get("users", "")
        if user not in self._workspace.users:
            raise ApiError("user_not_found")
        if is_on(arguments.get("prevent_creation")) and not self._workspace.has_dm(user):
            raise ApiError("channel_not_found")
        return {"channel": {"id": self._workspace.dm(user).id}}

    def info(self, arguments: Json) -> Json:
        channel = self._workspace.visible_channel(arguments.get("channel"))
        self._workspace.require_scope(channel.scope("read"))
        state = {
            "is_archived": channel.archived,
            "is_read_only": channel.read_only,
            "is_member": BOT_USER in channel.members,
        }
        return {"channel": {"id": channel.id, "name": channel.name, **state}}

    def join(self, arguments: Json) -> Json:
        self._workspace.require_scope("channels:join")
        channel = self._workspace.visible_channel(arguments.get("channel"))
        if channel.private:
            raise ApiError("method_not_supported_for_channel_type")
        if channel.archived:
            raise ApiError("is_archived")
        if BOT_USER not in channel.members:
            self._activity.join(channel, BOT_USER)
        return {"channel": {"id": channel.id, "name": channel.name}}

    def leave(self, arguments: Json) -> Json:
        channel = self._workspace.visible_channel(arguments.get("channel"))
        self._workspace.require_scope("groups:write" if channel.private else "channels:manage")
        if BOT_USER not in channel.members:
            return {"ok": False, "not_in_channel": True}  # with no error code
        channel.members.remove(BOT_USER)
        return {}

    def history(self, arguments: Json) -> Json:
        """Newest first, and without ordinary replies."""
        channel = self._readable_channel(arguments)
        top_level = [
            message
            for message in reversed(channel.messages)
            if message.thread is None or message.subtype == "thread_broadcast"
        ]
        return _page(channel, [], top_level, arguments)

    def replies(self, arguments: Json) -> Json:
        """Oldest first. The root leads every page, whatever `oldest` says."""
        channel = self._readable_channel(arguments)
        root = channel.find(arguments.get("ts"))
        if root is None:
            raise ApiError("thread_not_found")
        return _page(channel, [root], channel.replies(root.ts), arguments)

    def _readable_channel(self, arguments: Json) -> Channel:
        channel = self._workspace.joined_channel(arguments.get("channel"))
        self._workspace.require_scope(channel.scope("history"))
        return channel


def _page(channel: Channel, lead: list[Message], messages: list[Message], arguments: Json) -> Json:
    oldest = Decimal(arguments.get("oldest") or 0)
    remaining = [message for message in messages if Decimal(message.ts) > oldest]
    if cursor := arguments.get("cursor"):
        cursors = [_cursor(message) for message in remaining]
        if cursor not in cursors:
            raise ApiError("invalid_cursor")
        remaining = remaining[cursors.index(cursor) :]
    size = min(PAGE_SIZE, int(arguments.get("limit") or PAGE_SIZE))
    page, rest = lead + remaining[:size], remaining[size:]
    with_metadata = is_on(arguments.get("include_all_metadata"))
    return {
        "messages": [channel.describe(message, with_metadata=with_metadata) for message in page],
        "has_more": bool(rest),
        "response_metadata": {"next_cursor": _cursor(rest[0]) if rest else ""},
    }


def _cursor(message: Message) -> str:
    return f"next_ts:{message.ts}"
