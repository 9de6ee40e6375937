"""The demo's Slack channel."""

import secrets
from dataclasses import dataclass

from adapters.simulators.slack.appearance import appearance_of, buttons_in
from adapters.simulators.slack.modal_state import inputs_of
from adapters.simulators.slack.protocol import Json
from adapters.simulators.slack.simulator import SlackSimulator
from adapters.simulators.slack.workspace import Message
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

CHANNEL = "C0OPS"

_USER_PREFIX = "U0"  # a player's id is this and their name
_KINDS = {"rich_text_quote": "quote", "rich_text_preformatted": "code"}


@dataclass(frozen=True)
class _Dialog:
    """The modal that a card's Reply button opens."""

    title: str
    paragraphs: tuple[Paragraph, ...]
    label: str
    submit: str
    error: str


class SlackRoom(Room):
    name = "slack"

    def __init__(self, simulator: SlackSimulator) -> None:
        super().__init__()
        self.simulator = simulator
        self._workspace = simulator.workspace
        # The simulator's own tokens are public, and any web page can post a form to loopback.
        self._workspace.bot_token = f"xoxb-{secrets.token_hex(16)}"
        self._workspace.app_token = f"xapp-{secrets.token_hex(16)}"
        self._people = {
            player: simulator.add_person(_USER_PREFIX + player.name.upper(), player.name)
            for player in CAST
        }
        self._channel = self._workspace.add_channel(CHANNEL, "ops")

    def bot_config(self) -> dict[str, str]:
        return {
            "name": self.name,
            "platform": "slack",
            "token": self._workspace.bot_token,
            "appToken": self._workspace.app_token,
            "apiUrl": self.simulator.api_url,
            "hitlChat": CHANNEL,
        }

    def account_of(self, player: Player) -> str:
        return self._people[player].id

    async def press(self, player: Player, post_id: str, data: str) -> None:
        if not await self._people[player].press(self._message(post_id), data):
            raise MoveError("The bot did not take that press in time. Press again.")

    def reply(self, player: Player, post_id: str, text: str) -> None:
        self._people[player].say(CHANNEL, text, thread=self._message(post_id).ts)

    def dialog_of(self, player: Player) -> _Dialog | None:
        modal = self._people[player].modal
        if modal is None:
            return None
        view = modal.view
        context = [block for block in view["blocks"] if block["type"] != "input"]
        return _Dialog(
            title=view["title"]["text"],
            paragraphs=tuple(each for block in context for each in _paragraphs(block)),
            label=next(iter(inputs_of(view))),
            submit=view["submit"]["text"],
            error=" ".join(modal.errors.values()),
        )

    async def submit_dialog(self, player: Player, text: str) -> None:
        person = self._people[player]
        if person.modal and not await person.submit(text):
            raise MoveError("The bot did not take that in time. Send it again.")

    def close_dialog(self, player: Player) -> None:
        self._workspace.modals.pop(self.account_of(player), None)

    def _message(self, post_id: str) -> Message:
        message = self._channel.find(post_id)
        if message is None:
            raise MoveError("That message is not in the Slack channel any more.")
        return message

    def _read(self) -> list[Post]:
        notices = [
            Post(
                id=f"ephemeral-{number}",
                author=BOT,
                paragraphs=plain(notice.appearance.text),
                parent=notice.thread,
                only_for=self._workspace.users[notice.user],
            )
            for number, notice in enumerate(self._workspace.ephemerals)
        ]
        return [*map(self._post, self._channel.messages), *notices]

    def _post(self, message: Message) -> Post:
        paragraphs = tuple(each for block in message.blocks for each in _paragraphs(block))
        rows = (tuple(map(_button, buttons_in(block))) for block in message.blocks)
        sent = message.files[0] if message.files else None
        return Post(
            id=message.ts,
            author=self._workspace.users.get(message.user, BOT),
            paragraphs=paragraphs or plain(sent.title if sent else message.appearance.text),
            buttons=tuple(row for row in rows if row),
            parent=message.thread,
            file=File(sent.name, sent.content or b"", sent.is_image) if sent else None,
        )


def _paragraphs(block: Json) -> list[Paragraph]:
    if block["type"] == "rich_text":
        return [
            Paragraph(_KINDS.get(part["type"], "text"), tuple(map(_run, part["elements"])))
            for part in block["elements"]
        ]
    kind = "aside" if block["type"] == "context" else "text"
    return [Paragraph(kind, (Run(text),)) for text in appearance_of("", [block]).paragraphs if text]


def _run(element: Json) -> Run:
    if element["type"] == "user":
        return Run(f"@{element['user_id'].removeprefix(_USER_PREFIX).lower()}", ("mention",))
    return Run(element.get("text") or element.get("url", ""), tuple(element.get("style", ())))


def _button(element: Json) -> Button:
    return Button(element["text"]["text"], element.get("value", ""), element.get("style", ""))
