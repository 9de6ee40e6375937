"""Reading and changing a person's own settings, and keeping the config told of who is away."""

from datetime import datetime

from gateway.core.context import AppContext
from gateway.core.logic.access import Refusal
from gateway.core.signals import READERS
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.preferences.logic import check_absence
from gateway.features.preferences.model import Preferences, PreferencesChange
from gateway.features.preferences.sql import Absences, StoredPreferences
from gateway.model import clock
from gateway.model.actors import Actor, PersonActor
from gateway.model.errors import ForbiddenError
from gateway.model.settings import Config, Person


async def own_preferences(ctx: AppContext, actor: Actor) -> Preferences:
    person = _with_settings(actor).person
    return await ctx.read(lambda tables: _preferences_of(tables, person, ctx.config), by_key=True)


async def change_own_preferences(
    ctx: AppContext, actor: Actor, change: PreferencesChange
) -> Preferences:
    """The change is in force on this replica by the time that it returns."""
    changer = _with_settings(actor)

    def save(txn: Transaction) -> Preferences:
        if change.names_absence:  # first, as a refusal commits whatever came before it
            _set_absence(txn, changer, change.away_until)
        if (wanted := change.ask_clarifying_questions) is not None:
            StoredPreferences(txn.db).set_clarifications(changer.person, wanted=wanted)
        return _preferences_of(txn, changer.person, txn.config)

    chosen = await ctx.write(save)
    if change.names_absence:
        await follow_absences(ctx)
    return chosen


async def follow_absences(ctx: AppContext) -> None:
    """As a chore, this finds absences that have ended, and those that other replicas stored."""
    async with ctx.live_config.reading_absences:
        names = await ctx.read(lambda tables: Absences(tables.db).names(clock.now()), by_key=True)
        before = ctx.config
        ctx.live_config.set_away(names)
        if ctx.config is not before:
            ctx.signals.send([READERS])  # so that a backup's open inbox follows


def _set_absence(txn: Transaction, actor: PersonActor, until: datetime | None) -> None:
    absences = Absences(txn.db)
    if until is None:
        absences.remove(actor.name)
    elif until != absences.end_of(actor.name, txn.now):  # any key may send back what it has read
        check_absence(actor, until, txn.config, txn.now)
        absences.save(actor.name, until)


def _preferences_of(tables: Tables, person: Person, config: Config) -> Preferences:
    return Preferences(
        ask_clarifying_questions=StoredPreferences(tables.db).wants_clarifications(person, config),
        away_until=Absences(tables.db).end_of(person.name, clock.now()),
    )


def _with_settings(actor: Actor) -> PersonActor:
    if not isinstance(actor, PersonActor):
        raise ForbiddenError("Only a person has settings. Use a person's key.", Refusal.HUMAN_ONLY)
    if actor.only_request:
        message = "This link opens one request only. Change your settings through the bot."
        raise ForbiddenError(message, Refusal.SCOPE)
    return actor
