"""When a reminder is due, and when quiet hours hold it back."""

from datetime import datetime

from gateway.core.logic.placement import person_of_dm
from gateway.core.logic.votes import has_approved
from gateway.features.mentions.logic import awaited_people
from gateway.model.asks import DEFAULT_REMINDERS, Ask
from gateway.model.brain import AskingLimits
from gateway.model.chats import Chat
from gateway.model.clock import after
from gateway.model.errors import InvalidInputError
from gateway.model.requests import Cadence, Reminder, Request
from gateway.model.settings import Config, Person


def cadence_of(ask: Ask, role: AskingLimits) -> Cadence | None:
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
    """What becomes of a reminder whose time has come. If `sent` has grown, one must be sent."""
    cadence, person = request.rules.cadence, person_of_dm(chat, config)
    if cadence is None or (person and has_approved(request, person)):
        return Reminder(sent=reminder.sent, next_at=None)
    if person and person.away:  # they may be back before their time, so look again
        return Reminder(sent=reminder.sent, next_at=after(now, cadence.every_ms))
    recipients = [person] if person else _awaited_in_group(request, chat, config)
    awake_at = min((_awake_at(recipient, now) for recipient in recipients), default=now)
    if awake_at > now:
        return Reminder(sent=reminder.sent, next_at=awake_at)
    return Reminder(sent=reminder.sent + 1, next_at=None)


def after_posting(cadence: Cadence, sent: int, now: datetime) -> Reminder:
    """The wait starts once the card or reminder is posted, so no burst follows an outage."""
    return Reminder(
        sent=sent, next_at=after(now, cadence.every_ms) if sent < cadence.most else None
    )


def is_quiet(chat: Chat, config: Config, now: datetime) -> bool:
    """Whether this is the DM of someone in their quiet hours."""
    person = person_of_dm(chat, config)
    return bool(person and person.quiet_hours and person.quiet_hours.hold_at(now))


def _awake_at(person: Person, now: datetime) -> datetime:
    return person.quiet_hours.over_at(now) if person.quiet_hours else now


def _awaited_in_group(request: Request, chat: Chat, config: Config) -> list[Person]:
    bot = config.bot(chat.bot)
    return [it for it in awaited_people(request, config) if bot and bot.platform in it.accounts]
