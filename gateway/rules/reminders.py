"""When to nudge, and when to keep quiet."""

from datetime import datetime

from gateway.model.asks import Ask
from gateway.model.brain import Asking
from gateway.model.chats import Chat
from gateway.model.clock import after
from gateway.model.errors import InvalidInputError
from gateway.model.reminders import DEFAULT_REMINDERS, Cadence, Reminder
from gateway.model.requests import Request
from gateway.model.settings import Config, Person
from gateway.rules.panels import current_panel
from gateway.rules.votes import approvers


def cadence_of(ask: Ask, role: Asking) -> Cadence | None:
    """Each of the two settings comes from the request, else from its role."""
    every_ms = ask.remind_every_ms or role.remind_every_ms
    if ask.max_reminders and every_ms is None:
        message = "maxReminders needs remindEveryMs, which says how often to remind."
        raise InvalidInputError(message, param="maxReminders")
    limits = (ask.max_reminders, role.max_reminders, DEFAULT_REMINDERS)
    most = next(limit for limit in limits if limit is not None)
    return Cadence(every_ms=every_ms, most=most) if every_ms and most else None


def when_due(
    request: Request, chat: Chat, reminder: Reminder, config: Config, now: datetime
) -> Reminder:
    """What becomes of a reminder whose time has come. If `sent` has grown, a nudge is owed."""
    cadence, holder = request.rules.cadence, _holder_of(chat, config)
    if cadence is None or (holder and holder.name in approvers(request)):
        return Reminder(sent=reminder.sent, next_at=None)
    listeners = [holder] if holder else _awaited_in_group(request, chat, config)
    awake_at = min((_awake_at(person, now) for person in listeners), default=now)
    if awake_at > now:
        return Reminder(sent=reminder.sent, next_at=awake_at)
    return Reminder(sent=reminder.sent + 1, next_at=None)


def once_seen(cadence: Cadence, sent: int, now: datetime) -> Reminder:
    """The next wait starts when the card or nudge is there, so an outage ends in no burst."""
    return Reminder(
        sent=sent, next_at=after(now, cadence.every_ms) if sent < cadence.most else None
    )


def is_quiet(chat: Chat, config: Config, now: datetime) -> bool:
    """Whether this is the DM of someone in their quiet hours."""
    holder = _holder_of(chat, config)
    return bool(holder and holder.quiet_hours and holder.quiet_hours.hold_at(now))


def _awake_at(person: Person, now: datetime) -> datetime:
    return person.quiet_hours.over_at(now) if person.quiet_hours else now


def _holder_of(chat: Chat, config: Config) -> Person | None:
    """A DM is addressed by its person's user id."""
    bot = config.bot(chat.bot)
    return config.listed(f"{bot.platform}:{chat.id}") if bot else None


def _awaited_in_group(request: Request, chat: Chat, config: Config) -> list[Person]:
    """The addressee if they can answer, else all who can."""
    bot = config.bot(chat.bot)
    awaited = [
        person
        for person in current_panel(request).people(config)
        if bot and bot.platform in person.accounts and person.name not in approvers(request)
    ]
    return [person for person in awaited if request.context.addressee in person.aliases] or awaited
