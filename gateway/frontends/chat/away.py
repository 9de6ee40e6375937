"""The commands `away` and `back`."""

from gateway.core.context import AppContext
from gateway.features.preferences.cards import cover_line
from gateway.features.preferences.logic import LONGEST_ABSENCE, read_length
from gateway.features.preferences.model import PreferencesChange
from gateway.features.preferences.service import change_own_preferences, own_preferences
from gateway.infra.text.units import moment
from gateway.model import clock
from gateway.model.actors import PersonActor
from gateway.model.cards import Card
from gateway.model.errors import ForbiddenError
from gateway.ports.desk import Command


async def go_away(ctx: AppContext, command: Command, actor: PersonActor) -> Card:
    say, prefix = ctx.say, ctx.config.command_prefix(actor.surface)
    length = read_length(command.argument)
    if length is None:
        facts = {"was_given": bool(command.argument), "most_days": LONGEST_ABSENCE.days}
        return Card.saying(say("away.needs_a_length", prefix=prefix, **facts))
    until = clock.now() + length
    try:
        await change_own_preferences(ctx, actor, PreferencesChange(away_until=until))
    except ForbiddenError as refusal:
        return Card.saying(refusal.message)
    sentences = (
        say("away.until", at=moment(until, ctx.config.timezone)),
        cover_line(actor.person, ctx.config, say),
        say("away.how_to_end", prefix=prefix),
    )
    return Card.saying(" ".join(sentences))


async def come_back(ctx: AppContext, command: Command, actor: PersonActor) -> Card:
    if command.argument:  # "back on Monday" means that they are not
        prefix = ctx.config.command_prefix(actor.surface)
        return Card.saying(ctx.say("away.back_alone", prefix=prefix))
    before = await own_preferences(ctx, actor)
    await change_own_preferences(ctx, actor, PreferencesChange(away_until=None))
    return Card.saying(ctx.say("away.back", was_away=before.away_until is not None))
