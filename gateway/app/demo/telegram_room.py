"""The demo's Telegram group."""

from itertools import groupby

from adapters.simulators.telegram.chats import Message
from adapters.simulators.telegram.entities import QUOTES
from adapters.simulators.telegram.simulator import TelegramSimulator
from adapters.simulators.telegram.text import Text
from gateway.app.demo.rooms import (
    BOT,
    CAST,
    Button,
    File,
    MoveError,
    Paragraph,
    Player,
    Post,
    Room,
    Run,
    plain,
)

_KINDS = {"pre": "code", **dict.fromkeys(QUOTES, "quote")}
_STYLES = {
    "bold": "bold",
    "italic": "italic",
    "strikethrough": "strike",
    "code": "code",
    "text_mention": "mention",
}


class TelegramRoom(Room):
    name = "telegram"

    def __init__(self, simulator: TelegramSimulator) -> None:
        super().__init__()
        self.simulator = simulator
        self._bot = simulator.add_bot("sayso_bot")
        self._people = {player: simulator.add_person(player.name) for player in CAST}
        self._group = simulator.add_group("Approvals", [self._bot, *self._people.values()])
        self._dms = [person.dm(self._bot) for person in self._people.values()]

    def bot_config(self) -> dict[str, str]:
        return {
            "name": self.name,
            "platform": "telegram",
            "token": self._bot.token,
            "apiUrl": self.simulator.url,
            "hitlChat": str(self._group.id),
        }

    def account_of(self, player: Player) -> str:
        return str(self._people[player].user.id)

    async def press(self, player: Player, post_id: str, data: str) -> None:
        self._people[player].press(self._bots_message(post_id), data)

    def reply(self, player: Player, post_id: str, text: str) -> None:
        self._people[player].reply(self._bots_message(post_id), text)

    def _bots_message(self, post_id: str) -> Message:
        for message in self._group.messages:
            if str(message.id) == post_id and message.author.is_bot:
                return message
        raise MoveError("That message is not in the Telegram group any more.")

    def _read(self) -> list[Post]:
        alerts = [
            Post(f"alert-{query_id}", BOT, plain(query.answer), only_for=query.user.username)
            for query_id, query in self._bot.queries.items()
            if query.answer
        ]
        direct = [
            Post(f"dm-{dm.id}-{message.id}", BOT, _paragraphs(message.text), only_for=dm.title)
            for dm in self._dms
            for message in dm.messages
        ]
        return [*map(_post, self._group.messages), *alerts, *direct]


def _post(message: Message) -> Post:
    buttons = tuple(
        tuple(Button(key.text, key.callback_data or "", key.style or "") for key in row)
        for row in message.keyboard
    )
    sent = message.document
    return Post(
        id=str(message.id),
        author=BOT if message.author.is_bot else message.author.username,
        paragraphs=_paragraphs(message.text),
        buttons=buttons,
        parent=str(message.reply_to.id) if message.reply_to else None,
        file=File(sent.filename, sent.content, message.is_photo) if sent else None,
    )


def _paragraphs(text: Text) -> tuple[Paragraph, ...]:
    """Telegram has one string, with entities over parts of it."""

    def covering(position: int, names: dict[str, str]) -> tuple[str, ...]:
        found = (each.type for each in text.entities if each.start <= position < each.end)
        return tuple(names[name] for name in found if name in names)

    paragraphs = []
    for kinds, group in groupby(range(len(text.plain)), lambda at: covering(at, _KINDS)):
        positions = list(group)
        whole = text.plain[positions[0] : positions[-1] + 1]
        start = positions[0] + len(whole) - len(whole.lstrip("\n"))
        shown = range(start, start + len(whole.strip("\n")))
        runs = tuple(
            Run("".join(text.plain[at] for at in part), styles)
            for styles, part in groupby(shown, lambda at: covering(at, _STYLES))
        )
        if runs:
            paragraphs.append(Paragraph(kinds[-1] if kinds else "text", runs))
    return tuple(paragraphs)
