"""The commands that a bot answers."""

from collections.abc import Awaitable, Callable, Mapping

from gateway.model.actors import PersonActor
from gateway.model.cards import Card, Said, Span
from gateway.ports.desk import Command
from gateway.ports.surface import Surface
from gateway.services.chat.clarify import ClarifyCommand
from gateway.services.chat.help import HelpCommand
from gateway.services.chat.pending import PendingCommand
from gateway.services.core import Core
from gateway.services.login import LINK_MINUTES, Login

Answerer = Callable[[Command, PersonActor], Awaitable[Card]]

# These work in a chat that is not admitted yet, as naming a chat in the config takes its id.
BEFORE_ADMISSION = frozenset({"id", "start"})


class IdCommand:
    """Tells a person the ids that the config needs."""

    def __init__(self, core: Core) -> None:
        self._core = core

    async def __call__(self, command: Command, actor: PersonActor) -> Card:
        say = self._core.say
        listed = self._core.config.listed(actor.name)
        lines = (
            (say("chat.your_id", name=listed.name if listed else None), command.user),
            (say("chat.chat_id"), command.chat.id),
            (say("chat.chat_address"), str(command.chat)),
        )
        blocks = tuple(Said((Span(f"{words} "), Span(value, code=True))) for words, value in lines)
        return Card(" ".join(lines[0]), blocks)


class LoginCommand:
    """Gives a listed person a link to the inbox."""

    def __init__(self, core: Core) -> None:
        self._core = core

    async def __call__(self, command: Command, actor: PersonActor) -> Card:
        say = self._core.say
        if self._core.config.listed(actor.name) is None:
            return Card.saying(say("chat.login_unlisted"))
        link = await Login(self._core).new_link(actor.person)
        words = say("chat.login", name=actor.name, minutes=LINK_MINUTES)
        # The link stays out of the summary, which shows on a locked phone.
        return Card(words, (Said((Span(f"{words}\n"), Span(link.url, link=True))),))


def chat_commands(core: Core, surfaces: Mapping[str, Surface]) -> Mapping[str, Answerer]:
    ids = IdCommand(core)
    return {
        "id": ids,
        "start": ids,
        "help": HelpCommand(core, surfaces),
        "clarify": ClarifyCommand(core),
        "login": _in_private(core, LoginCommand(core)),
        "pending": _in_private(core, PendingCommand(core, surfaces)),
    }


def _in_private(core: Core, answer: Answerer) -> Answerer:
    async def if_nobody_else_sees(command: Command, actor: PersonActor) -> Card:
        if not command.private:
            prefix = core.config.command_prefix(actor.surface)
            return Card.saying(core.say("chat.ask_in_private", command=command.name, prefix=prefix))
        return await answer(command, actor)

    return if_nobody_else_sees
