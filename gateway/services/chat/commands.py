"""The commands that a bot answers."""

from collections.abc import Awaitable, Callable, Mapping

from gateway.model.actors import PersonActor
from gateway.model.cards import Card, Said, Span
from gateway.ports.desk import Command
from gateway.services.core import Core

Answerer = Callable[[Command, PersonActor], Awaitable[Card]]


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


def chat_commands(core: Core) -> Mapping[str, Answerer]:
    ids = IdCommand(core)
    return {"id": ids, "start": ids}
