"""What a clarification's card shows once it has closed."""

from collections.abc import Iterator

from gateway.core.logic.views import input_used, sees_input_used
from gateway.infra.text.wording import Words
from gateway.model.brain import STOP_ASKING
from gateway.model.cards import Aside, Block
from gateway.model.chats import Chat
from gateway.model.requests import Request, Resolution, Status
from gateway.model.settings import Config


def as_shown_in(chat: Chat, request: Request, resolution: Resolution, config: Config) -> Resolution:
    """What was entered shows only in the direct messages of the addressee and of owners."""
    if request.payload.intent is None or resolution.response is None:
        return resolution
    bot = config.bot(chat.bot)
    # A DM is addressed by its person's user id, which no group has.
    if bot and sees_input_used(request, config.account_holder(bot.platform, chat.id)):
        outcome = resolution.outcome.model_copy(update={"quote": input_used(request)})
        return resolution.model_copy(update={"outcome": outcome})
    without_note = resolution.response.model_copy(update={"note": None})
    return resolution.model_copy(update={"response": without_note})


def closing_note(request: Request, say: Words, config: Config) -> str | None:
    """What follows from the way in which a clarification closed, if anything does."""
    resolution = request.resolution
    if request.payload.intent is None or resolution is None:
        return None
    if resolution.status is not Status.ANSWERED:
        return say("clarifications.not_going_on")
    if resolution.response and resolution.response.action_id == STOP_ASKING:
        where = {
            "platform": resolution.surface,
            "prefix": config.command_prefix(resolution.surface),
        }
        return say("clarifications.turned_off", person=resolution.by, **where)
    return None


def closing_note_blocks(request: Request, say: Words, config: Config) -> Iterator[Block]:
    if words := closing_note(request, say, config):
        yield Aside(words)
