"""Which cards have lost their readers, and which requests nobody who is left could settle."""

import hashlib
from collections.abc import Collection
from dataclasses import replace

from gateway.core.logic.placement import is_direct, person_of_dm
from gateway.core.logic.tiers import Responders, approvals_needed, could_decide
from gateway.model.chats import CardDelivery, Chat, Destination
from gateway.model.requests import Request
from gateway.model.settings import Config, Person


def team_digest(config: Config) -> str:
    """The same on replicas whose files name the same people, whoever is away or on call."""
    people = [
        replace(
            person,
            groups=tuple(name for name in person.groups if name not in config.followed_groups),
            away=False,
            stands_in_for=(),
            counts_as_one_with=(),
        )
        for person in config.people
    ]
    written = (people, config.followed_groups, config.routes, config.rules)
    return hashlib.sha256(repr(written).encode()).hexdigest()


def account_holders(config: Config) -> set[tuple[Chat, str, bool]]:
    """Each listed person's DM with each bot, with their name and whether they are an owner."""
    return {
        (Chat(bot.name, user), person.name, person.owner)
        for person in config.people
        for bot in config.bots
        if (user := person.accounts.get(bot.platform))
    }


def has_lost_its_readers(
    request: Request, delivery: CardDelivery, wanted: Collection[Destination], config: Config
) -> bool:
    """`wanted` is where the card of this delivery's stage would go today."""
    bot, destination = config.bot(delivery.chat.bot), delivery.destination
    if bot is None or not bot.on:
        return False
    if any((it.chat, it.waits_for) == (delivery.chat, destination.waits_for) for it in wanted):
        return False
    responders = Responders(request, delivery.stage)
    if destination.waits_for:
        awaited = config.listed(destination.waits_for)
        return request.rules.is_routed and not (awaited and _is_asked(awaited, responders))
    if not is_direct(delivery.chat, config):
        return request.rules.is_routed and not destination.detour
    reader = config.account_holder(bot.platform, delivery.chat.id)
    if reader.owner and (destination.detour or delivery.stage != request.stage):
        return False  # it is there to be seen, and an owner sees everything
    return not _is_asked(reader, responders)


def is_out_of_place(delivery: CardDelivery, config: Config) -> bool:
    """Whether the card was withdrawn, is with someone who is away, or stands in for another."""
    if delivery.on_demand:
        return False
    reader = person_of_dm(delivery.chat, config)
    return bool(delivery.withdrawn or (reader and (reader.away or delivery.destination.detour)))


def is_out_of_reach(request: Request, config: Config) -> bool:
    """Whether the people who are left could never settle it. Those who are away will be back."""
    if not request.pending:
        return False
    ahead = _stages_ahead(request)
    if not request.rules.owners_only:
        return all(responders.is_empty(config) for responders in ahead)
    votes = request.votes_and_advice.votes
    could_still: set[str] = set()
    for responders in ahead:
        could_still.update(responders.yet_to_approve(config))
        if len(votes) + len(could_still) >= approvals_needed(request, responders.index):
            return False
    return True


def _is_asked(person: Person, responders: Responders) -> bool:
    return responders.names(person) and could_decide(responders.request, person)


def _stages_ahead(request: Request) -> list[Responders]:
    """From its present stage to the first at which time never runs out."""
    ahead = []
    for index in range(request.stage, len(request.rules.stages)):
        ahead.append(Responders(request, index))
        if not (request.rules.stages[index].lasts_ms or request.expires_at):
            break
    return ahead
