"""What a person can do in the simulated Telegram."""

import secrets
from collections.abc import Mapping

from adapters.simulators.telegram.bots import BotAccount, Query
from adapters.simulators.telegram.chats import ANONYMOUS_ADMIN, Chat, Message, Status, Topic, User
from adapters.simulators.telegram.protocol import Json
from adapters.simulators.telegram.text import cut_up, typed
from adapters.simulators.telegram.world import World

ADMIN_RIGHTS = (
    *("can_be_edited", "is_anonymous", "can_manage_chat", "can_delete_messages"),
    *("can_manage_video_chats", "can_restrict_members", "can_promote_members", "can_change_info"),
    *("can_invite_users", "can_post_stories", "can_edit_stories", "can_delete_stories"),
)


class Person:
    """Each action takes effect at once, and queues the updates that Telegram would."""

    def __init__(self, world: World, user: User) -> None:
        self.user = user
        self._world = world

    def dm(self, bot: BotAccount) -> Chat:
        """The chat with this bot. The first call opens it, as if by a /start long ago."""
        if self.user.id not in bot.dms:
            chat = Chat(self.user.id, "private", self.user.username)
            chat.statuses = {self.user: "member", bot.user: "member"}
            bot.dms[self.user.id] = chat
        return bot.dms[self.user.id]

    def say(
        self, chat: Chat, text: str, *, topic: int | None = None, anonymously: bool = False
    ) -> Message:
        return self._send(Message(chat, self.user, typed(text), topic=topic), anonymously)

    def reply(
        self,
        to: Message,
        text: str,
        *,
        anonymously: bool = False,
        links: Mapping[str, str] | None = None,
        mentions: Mapping[str, "Person"] | None = None,
    ) -> Message:
        users = {words: person.user.id for words, person in (mentions or {}).items()}
        written = typed(text, links, users)
        message = Message(to.chat, self.user, written, topic=to.topic, reply_to=to)
        return self._send(message, anonymously)

    def paste(self, to: Chat | Message, text: str) -> list[Message]:
        """Say a text of any length in a chat, or reply with it. Each piece is then a reply."""
        if isinstance(to, Chat):
            return [self.say(to, piece) for piece in cut_up(text)]
        return [self.reply(to, piece) for piece in cut_up(text)]

    def reply_by_voice(self, to: Message) -> Message:
        voice = {"voice": {"file_id": "voice", "file_unique_id": "voice", "duration": 2}}
        return self._send(Message(to.chat, self.user, topic=to.topic, reply_to=to, extra=voice))

    def edit(self, message: Message, text: str) -> None:
        message.text = typed(text)
        message.extra["edit_date"] = int(self._world.clock.now())
        self._world.announce(message, "edited_message")

    def delete(self, message: Message) -> None:
        """No bot is told."""
        message.deleted = True

    def forward(self, message: Message, to: Chat) -> Message:
        """The copy loses its whole keyboard if any button is a callback."""
        origin = {"type": "user", "date": message.date, "sender_user": message.author.to_json()}
        copy = Message(to, self.user, message.text, extra={"forward_origin": origin})
        if all(button.url for button in message.buttons):
            copy.keyboard = message.keyboard
        return self._send(copy)

    def press(self, message: Message, data: str) -> Query:
        """As in Telegram, the data need not belong to any button that the message has."""
        bot = self._world.bots[message.author]
        query_id = str(secrets.randbits(62))
        payload = {
            "id": query_id,
            "from": self.user.to_json(),
            "message": message.to_json(),
            "chat_instance": str(message.chat.id),
            "data": data,
        }
        update = bot.updates.push("callback_query", payload, order_key=self.user.id)
        bot.queries[query_id] = Query(self.user, self._world.clock.now(), update)
        return bot.queries[query_id]

    def set_status(self, bot: BotAccount, chat: Chat, status: Status) -> None:
        """Add, promote or remove a bot. In a DM, "kicked" blocks it and "member" unblocks it."""
        change = {
            "chat": chat.to_json(),
            "from": self.user.to_json(),
            "date": int(self._world.clock.now()),
            "old_chat_member": _membership(bot.user, chat.statuses.get(bot.user, "left")),
            "new_chat_member": _membership(bot.user, status),
        }
        chat.statuses[bot.user] = status
        bot.updates.push("my_chat_member", change, order_key=chat.id)

    def create_topic(self, forum: Chat, name: str) -> int:
        created = {"forum_topic_created": {"name": name, "icon_color": 0x6FB9F0}}
        root = self._world.post(Message(forum, self.user, extra=created))
        root.topic = root.id
        forum.topics[root.id] = Topic(root)
        self._world.announce(root)
        return root.id

    def close_topic(self, forum: Chat, topic: int) -> None:
        forum.topics[topic].closed = True

    def upgrade(self, group: Chat, *, members_first: bool = False) -> Chat:
        """Turn a basic group into a supergroup, which has another id.

        Each bot also hears that it was added to the supergroup, before or after the upgrade.
        """
        supergroup = group.upgraded_to = self._world.new_group(group.title, "supergroup")
        supergroup.statuses = dict(group.statuses)
        if members_first:
            self._announce_bots(supergroup)
        self._send(Message(group, self.user, extra={"migrate_to_chat_id": supergroup.id}))
        arrival = Message(supergroup, self.user, extra={"migrate_from_chat_id": group.id})
        self._send(arrival, anonymously=True)
        if not members_first:
            self._announce_bots(supergroup)
        return supergroup

    def _announce_bots(self, chat: Chat) -> None:
        for bot in self._world.bots.values():
            if chat.has(bot.user):
                self.set_status(bot, chat, chat.statuses.pop(bot.user))

    def _send(self, message: Message, anonymously: bool = False) -> Message:
        if anonymously:
            message.author = ANONYMOUS_ADMIN
            message.extra["sender_chat"] = message.chat.to_json()
        self._world.announce(self._world.post(message))
        return message


def _membership(user: User, status: Status) -> Json:
    details: dict[Status, Json] = {
        "kicked": {"until_date": 0},
        "administrator": dict.fromkeys(ADMIN_RIGHTS, False),
    }
    return {"user": user.to_json(), "status": status, **details.get(status, {})}
