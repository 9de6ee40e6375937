"""The commands that a bot answers."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from gateway.core.context import AppContext
from gateway.features.admission.service import blocking_admission, conversation_role
from gateway.features.login.service import LINK_MINUTES, new_login_link
from gateway.features.preferences.model import PreferencesChange
from gateway.features.preferences.service import change_own_preferences, own_preferences
from gateway.frontends.chat.away import come_back, go_away
from gateway.frontends.chat.pending import list_pending
from gateway.model.actors import PersonActor
from gateway.model.cards import Card, Said, Span
from gateway.ports.desk import Command
from gateway.ports.surface import Surface

CommandHandler = Callable[[Command, PersonActor], Awaitable[Card]]

# These work in a chat that is not admitted yet, because the config needs the chat's id.
_BEFORE_ADMISSION = frozenset({"id", "start"})
_IN_HELP = ("pending", "login", "away", "back", "clarify", "id")

_SWITCH = {"on": True, "off": False}


def chat_commands(ctx: AppContext, surfaces: Mapping[str, Surface]) -> Mapping[str, CommandHandler]:
    return {
        "id": partial(_show_ids, ctx),
        "start": partial(_show_ids, ctx),
        "help": partial(_show_help, ctx, surfaces),
        "away": partial(go_away, ctx),
        "back": partial(come_back, ctx),
        "clarify": partial(_switch_clarifications, ctx),
        "login": _only_in_private(ctx, partial(_send_login_link, ctx)),
        "pending": _only_in_private(ctx, partial(list_pending, ctx, surfaces)),
    }


async def is_barred(ctx: AppContext, command: Command) -> bool:
    """A bot ignores most commands in a group that is not admitted."""
    if command.private or command.name in _BEFORE_ADMISSION:
        return False
    return (
        await ctx.read(lambda tables: blocking_admission(tables, ctx.config, command.chat))
        is not None
    )


def _only_in_private(ctx: AppContext, handler: CommandHandler) -> CommandHandler:
    async def if_nobody_else_sees(command: Command, actor: PersonActor) -> Card:
        if not command.private:
            prefix = ctx.config.command_prefix(actor.surface)
            return Card.saying(ctx.say("chat.ask_in_private", command=command.name, prefix=prefix))
        return await handler(command, actor)

    return if_nobody_else_sees


async def _show_ids(ctx: AppContext, command: Command, actor: PersonActor) -> Card:
    """Tell a person the ids that the config needs."""
    listed = ctx.config.listed(actor.name)
    lines = (
        (ctx.say("chat.your_id", name=listed.name if listed else None), command.user),
        (ctx.say("chat.chat_id"), command.chat.id),
        (ctx.say("chat.chat_address"), str(command.chat)),
    )
    blocks = tuple(Said((Span(f"{words} "), Span(value, code=True))) for words, value in lines)
    return Card(" ".join(lines[0]), blocks)


async def _show_help(
    ctx: AppContext, surfaces: Mapping[str, Surface], command: Command, actor: PersonActor
) -> Card:
    role = await ctx.read(
        lambda tables: conversation_role(tables, ctx.config, ctx.brain(), command.chat)
    )
    facts = {
        "platform": actor.surface,
        "prefix": ctx.config.command_prefix(actor.surface),
        "flat_threads": surfaces[command.chat.bot].flat_threads,
        "has_rules": bool(ctx.config.rules),
    }
    about = ctx.say("chat.help", talks=bool(role), is_owner=actor.person.owner, **facts)
    names = (*_IN_HELP, "new") if role else _IN_HELP
    lines = (ctx.say("chat.help_command", name=name, **facts) for name in names)
    return Card(about, (Said((Span(about),)), Said((Span("\n".join(lines)),))))


async def _switch_clarifications(ctx: AppContext, command: Command, actor: PersonActor) -> Card:
    wanted = _SWITCH.get(command.argument.lower())
    if wanted is not None:
        change = PreferencesChange(ask_clarifying_questions=wanted)
        await change_own_preferences(ctx, actor, change)
    is_on = (await own_preferences(ctx, actor)).ask_clarifying_questions
    prefix = ctx.config.command_prefix(actor.surface)
    words = ctx.say("clarifications.setting", is_on=is_on, platform=actor.surface, prefix=prefix)
    return Card.saying(words)


async def _send_login_link(ctx: AppContext, command: Command, actor: PersonActor) -> Card:
    if ctx.config.listed(actor.name) is None:
        return Card.saying(ctx.say("chat.login_unlisted"))
    link = await new_login_link(ctx, actor.person)
    words = ctx.say("chat.login", name=actor.name, minutes=LINK_MINUTES)
    # The link stays out of the summary, which shows on a locked phone.
    return Card(words, (Said((Span(f"{words}\n"), Span(link.url, link=True))),))
