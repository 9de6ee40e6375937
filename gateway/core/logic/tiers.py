"""Who may respond at each stage of a request, which stage is next, and how many must approve."""

from collections.abc import Iterable
from dataclasses import dataclass

from gateway.core.kinds import KINDS
from gateway.model.requests import CLAIMABLE_KIND, Request
from gateway.model.responses import Advice, Vote
from gateway.model.routes import (
    ADDRESSEE,
    ANY_SUPERVISOR,
    OWNERS,
    PARENT_SUPERVISOR,
    Audience,
    Stage,
)
from gateway.model.settings import Config, Person


@dataclass(frozen=True, slots=True)
class Responders:
    """The people and machines that one stage of a request is put to."""

    request: Request
    index: int

    @property
    def stage(self) -> Stage:
        return self.request.rules.stages[self.index]

    def names(self, person: Person) -> bool:
        return self._names_directly(person) or bool(self.stood_in_for(person))

    def stood_in_for(self, person: Person) -> list[Person]:
        """Those whose place this person takes here. None if they have a place of their own."""
        if not person.stands_in_for or self._names_directly(person):
            return []
        return [
            absent
            for absent in person.stands_in_for
            if not passed_to_backup(self.request, absent).isdisjoint(self.stage.to)
            and could_decide(self.request, absent)
        ]

    def members(self, config: Config) -> list[Person]:
        """The people it names who could decide, whether or not they are away."""
        named = config.named_by(self.stage.to)
        addressee = addressee_of(self.request, config) if ADDRESSEE in self.stage.to else None
        if addressee and addressee not in named:
            named.append(addressee)
        return [person for person in named if could_decide(self.request, person)]

    def present(self, config: Config) -> list[Person]:
        """The members who are not away, and the backups of those who are."""
        found: dict[str, Person] = {}
        for member in self.members(config):
            person = self._backup_of(member, config) if member.away else member
            if person:
                found[person.name] = person
        return list(found.values())

    def people(self, config: Config) -> list[Person]:
        """Who is asked. If everyone is away, the request waits for them."""
        return self.present(config) or self.members(config)

    def machines(self) -> list[str]:
        """The supervisors, keys and webhooks that may at least advise, by their actors' names."""
        stage, rules = self.stage, self.request.rules
        keys = [f"key:{name}" for name in (*self._supervisors(), *stage.named("key"))]
        webhooks = [f"webhook:{name}" for name in stage.named("webhook")]
        return [name for name in (*keys, *webhooks) if name != rules.credential]

    def voters(self) -> list[str]:
        """The machines whose answer could count."""
        if self.request.rules.human_only:
            return []
        covering = self.request.rules.supervisors
        too_risky = {f"key:{it.name}" for it in covering if not it.may_decide}
        return [name for name in self.machines() if name not in too_risky]

    def approvers(self, config: Config) -> list[str]:
        """The people and webhooks that could each bring one approval, as `to` would name them."""
        people = [f"person:{person.name}" for person in self.members(config)]
        return [*people, *self.stage.vouching_for_anyone]

    def yet_to_approve(self, config: Config) -> set[str]:
        """Those of its approvers who have not brought their approval."""
        votes = self.request.votes_and_advice.votes
        people = (f"person:{name}" for vote in votes for name in vote.counts_for)
        return set(self.approvers(config)).difference(people, (vote.via for vote in votes))

    def have_all_approved(self, config: Config) -> bool:
        has_approvers = self.request.rules.owners_only and bool(self.approvers(config))
        return has_approvers and not self.yet_to_approve(config)

    def is_short_of_people(self, config: Config) -> bool:
        """Whether so many are away that those who are present cannot settle it."""
        members = self.members(config)
        if not any(it.away or it.counts_as_one_with for it in members) or self.voters():
            return False
        given = self.request.votes_and_advice.votes if self.request.rules.owners_only else ()
        counted = {name for vote in given for name in vote.counts_for}
        awaited = [member for member in members if member.name not in counted]
        available = [it for it in self.present(config) if not self.is_counted(it, given)]
        within_reach = len(given) + len(available) + len(self.stage.vouching_for_anyone)
        needed = approvals_needed(self.request, self.index)
        return len(available) < len(awaited) and within_reach < needed

    def counts_for(self, person: Person) -> set[str]:
        """The names that this person's approval would use up. Each name approves only once."""
        return {person.name, *(absent.name for absent in self.stood_in_for(person))}

    def is_counted(self, person: Person, approvals: Iterable[Vote]) -> bool:
        """Whether one of these approvals is this person's, or counts as one with theirs."""
        own = self.counts_for(person)
        return any(own & it.counts_for or it.by in person.counts_as_one_with for it in approvals)

    def votes_needed(self) -> int:
        return self.stage.agree or max(len(self.voters()), 1)

    def has_people(self, config: Config) -> bool:
        stage = self.stage
        return stage.vouches or bool(stage.recalled or self.members(config))

    def is_empty(self, config: Config) -> bool:
        if self.stage.audience is Audience.PARENT or self.has_people(config):
            return False
        if not KINDS[self.request.kind].takes_advice:
            return True
        # Machines that cannot vote at all can still advise. Too few to agree can do nothing.
        return not self.machines() or 0 < len(self.voters()) < self.votes_needed()

    def _names_directly(self, person: Person) -> bool:
        to = self.stage.to
        is_addressee = self.request.context.addressee in person.aliases
        return not person.targets.isdisjoint(to) or (ADDRESSEE in to and is_addressee)

    def _backup_of(self, absent: Person, config: Config) -> Person | None:
        backup = config.listed(absent.backup) if absent.backup else None
        if backup is None or backup.away:
            return None
        return backup if self.names(backup) and could_decide(self.request, backup) else None

    def _supervisors(self) -> list[str]:
        to, rules = self.stage.to, self.request.rules
        wanted = set(self.stage.named("supervisor"))
        if PARENT_SUPERVISOR in to:
            wanted |= self._parents_of_those_who_passed_it_on()
        eligible = [it.name for it in rules.supervisors if it.name not in rules.started_by]
        return [name for name in eligible if ANY_SUPERVISOR in to or name in wanted]

    def _parents_of_those_who_passed_it_on(self) -> set[str]:
        """The parent of whoever escalated it last or, if no one did, of all who responded."""
        opinions = self._latest_opinions_below()
        escalations = [it for it in opinions if isinstance(it, Advice) and it.escalated]
        names = {opinion.by for opinion in escalations or opinions}
        covering = self.request.rules.supervisors
        responded = (supervisor for supervisor in covering if f"key:{supervisor.name}" in names)
        return {supervisor.parent for supervisor in responded if supervisor.parent}

    def _latest_opinions_below(self) -> list[Vote | Advice]:
        for tier in reversed(range(self._tier)):
            if opinions := self.request.votes_and_advice.in_tier(tier):
                return opinions
        return []

    @property
    def _tier(self) -> int:
        return self.index - self.request.rules.first_tier


