"""Whom a message in a group names, and which of them it notifies."""

from collections.abc import Callable, Sequence
from datetime import datetime

from gateway.core.logic.placement import is_direct, is_outsider
from gateway.core.logic.tiers import current_responders
from gateway.core.logic.votes import approvals_missing, has_approved
from gateway.model.chats import Awaited, CardDelivery, Destination
from gateway.model.requests import Request
from gateway.model.routes import ADDRESSEE
from gateway.model.settings import Config, Person

MOST_MENTIONS = 5


def awaited_people(request: Request, config: Config) -> list[Person]:
    """Those who are asked and have not answered. An addressee who can settle it is left to."""
    responders = current_responders(request)
    people = _yet_to_answer(request, config)
    if ADDRESSEE not in responders.stage.to or approvals_missing(request) > 1:
        return people
    addressed = [
        person
        for person in people
        for place in (person, *responders.stood_in_for(person))
        if request.context.addressee in place.aliases
    ]
    return addressed or people


def for_new_message(
    request: Request, destination: Destination, config: Config, now: datetime
) -> tuple[Awaited, ...]:
    """Someone who is away or in their quiet hours is not notified."""

    def may_notify(person: Person, user: str) -> bool:
        return not (person.away or (person.quiet_hours and person.quiet_hours.hold_at(now)))

    return _awaited(request, destination, config, may_notify)


def for_edit(request: Request, delivery: CardDelivery, config: Config) -> tuple[Awaited, ...]:
    """An edit adds no mention, so it notifies nobody, whatever a platform makes of edits."""
    mentioned = {it.mention for it in delivery.awaited}
    return _awaited(
        request,
        delivery.destination,
        config,
        lambda person, user: user in mentioned and not person.away,
    )


def _awaited(
    request: Request,
    destination: Destination,
    config: Config,
    may_notify: Callable[[Person, str], bool],
) -> tuple[Awaited, ...]:
    bot = config.bot(destination.chat.bot)
    if bot is None or is_direct(destination.chat, config):
        return ()
    if destination.waits_for:
        people = [
            it for it in _yet_to_answer(request, config) if destination.waits_for in it.aliases
        ]
    else:
        people = awaited_people(request, config)

    def name(person: Person) -> Awaited:
        user = person.accounts.get(bot.platform)
        return Awaited(f"person:{person.name}", user if user and may_notify(person, user) else None)

    named = [name(person) for person in people]
    if len(named) <= MOST_MENTIONS:
        return tuple(named)
    notified = [it for it in named if it.mention]
    if len(notified) > MOST_MENTIONS:
        notified = []
    rest = [person for person, it in zip(people, named, strict=True) if it not in notified]
    return (*notified, *map(Awaited, _targets_naming(rest, request)))


def _yet_to_answer(request: Request, config: Config) -> list[Person]:
    return [
        person
        for person in current_responders(request).people(config)
        if not (has_approved(request, person) or is_outsider(request, person))
    ]


def _targets_naming(people: Sequence[Person], request: Request) -> list[str]:
    """The entries of the tier's `to` that these people come under, such as their group."""
    theirs = {target for person in people for target in person.targets}
    return [target for target in current_responders(request).stage.to if target in theirs]
