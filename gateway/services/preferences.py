"""Reading and changing one's own settings."""

from gateway.model.actors import Actor, PersonActor
from gateway.model.errors import ForbiddenError
from gateway.model.preferences import Preferences
from gateway.model.settings import Person
from gateway.rules.access import Rule
from gateway.services.core import Core


class OwnPreferences:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def read(self, actor: Actor) -> Preferences:
        core, person = self._core, _person(actor)
        return await core.store.glance(lambda tx: tx.preferences.of(person, core.config))

    async def change(self, actor: Actor, chosen: Preferences) -> None:
        person = _person(actor)
        await self._core.store.write(lambda tx: tx.preferences.save(person, chosen))


def _person(actor: Actor) -> Person:
    if not isinstance(actor, PersonActor):
        raise ForbiddenError("Only a person has settings. Use a person's key.", Rule.HUMAN_ONLY)
    if actor.only_request:
        message = "This link opens one request only. Change your settings through the bot."
        raise ForbiddenError(message, Rule.SCOPE)
    return actor.person