def current_responders(request: Request) -> Responders:
    return Responders(request, request.stage)


def deciding_responders(request: Request) -> Responders:
    """While a parent has its head start, the card is held but the first tier may already answer."""
    return Responders(request, max(request.stage, request.rules.first_tier))


def responders_of_every_stage(request: Request) -> list[Responders]:
    return [Responders(request, index) for index in range(len(request.rules.stages))]


def responders_so_far(request: Request) -> list[Responders]:
    return [Responders(request, index) for index in range(deciding_responders(request).index + 1)]


def could_decide(request: Request, person: Person) -> bool:
    """Whether the person could decide it, in a tier that names them."""
    if is_shut_out(request, person):
        return False
    if person.owner or not request.rules.owners_only:
        return True
    return is_delegated(request) and _is_named_by_its_rule(request, person)


def is_delegated(request: Request) -> bool:
    """Whether a rule lets people who are not owners approve it. Grants stay with the owners."""
    return follows_a_rule(request) and request.kind == CLAIMABLE_KIND


def follows_a_rule(request: Request) -> bool:
    """Whether a rule chose its tiers, and is still there to name them."""
    return request.rules.routed_by_rule and not request.rules.rule_is_gone


def is_shut_out(request: Request, person: Person) -> bool:
    """Whether `notBy` names the person, or has an alias that could be theirs."""
    rules = request.rules
    if not rules.not_by and not rules.not_by_aliases:
        return False
    if not person.aliases.isdisjoint((*rules.not_by, *rules.not_by_aliases)):
        return True
    unclaimed = (alias for alias in rules.not_by_aliases if alias in rules.not_by)
    return any(lacks_alias_like(alias, person) for alias in unclaimed)


