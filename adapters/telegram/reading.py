"""What an update means in the core's terms. Each reader gives None if it means nothing."""

import json
from collections.abc import Iterator, Sequence

import telegram
from telegram import ChatMember, ChatMemberRestricted, MessageEntity

from adapters.mentions import without_address
from adapters.telegram import PLACEHOLDER_USERS, pastes
from adapters.telegram.api import RawUpdate
from adapters.telegram.text import begins_a_path
from gateway.model.chats import Chat, Message
from gateway.ports.desk import Addition, Command, DirectMessage, Piece, Press, Reply

_MENTIONS: list[str | None] = [MessageEntity.MENTION, MessageEntity.TEXT_MENTION]


def place(bot_name: str, message: telegram.MaybeInaccessibleMessage) -> Message:
    topic = None
    # A chain of replies has a thread id as well, but only a topic can be posted to.
    if isinstance(message, telegram.Message) and message.is_topic_message:
        topic = str(message.message_thread_id)
    return Message(Chat(bot_name, str(message.chat.id), topic), str(message.message_id))


class Reader:
    def __init__(self, bot_name: str, me: telegram.User) -> None:
        self._bot_name = bot_name
        self._me = me

    def press(self, update_id: int, query: telegram.CallbackQuery) -> Press | None:
        """A deleted card still gives its chat and id, which is all that is needed."""
        if query.message is None or query.data is None:
            return None
        card = place(self._bot_name, query.message)
        private = query.message.chat.type == telegram.Chat.PRIVATE
        return Press(self._unique(update_id), str(query.from_user.id), card, query.data, private)

    def command(self, message: telegram.Message) -> Command | None:
        name, _, addressee = _command_word(message).partition("@")
        if not name or not self._is_me(addressee) or not _is_written_by_a_person(message):
            return None
        assert message.from_user
        return Command(
            user=str(message.from_user.id),
            chat=place(self._bot_name, message).chat,
            name=name.lower(),
            private=message.chat.type == telegram.Chat.PRIVATE,
            argument=" ".join((message.text or "").split()[1:]),
            message_id=str(message.message_id),
        )

    def piece(self, raw: RawUpdate, message: telegram.Message) -> Piece | None:
        """Any text that a person wrote to the bot may be a piece of a longer one."""
        update_id = raw["update_id"]
        said = self.reply(update_id, [message]) or self.direct_message(update_id, [message])
        if said is None or said.user is None or not message.text:
            return None
        chat, may_go_on = said.message.chat, pastes.may_go_on(message)
        return Piece(said.update_id, said.user, chat, json.dumps(raw), may_go_on)

    def reply(self, update_id: int, pieces: Sequence[telegram.Message]) -> Reply | None:
        message = pieces[0]
        card = message.reply_to_message
        if card is None or not self._is_mine(card) or not _is_written_by_a_person(message):
            return None
        if not self._is_me(_command_word(message).partition("@")[2]):
            return None  # a command for another bot
        return Reply(
            update_id=self._unique(update_id),
            user=_author(message),
            message=place(self._bot_name, message),
            to=str(card.message_id),
            text=self._text_of(pieces),
            button_data=button_data_of(card),
            direct=message.chat.type == telegram.Chat.PRIVATE,
            mentions=tuple(name for piece in pieces for name in self._others_mentioned(piece)),
        )

    def direct_message(
        self, update_id: int, pieces: Sequence[telegram.Message]
    ) -> DirectMessage | None:
        """A service message, such as that something was pinned, does not count."""
        message = pieces[0]
        if message.chat.type != telegram.Chat.PRIVATE or not _is_written_by_a_person(message):
            return None
        user = _author(message)
        if user is None or not (message.text or message.effective_attachment):
            return None
        where = place(self._bot_name, message)
        return DirectMessage(self._unique(update_id), user, where, self._text_of(pieces))

    def move(self, message: telegram.Message) -> tuple[Chat, str] | None:
        """An upgrade to a supergroup is announced in both the old chat and the new."""
        if not (message.migrate_from_chat_id or message.migrate_to_chat_id):
            return None
        old_id = message.migrate_from_chat_id or message.chat.id
        new_id = message.migrate_to_chat_id or message.chat.id
        return Chat(self._bot_name, str(old_id)), str(new_id)

    def addition(self, update: telegram.Update) -> Addition | None:
        """The bot was added to a chat. A promotion does not count, nor being unblocked in a DM."""
        change = update.my_chat_member
        if change is None or change.chat.type == telegram.Chat.PRIVATE:
            return None
        if _is_member(change.old_chat_member) or not _is_member(change.new_chat_member):
            return None
        user = str(change.from_user.id)
        was_banned = change.old_chat_member.status == ChatMember.BANNED
        return Addition(
            update_id=self._unique(update.update_id),
            user=None if user in PLACEHOLDER_USERS else user,
            chat=Chat(self._bot_name, str(change.chat.id)),
            title=change.chat.title,
            may_be_a_move=change.chat.type == telegram.Chat.SUPERGROUP and not was_banned,
        )

    def opened_chat(self, update: telegram.Update) -> Chat | None:
        """The chat in which the bot has just been allowed to write."""
        if change := update.my_chat_member:
            may_write = _may_write(change.new_chat_member)
            return Chat(self._bot_name, str(change.chat.id)) if may_write else None
        message = update.message
        if message is None:
            return None
        command = self.command(message)
        started = command is not None and command.name == "start" and command.private
        if started or message.forum_topic_reopened is not None:
            return place(self._bot_name, message).chat
        return None

    def _text_of(self, pieces: Sequence[telegram.Message]) -> str:
        return without_address(pastes.joined(pieces), self._me.username or "")

    def _others_mentioned(self, message: telegram.Message) -> Iterator[str]:
        """Telegram marks any @word, whether or not someone has that name."""
        ourselves = [user for user in (self._me, message.from_user) if user]
        own_names = {user.username.lower() for user in ourselves if user.username}
        for entity, words in message.parse_entities(_MENTIONS).items():
            if entity.user:
                if entity.user not in ourselves:
                    yield str(entity.user.id)
            elif words[1:].lower() not in own_names and not begins_a_path(message, entity):
                yield words[1:]

    def _unique(self, update_id: int) -> str:
        """Each bot counts its own updates, and a name in the config can pass to another bot."""
        return f"{self._me.id}:{update_id}"

    def _is_me(self, addressee: str) -> bool:
        return addressee.lower() in ("", (self._me.username or "").lower())

    def _is_mine(self, message: telegram.Message) -> bool:
        # Every message in a topic seems to reply to its root, which the bot may have written.
        return (
            message.from_user is not None
            and message.from_user.id == self._me.id
            and message.forward_origin is None
            and message.forum_topic_created is None
        )


