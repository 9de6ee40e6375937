"""The `chat.*` methods."""

from adapters.simulators.slack.activity import Activity
from adapters.simulators.slack.appearance import appearance_of
from adapters.simulators.slack.blocks import check_message_blocks
from adapters.simulators.slack.protocol import ApiError, Json, is_off, length
from adapters.simulators.slack.workspace import BOT_ID, BOT_USER, Ephemeral, Workspace

POSTS_ARE_CUT_AT = 40_000
MOST_UPDATED_TEXT = 4000


class ChatMethods:
    def __init__(self, workspace: Workspace, activity: Activity) -> None:
        self._workspace = workspace
        self._activity = activity

    def post_message(self, arguments: Json) -> Json:
        self._workspace.require_scope("chat:write")
        address = arguments.get("channel")
        if address in self._workspace.users:
            address = self._workspace.dm(address).id
        channel = self._workspace.writable_channel(address)
        if channel.read_only:
            raise ApiError("restricted_action_read_only_channel")
        text, blocks = _content(arguments)
        metadata = arguments.get("metadata")
        if metadata and not {"event_type", "event_payload"} <= set(metadata):
            raise ApiError("invalid_metadata_schema")

        thread = arguments.get("thread_ts")
        message = self._activity.draft(channel, BOT_USER, text[:POSTS_ARE_CUT_AT], thread)
        message.bot_id = BOT_ID
        message.blocks = blocks
        message.metadata = metadata
        if message.thread and not is_off(arguments.get("reply_broadcast", False)):
            message.subtype = "thread_broadcast"
        message.unfurls = not all(
            is_off(arguments.get(flag)) for flag in ("unfurl_links", "unfurl_media")
        )
        self._activity.publish(message)
        return {"channel": channel.id, "ts": message.ts, "message": channel.describe(message)}

    def update(self, arguments: Json) -> Json:
        self._workspace.require_scope("chat:write")
        channel = self._workspace.visible_channel(arguments.get("channel"))
        message = channel.find(arguments.get("ts"))
        if message is None:
            raise ApiError("message_not_found")
        if message.user != BOT_USER:
            raise ApiError("cant_update_message")
        if channel.archived:
            raise ApiError("is_inactive")
        text, blocks = _content(arguments)
        if length(text) > MOST_UPDATED_TEXT:
            raise ApiError("msg_too_long")
        if _has_rich_text(message.blocks) and not _has_rich_text(blocks):
            raise ApiError("block_mismatch")
        message.text, message.blocks = text, blocks
        self._activity.announce_edit(message)
        return {"channel": channel.id, "ts": message.ts, "text": text}

    def post_ephemeral(self, arguments: Json) -> Json:
        self._workspace.require_scope("chat:write")
        channel = self._workspace.writable_channel(arguments.get("channel"))
        user, thread = arguments.get("user", ""), arguments.get("thread_ts")
        if user not in channel.members:
            raise ApiError("user_not_in_channel")
        appearance = appearance_of(*_content(arguments))
        # In a thread with no replies it is never shown, and Slack still answers `ok`.
        if thread is None or channel.replies(thread):
            self._workspace.ephemerals.append(Ephemeral(channel.id, user, thread, appearance))
        return {"message_ts": self._workspace.new_ts()}


def _has_rich_text(blocks: list[Json]) -> bool:
    return any(block["type"] == "rich_text" for block in blocks)


def _content(arguments: Json) -> tuple[str, list[Json]]:
    text, blocks = arguments.get("text") or "", arguments.get("blocks") or []
    if not text and not blocks:
        raise ApiError("no_text")
    check_message_blocks(blocks)
    return text, blocks