def lacks_alias_like(alias: str, person: Person) -> bool:
    prefix = alias.partition(":")[0] + ":"
    return not any(own.startswith(prefix) for own in person.other_aliases)


def passed_to_backup(request: Request, absent: Person) -> frozenset[str]:
    """The targets that a backup answers to. Only a rule lets one stand in for an owner as such."""
    return absent.targets if follows_a_rule(request) else absent.targets - {OWNERS}


def addressee_of(request: Request, config: Config) -> Person | None:
    name = request.context.addressee
    if name is None:
        return None
    try:
        return config.resolve_person(name)
    except ValueError:  # they were removed from the config
        return Person(name)


def first_stage_from(request: Request, start: int, config: Config) -> int | None:
    """Tiers that cannot take it are passed over. Only running out of time reaches a last resort."""
    for index in range(start, len(request.rules.stages)):
        responders = Responders(request, index)
        if responders.stage.audience is Audience.LAST_RESORT or responders.is_empty(config):
            continue
        if not (responders.is_short_of_people(config) and _has_people_after(responders, config)):
            return index
    return None


def must_move_up(request: Request, config: Config) -> bool:
    """Whether its tier has lost the people that it needs, and a later tier has some."""
    responders = current_responders(request)
    is_lacking = (
        responders.is_empty(config)
        or responders.is_short_of_people(config)
        or responders.have_all_approved(config)
    )
    return is_lacking and _has_people_after(responders, config)


def next_stage(request: Request, config: Config) -> int | None:
    return first_stage_from(request, request.stage + 1, config)


def may_escalate(request: Request, config: Config) -> bool:
    """Whether there is a tier above the one that has the request."""
    return request.pending and request.tier is not None and next_stage(request, config) is not None


def last_resort(request: Request) -> int | None:
    """The stage that asks the owners once more, if the request has one and has not been there."""
    last = len(request.rules.stages) - 1
    is_ahead = request.rules.stages[last].audience is Audience.LAST_RESORT and request.stage < last
    return last if is_ahead else None


def approvals_needed(request: Request, stage: int | None = None) -> int:
    """The highest count of any tier so far, even of one that was passed over."""
    rules = request.rules
    if not rules.owners_only:
        return 1
    reached = max(request.stage if stage is None else stage, rules.first_tier)
    floors = (passed.approvals_needed for passed in rules.stages[: reached + 1])
    return max(rules.approvals_needed, *floors)


def most_approvals_needed(request: Request) -> int:
    """How many approvals the request would need by its last stage."""
    return approvals_needed(request, len(request.rules.stages) - 1)


def _is_named_by_its_rule(request: Request, person: Person) -> bool:
    """Being the addressee does not count, as the asker chooses that."""
    for stage in request.rules.stages:
        if not person.targets.isdisjoint(stage.to):
            return True
    absent = (it for it in person.stands_in_for if not is_shut_out(request, it))
    return any(
        not it.targets.isdisjoint(stage.to) for it in absent for stage in request.rules.stages
    )


def _has_people_after(responders: Responders, config: Config) -> bool:
    request = responders.request
    later = (
        Responders(request, it) for it in range(responders.index + 1, len(request.rules.stages))
    )
    return any(it.stage.audience is Audience.TIER and it.has_people(config) for it in later)
