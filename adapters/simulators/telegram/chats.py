"""Users, chats and messages, and how the Bot API describes them.

One thing is simpler than in Telegram: in a basic group, all members share one numbering of
its messages.
"""

from dataclasses import dataclass, field
from typing import Literal

from adapters.simulators.telegram.keyboards import Button, Keyboard, keyboard_json
from adapters.simulators.telegram.params import Upload
from adapters.simulators.telegram.protocol import Json, present
from adapters.simulators.telegram.text import Text

ChatType = Literal["private", "group", "supergroup"]
Status = Literal["member", "administrator", "left", "kicked"]


@dataclass(frozen=True)
class User:
    id: int
    username: str
    is_bot: bool = False

    def to_json(self) -> Json:
        return {**vars(self), "first_name": self.username}


ANONYMOUS_ADMIN = User(1087968824, "GroupAnonymousBot", is_bot=True)


@dataclass
class Topic:
    root: "Message"
    closed: bool = False


@dataclass(eq=False)
class Chat:
    """A group, or one bot's DM with one person. A DM's id is the person's, for every bot."""

    id: int
    type: ChatType
    title: str
    forum: bool = False
    statuses: dict[User, Status] = field(default_factory=dict)
    topics: dict[int, Topic] = field(default_factory=dict, repr=False)
    history: list["Message"] = field(default_factory=list, repr=False)  # the deleted too
    upgraded_to: "Chat | None" = None
    admins_only: bool = False  # no other member may write
    takes_files: bool = True  # from members who are no admins

    @property
    def messages(self) -> list["Message"]:
        return [message for message in self.history if not message.deleted]

    def message(self, message_id: int) -> "Message | None":
        return next((message for message in self.messages if message.id == message_id), None)

    def has(self, user: User) -> bool:
        return self.statuses.get(user) in ("member", "administrator")

    def to_json(self) -> Json:
        name = "first_name" if self.type == "private" else "title"
        return present({"id": self.id, "type": self.type, name: self.title, "is_forum": self.forum})


@dataclass(eq=False)
class Message:
    chat: Chat
    author: User
    text: Text = field(default_factory=Text)  # a document's caption, too
    keyboard: Keyboard = ()
    force_reply: Json | None = None  # its markup, if that is a ForceReply
    topic: int | None = None
    reply_to: "Message | None" = None
    document: Upload | None = None
    is_photo: bool = False  # its document is shown as an image
    # Further fields as the API names them, such as `voice`, `sender_chat` or `forward_origin`.
    extra: Json = field(default_factory=dict)
    silent: bool = False
    protected: bool = False
    previews_links: bool = False
    deleted: bool = False
    id: int = 0  # with `date`, set when it is posted
    date: int = 0

    @property
    def buttons(self) -> list[Button]:
        return [button for row in self.keyboard for button in row]

    def to_json(self, nested: bool = False) -> Json:
        if self.deleted:
            return {"message_id": self.id, "chat": self.chat.to_json(), "date": 0}
        parent = None if nested else self._parent()
        fields = {
            "message_id": self.id,
            "date": self.date,
            "chat": self.chat.to_json(),
            "from": self.author.to_json(),
            "message_thread_id": self._thread(),
            "is_topic_message": self.topic is not None,
            "reply_to_message": parent.to_json(nested=True) if parent else None,
            "reply_markup": keyboard_json(self.keyboard),
            "has_protected_content": self.protected,
        }
        return {**present({**fields, **self._content()}), **self.extra}

    def _content(self) -> Json:
        if self.document is None:
            return {"text": self.text.plain, "entities": self.text.entities_json()}
        file_id = f"file{self.chat.id}_{self.id}"
        ids = {"file_id": file_id, "file_unique_id": file_id}
        as_photo = {"photo": [{**ids, "width": 90, "height": 90}]}  # only its smallest size
        as_document = {"document": {**ids, "file_name": self.document.filename}}
        return {
            **(as_photo if self.is_photo else as_document),
            "caption": self.text.plain,
            "caption_entities": self.text.entities_json(),
        }

    def _parent(self) -> "Message | None":
        """In a topic, a message that replies to nothing seems to reply to the topic's root."""
        if self.reply_to and not self.reply_to.deleted:
            return self.reply_to
        if self.topic and self.topic != self.id:
            return self.chat.topics[self.topic].root
        return None

    def _thread(self) -> int | None:
        """A chain of replies in an ordinary supergroup has a thread id too, but is no topic."""
        if self.reply_to and self.chat.type == "supergroup" and not self.chat.forum:
            return self.reply_to._thread() or self.reply_to.id
        return self.topic
