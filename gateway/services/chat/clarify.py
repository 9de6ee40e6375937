"""`/clarify [on|off]`: a person's setting "Ask clarifying questions"."""

from gateway.model.actors import PersonActor
from gateway.model.cards import Card
from gateway.model.preferences import Preferences
from gateway.ports.desk import Command
from gateway.services.core import Core
from gateway.services.preferences import OwnPreferences

_SWITCH = {"on": True, "off": False}


class ClarifyCommand:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._own = OwnPreferences(core)

    async def __call__(self, command: Command, actor: PersonActor) -> Card:
        wanted = _SWITCH.get(command.argument.lower())
        if wanted is not None:
            await self._own.change(actor, Preferences(ask_clarifying_questions=wanted))
        is_on = (await self._own.read(actor)).ask_clarifying_questions
        prefix = self._core.config.command_prefix(actor.surface)
        words = self._core.say(
            "clarifications.setting", is_on=is_on, platform=actor.surface, prefix=prefix
        )
        return Card.saying(words)
