"""Who and what is in the simulated workspace."""

import itertools
import time
from dataclasses import dataclass, field
from urllib.parse import quote

from adapters.simulators.slack.appearance import Appearance, appearance_of
from adapters.simulators.slack.modal_state import Given
from adapters.simulators.slack.protocol import ApiError, Json

TEAM_ID = "T0SIMULATED"
APP_ID = "A0SAYSO"
BOT_ID = "B0SAYSO"
BOT_USER = "U0SAYSO"
BOT_NAME = "sayso"

_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8")

SCOPES = frozenset(
    {
        "channels:history",
        "channels:join",
        "channels:manage",
        "channels:read",
        "chat:write",
        "commands",
        "files:write",
        "groups:history",
        "groups:read",
        "groups:write",
        "im:history",
        "im:write",
        "usergroups:read",
    }
)


@dataclass
class File:
    id: str
    name: str
    length: int
    title: str = ""
    content: bytes | None = None  # None until it is uploaded
    channel: str | None = None  # None until the upload is completed

    @property
    def permalink(self) -> str:
        return f"https://simulated.slack.example/files/{BOT_USER}/{self.id}/{quote(self.name)}"

    @property
    def is_image(self) -> bool:
        """Whether Slack shows it in the chat, and not only its name."""
        return (self.content or b"").startswith(_IMAGE_STARTS)

    def describe(self) -> Json:
        return {"id": self.id, "name": self.name, "title": self.title, "permalink": self.permalink}


@dataclass
class Message:
    channel: str
    ts: str
    user: str
    text: str
    thread: str | None = None  # the root's ts, for a reply
    blocks: list[Json] = field(default_factory=list)
    bot_id: str | None = None
    subtype: str | None = None
    metadata: Json | None = None
    files: list[File] = field(default_factory=list)
    edited: bool = False
    unfurls: bool = False  # Slack would fetch its links

    @property
    def appearance(self) -> Appearance:
        return appearance_of(self.text, self.blocks)


@dataclass(frozen=True)
class Ephemeral:
    channel: str
    user: str
    thread: str | None
    appearance: Appearance


@dataclass
class Modal:
    view: Json
    errors: dict[str, str] = field(default_factory=dict)  # by input block, after a submission
    given: dict[str, Given] = field(default_factory=dict)  # by label; it stays after an error

    @property
    def appearance(self) -> Appearance:
        return appearance_of("", self.view["blocks"])


@dataclass
class Channel:
    id: str
    name: str
    members: set[str]
    private: bool = False
    archived: bool = False
    read_only: bool = False
    locked_threads: set[str] = field(default_factory=set)
    messages: list[Message] = field(default_factory=list)

    @property
    def is_dm(self) -> bool:
        return self.id.startswith("D")

    @property
    def type(self) -> str:
        if self.is_dm:
            return "im"
        return "group" if self.private else "channel"

    def scope(self, access: str) -> str:
        """The scope that gives `history` or `read` access to a channel of this type."""
        family = "im" if self.is_dm else f"{self.type}s"
        return f"{family}:{access}"

    def find(self, ts: str | None) -> Message | None:
        return next((message for message in self.messages if message.ts == ts), None)

    def replies(self, root: str) -> list[Message]:
        return [message for message in self.messages if message.thread == root]

    def describe(self, message: Message, *, with_metadata: bool = False) -> Json:
        """The message as the API gives it. A root gains a `thread_ts` with its first reply."""
        replies = self.replies(message.ts)
        optional = {
            "thread_ts": message.ts if replies else message.thread,
            "reply_count": len(replies),
            "blocks": message.blocks,
            "bot_id": message.bot_id,
            "subtype": message.subtype,
            "metadata": with_metadata and message.metadata,
            "files": [file.describe() for file in message.files],
            "edited": message.edited and {"user": message.user},
        }
        always = {"type": "message", "ts": message.ts, "user": message.user, "text": message.text}
        return always | {name: value for name, value in optional.items() if value}


class Workspace:
    def __init__(self) -> None:
        self.bot_token = "xoxb-simulated-bot-token"
        self.app_token = "xapp-simulated-app-token"
        self.signing_secret = "simulated-signing-secret"
        self.scopes = set(SCOPES)
        self.users: dict[str, str] = {}  # name by id
        self.user_groups: dict[str, list[str]] = {}  # the members' ids, by the group's
        self.is_on_free_plan = False  # which has no user groups
        self.channels: dict[str, Channel] = {}
        self.files: list[File] = []  # completed, though perhaps not yet shown in their channel
        self.share_seconds = 0.2  # how long Slack takes to show one
        self.ephemerals: list[Ephemeral] = []  # only those that showed
        self.modals: dict[str, Modal] = {}  # the open one, by user
        self.homes: dict[str, Json] = {}  # the published view, by user
        self._serials = itertools.count(1)
        self._last_microsecond = 0

    def add_user(self, user: str, name: str) -> None:
        self.users[user] = name

    def add_channel(self, channel: str, name: str, *, private: bool = False) -> Channel:
        """Everyone added so far is a member, and so is the bot."""
        self.channels[channel] = Channel(channel, name, {*self.users, BOT_USER}, private)
        return self.channels[channel]

    def dm(self, user: str) -> Channel:
        """The conversation between this person and the bot."""
        channel = Channel(f"D{user[1:]}", "directmessage", {user, BOT_USER}, private=True)
        return self.channels.setdefault(channel.id, channel)

    def has_dm(self, user: str) -> bool:
        return any(each.is_dm and user in each.members for each in self.channels.values())

    def bot_messages(self, channel: str | None = None) -> list[Message]:
        """Oldest first."""
        found = [
            message
            for candidate in self.channels.values()
            for message in candidate.messages
            if message.user == BOT_USER and channel in (None, candidate.id)
        ]
        return sorted(found, key=lambda message: message.ts)

    def visible_channel(self, channel_id: str | None) -> Channel:
        """To the bot, a private channel that it is not in does not exist."""
        channel = self.channels.get(channel_id or "")
        if channel is None or (channel.private and BOT_USER not in channel.members):
            raise ApiError("channel_not_found")
        return channel

    def joined_channel(self, channel_id: str | None) -> Channel:
        channel = self.visible_channel(channel_id)
        if BOT_USER not in channel.members:
            raise ApiError("not_in_channel")
        return channel

    def writable_channel(self, channel_id: str | None) -> Channel:
        channel = self.joined_channel(channel_id)
        if channel.archived:
            raise ApiError("is_archived")
        return channel

    def require_scope(self, scope: str) -> None:
        if scope not in self.scopes:
            raise ApiError("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._serials):08d}"

    def new_ts(self) -> str:
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        seconds, microseconds = divmod(self._last_microsecond, 1_000_000)
        return f"{seconds}.{microseconds:06d}"
