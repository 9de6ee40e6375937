"""`/help`: what this bot does."""

from collections.abc import Mapping

from gateway.model.actors import PersonActor
from gateway.model.cards import Card, Said, Span
from gateway.ports.desk import Command
from gateway.ports.surface import Surface
from gateway.services.chat.talking import talking_role
from gateway.services.core import Core

_COMMANDS = ("pending", "login", "clarify", "id")


class HelpCommand:
    def __init__(self, core: Core, surfaces: Mapping[str, Surface]) -> None:
        self._core = core
        self._surfaces = surfaces

    async def __call__(self, command: Command, actor: PersonActor) -> Card:
        core = self._core
        role = await core.store.read(
            lambda tx: talking_role(tx, core.config, core.brain(), command.chat)
        )
        facts = {
            "platform": actor.surface,
            "prefix": core.config.command_prefix(actor.surface),
            "flat_threads": self._surfaces[command.chat.bot].flat_threads,
        }
        about = core.say("chat.help", talks=bool(role), is_owner=actor.person.owner, **facts)
        names = (*_COMMANDS, "new") if role else _COMMANDS
        lines = (core.say("chat.help_command", name=name, **facts) for name in names)
        return Card(about, (Said((Span(about),)), Said((Span("\n".join(lines)),))))
