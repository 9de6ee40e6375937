"""`/help`: what this bot does."""

from gateway.model.actors import PersonActor
from gateway.model.cards import Card, Said, Span
from gateway.ports.desk import Command
from gateway.services.chat.talking import talking_role
from gateway.services.core import Core

_COMMANDS = ("pending", "login", "clarify", "id")


class HelpCommand:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def __call__(self, command: Command, actor: PersonActor) -> Card:
        core = self._core
        role = await core.store.read(
            lambda tx: talking_role(tx, core.config, core.brain(), command.chat)
        )
        about = core.say(
            "chat.help", platform=actor.surface, talks=bool(role), is_owner=actor.person.owner
        )
        names = (*_COMMANDS, "new") if role else _COMMANDS
        lines = (core.say("chat.help_command", name=it, platform=actor.surface) for it in names)
        return Card(about, (Said((Span(about),)), Said((Span("\n".join(lines)),))))