def _command_word(message: telegram.Message) -> str:
    """`id@some_bot`, for a message that starts with `/id@some_bot`."""
    commands = message.parse_entities([MessageEntity.BOT_COMMAND])
    return next((word[1:] for entity, word in commands.items() if entity.offset == 0), "")


def _is_written_by_a_person(message: telegram.Message) -> bool:
    if message.from_user is None or message.forward_origin is not None:
        return False
    # An anonymous admin is a person, though the stand-in that Telegram names is a bot.
    return message.sender_chat is not None or not message.from_user.is_bot


def _author(message: telegram.Message) -> str | None:
    if message.sender_chat or message.from_user is None:
        return None
    user = str(message.from_user.id)
    return None if user in PLACEHOLDER_USERS else user


def writer_of(message: telegram.Message) -> str | None:
    """The person who wrote this themselves, in their own name."""
    return _author(message) if _is_written_by_a_person(message) else None


def button_data_of(card: telegram.Message) -> str | None:
    rows = card.reply_markup.inline_keyboard if card.reply_markup else ()
    data = (button.callback_data for row in rows for button in row)
    return next((each for each in data if isinstance(each, str)), None)


def _may_write(member: ChatMember) -> bool:
    muted = isinstance(member, ChatMemberRestricted) and not member.can_send_messages
    return _is_member(member) and not muted


def _is_member(member: ChatMember) -> bool:
    if isinstance(member, ChatMemberRestricted):
        return member.is_member
    return member.status in (ChatMember.MEMBER, ChatMember.ADMINISTRATOR)
