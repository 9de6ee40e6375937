"""Everything that exists in the simulated Telegram, and which bot hears of what."""

from itertools import count

from adapters.simulators.telegram.bots import BotAccount
from adapters.simulators.telegram.chats import Chat, ChatType, Message, User
from adapters.simulators.telegram.clock import Clock
from adapters.simulators.telegram.errors import bad_request, forbidden

SERVICE_FIELDS = frozenset(
    {"migrate_to_chat_id", "migrate_from_chat_id", "forum_topic_created", "forum_topic_reopened"}
)


class World:
    def __init__(self) -> None:
        self.clock = Clock()
        self.bots: dict[User, BotAccount] = {}
        self.people: dict[int, User] = {}
        self.groups: dict[int, Chat] = {}
        self.messages: list[Message] = []  # of all chats, oldest first
        self._group_numbers = count(1)

    def new_group(self, title: str, kind: ChatType, forum: bool = False) -> Chat:
        first = -1_002_000_000_000 if kind == "supergroup" else -4_000_000_000
        group = Chat(first - next(self._group_numbers), kind, title, forum)
        self.groups[group.id] = group
        if forum:
            # Number 1 is the General topic's, and no message can be sent to that thread.
            group.history.append(Message(group, User(0, ""), id=1, deleted=True))
        return group

    def post(self, message: Message) -> Message:
        message.chat.history.append(message)
        message.id = len(message.chat.history)
        message.date = int(self.clock.now())
        self.messages.append(message)
        return message

    def announce(self, message: Message, kind: str = "message") -> None:
        for user in message.chat.statuses:
            if user in self.bots and message.chat.has(user) and _hears(user, message):
                self.bots[user].updates.push(kind, message.to_json(), message.chat.id)

    def writable_chat(self, bot: BotAccount, chat_id: int) -> Chat:
        """The chat that this bot means by this id, if it may write there."""
        chat = bot.dms.get(chat_id) or self.groups.get(chat_id)
        if chat is None and chat_id in self.people:
            raise forbidden("bot can't initiate conversation with a user")
        if chat is None or bot.user not in chat.statuses:
            raise bad_request("chat not found")
        if chat.upgraded_to:
            raise bad_request(
                "group chat was upgraded to a supergroup chat",
                migrate_to_chat_id=chat.upgraded_to.id,
            )
        if chat.has(bot.user):
            return chat
        if chat.type == "private":
            raise forbidden("bot was blocked by the user")
        if chat.statuses[bot.user] == "kicked":
            raise forbidden(f"bot was kicked from the {chat.type} chat")
        raise forbidden(f"bot is not a member of the {chat.type} chat")


def _hears(bot: User, message: Message) -> bool:
    """Privacy mode is on, as it is by default. It does not apply to an admin."""
    chat = message.chat
    if chat.type == "private" or chat.statuses[bot] == "administrator":
        return True
    if SERVICE_FIELDS & message.extra.keys():
        return True
    if message.reply_to and message.reply_to.author.is_bot:
        return message.reply_to.author == bot
    commands = message.text.covered_by("bot_command")
    if not commands or not message.text.plain.startswith(commands[0]):
        return False
    if addressee := commands[0].partition("@")[2]:
        return addressee.lower() == bot.username.lower()
    # A bare command goes to the bot that spoke last, or to all if none has.
    speakers = [
        earlier.author
        for earlier in chat.history
        if earlier.author.is_bot and chat.has(earlier.author)
    ]
    return not speakers or speakers[-1] == bot
