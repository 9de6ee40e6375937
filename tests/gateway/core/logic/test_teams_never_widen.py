"""A team that keeps changing, against a model that shares no code with the gateway.

Requests are opened, edited, revised, passed on, reassigned and answered at random, while people
leave, join and go away, rules are rewritten and allowances come and go. Each approval that the
gateway takes must be one that the model allows.
"""

import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import combinations

from gateway.model import clock
from tests.support.gateway import token_of
from tests.support.routes import LONG, escalate

SEED = 15
MOST_CONFIGS, MOVES_IN_EACH, WAITING = 100, 50, 6
# The game goes on until it has seen this many approvals, and this many of each sort.
SORTS = [
    "allowance",
    "backup",
    "edited",
    "needed 2",
    "no owner",
    "reassigned",
    "reloaded",
    "revised",
]
ENOUGH = Counter({"approved": 80, **dict.fromkeys(SORTS, 6)})

NAMES = ["ada", "bob", "cleo", "dan", "eve", "finn"]
GROUPS = ["finance", "platform"]
MACHINES = ["ci", "other", "watcher", "ada-model", "cleo-model"]
TARGETS = ["group:finance", "group:finance", "group:platform", "owners", "person:eve"]
AMOUNTS = [40, 400, 400, 4_000, 4_000, 4_000, 40_000, 400_000]
SCHEMA = {"properties": {"eur": {"type": "number"}}, "required": ["eur"]}


# The model


@dataclass(frozen=True)
class Member:
    owner: bool
    groups: list
    backup: str | None

    def is_among(self, targets, name):
        own = {f"person:{name}", *(f"group:{group}" for group in self.groups)}
        return bool(own & set(targets)) or (self.owner and "owners" in targets)


@dataclass(frozen=True)
class Rule:
    name: str
    above: int
    tiers: list = field(default_factory=list)  # with none, it only sets a floor or denies
    needed: int = 1
    dangerous: bool = False
    denies: bool = False


@dataclass
class Team:
    people: dict
    rules: list
    away: set = field(default_factory=set)
    allowances: dict = field(default_factory=dict)  # by id: who gave it, and what is left

    def rule_for(self, eur):
        return next((rule for rule in self.rules if eur > rule.above), None)

    def are_one(self, one, other):
        """Whether either is away, with the other as their backup."""
        backups = {(name, it.backup) for name, it in self.people.items() if name in self.away}
        return (one, other) in backups or (other, one) in backups


@dataclass
class Case:
    """One request, and what the model knows of it."""

    row: dict = field(repr=False)
    eur: int
    author: str | None
    dangerous: bool
    asked_for: int  # the count that its asker set, or that it took over from an older version
    needed: int = 1
    rule: str | None = None
    is_routed_by_rule: bool = False
    may_have_moved_on: bool = False  # from those to whom it was last reassigned
    reassigned: list = field(default_factory=list)  # whom each reassignment named
    approvals: dict = field(default_factory=dict)  # by approver: those whom they stood in for
    pairs: set = field(default_factory=set)  # approvers who were one when the second approved
    history: set = field(default_factory=set)

    def judge(self, rule, team):
        name = rule.name if rule else None
        if name == self.rule:
            self.may_have_moved_on |= bool(self.reassigned)
        else:
            self.reassigned = []
        self.rule, self.is_routed_by_rule = name, bool(rule and rule.tiers)
        self.needed = max(self.asked_for, rule.needed if rule else 1)
        self.dangerous |= bool(rule and rule.dangerous)
        self.may_have_moved_on |= len(self.tiers(team)) > 1

    def tiers_of_its_rule(self, team):
        rule = next((rule for rule in team.rules if rule.name == self.rule), None)
        return rule.tiers if self.is_routed_by_rule and rule else []

    def tiers(self, team):
        """If its rule is gone, or names nobody any more, the owners decide."""
        return self.tiers_of_its_rule(team) or [["owners"]]

    def could_approve(self, name, team):
        member = team.people.get(name)
        if member is None or name == self.author:
            return False
        return member.owner or bool(self.tiers_of_its_rule(team))

    def has_a_place(self, name, targets, team):
        member = team.people.get(name)
        return self.could_approve(name, team) and member.is_among(targets, name)

    def places_of(self, name, absent, targets, team):
        """Their own, and those of the absent people whose backup they are."""
        if not self.could_approve(name, team):
            return set()
        covered = (it for it in absent if it in team.people and team.people[it].backup == name)
        return {it for it in (name, *covered) if self.has_a_place(it, targets, team)}

    def everyone_named(self, team):
        return [target for to in (*self.tiers(team), *self.reassigned) for target in to]

    def add_approval(self, by, absent, team):
        for other in self.approvals:
            if not team.are_one(by, other):
                self.pairs.discard(frozenset([by, other]))
            elif by not in self.approvals:
                self.pairs.add(frozenset([by, other]))
        self.approvals[by] = absent | self.approvals.get(by, set())

    def has_enough(self, team):
        """Whether enough approvals, no two by a pair, can each be given a place of its own."""
        named = self.everyone_named(team)
        for chosen in combinations(self.approvals, self.needed):
            places = [self.places_of(by, self.approvals[by], named, team) for by in chosen]
            has_a_pair = any(pair.issubset(chosen) for pair in self.pairs)
            if not has_a_pair and most_with_different_places(places) == self.needed:
                return True
        return False


def most_with_different_places(places, taken=frozenset()):
    if not places:
        return 0
    first, *rest = places
    counted = (1 + most_with_different_places(rest, taken | {it}) for it in first - taken)
    return max([most_with_different_places(rest, taken), *counted])


# Drawing a team, and writing it as a config


def any_member(name, draw):
    groups = [group for group in GROUPS if draw.random() < 0.45]
    backup = draw.choice([other for other in NAMES if other != name])
    return Member(name == "ada" or draw.random() < 0.25, groups, backup)


def any_rule(name, above, draw):
    tiers = [sorted(set(draw.sample(TARGETS, 2))) for _ in range(draw.choice([0, 1, 1, 1, 1, 2]))]
    return Rule(name, above, tiers, draw.choice([1, 2, 2]), dangerous=draw.random() < 0.2)


def change(team, draw):
    for name in draw.sample(NAMES, 2) if team.people else NAMES:
        team.people[name] = any_member(name, draw)
    if draw.random() < 0.3:
        team.people.pop(draw.choice(NAMES[1:]), None)
    kept = {rule.name: rule for rule in team.rules if draw.random() < 0.75}
    drawn = (any_rule("huge", 10_000, draw), any_rule("big", draw.choice([100, 1_000]), draw))
    routing = [kept.get(rule.name, rule) for rule in drawn if draw.random() < 0.9]
    team.rules = [Rule("never", 100_000, denies=True), *routing]


def configure(gateway, team):
    listed = team.people
    people = [
        {"name": name, "owner": it.owner, "groups": it.groups, "aliases": [f"github:{name}"]}
        | ({"backup": it.backup} if it.backup in listed else {})
        for name, it in listed.items()
    ]
    settings = {"ci": {}, "other": {"capabilities": ["*"]}, "watcher": {"supervisor": {}}}
    for name in listed:
        settings |= {name: {"person": name}, f"{name}-model": {"person": name, "model": True}}
    keys = [{"name": name, "token": token_of(name), **it} for name, it in settings.items()]
    routes = {"askers": [{"to": ["supervisor:*", "key:other", *named(TARGETS, team)]}]}
    for rule in team.rules:
        if len(rule.tiers) == 2:
            first, second = ([*named(to, team), "supervisor:*"] for to in rule.tiers)
            routes[rule.name] = [{"to": first, "timeout": LONG}, {"to": second}]
    rules = [written(rule, team) for rule in team.rules]
    gateway.config |= {"people": people, "keys": keys, "routes": routes, "rules": rules}


def named(targets, team):
    """A config should name only people and groups that it has."""
    people = team.people.items()
    found = {it for it in targets if any(member.is_among([it], name) for name, member in people)}
    return sorted(found)


def written(rule, team):
    when = {"name": rule.name, "when": f"call.arguments.eur > {rule.above}"}
    if rule.denies:
        return {**when, "deny": "Too much."}
    floors = {"approvalsNeeded": rule.needed, "risk": "dangerous" if rule.dangerous else "safe"}
    if len(rule.tiers) == 1:
        return {**when, **floors, "to": [*named(rule.tiers[0], team), "key:other"]}
    return {**when, **floors, **({"route": rule.name} if rule.tiers else {})}


# Playing


@dataclass
class Game:
    gateway: object
    team: Team
    draw: random.Random
    cases: list = field(default_factory=list)
    reached: Counter = field(default_factory=Counter)

    async def move(self):
        if len(self.cases) < WAITING:
            return await self.open()
        moves = {self.approve: 20, self.reassign: 3, self.pass_on: 1, self.open: 1, self.cancel: 1}
        moves |= {self.go_or_return: 2, self.give_or_revoke_allowance: 1}
        (move,) = self.draw.choices(list(moves), list(moves.values()))
        return await move(self.draw.choice(self.cases))

    def anyone(self):
        people = self.team.people
        backups = [people[name].backup for name in sorted(self.team.away) if name in people]
        return self.draw.choice([*people] * 4 + backups * 4 + MACHINES)

    def is_owner(self, name):
        return name in self.team.people and self.team.people[name].owner

    async def open(self, older=None):
        draw, eur = self.draw, self.draw.choice(AMOUNTS)
        author = draw.choice([None] * 8 + [*self.team.people])
        case = Case({}, eur, author, draw.random() < 0.1, asked_for=draw.choice([1, 1, 1, 2]))
        if older:  # it sends neither again, and keeps both
            case.author, case.asked_for = older.author, older.needed
            case.history.add("revised")
        body = {
            "kind": "approval",
            "title": "Refund?",
            "call": {"name": "refund", "arguments": {"eur": eur}},
            "approvalsNeeded": 1 if older else case.asked_for,
            "risk": "dangerous" if case.dangerous else "safe",
            "notBy": [draw.choice([author, f"github:{author}"])] if author and not older else None,
            "route": None if older else draw.choice([None, "askers"]),
            "editable": draw.choice([None, {"schema": SCHEMA}]),
            "supersedes": older.row["hitlId"] if older else None,
        }
        reply = await self.gateway.call("POST", "/v1/requests", body)
        if reply.status_code == 422:  # too few people could approve it
            return
        assert reply.status_code == 201, reply.text
        if older:
            self.cases.remove(older)
        case.row, rule = reply.json(), self.team.rule_for(eur)
        case.judge(rule, self.team)
        assert case.row["rule"] == (rule.name if rule else None)
        if rule and rule.denies:
            assert case.row["outcome"]["verdict"] == "denied"
        elif case.row["approved"]:
            self.check_allowance(case)
        elif case.row["requestStatus"] == "pending":
            self.cases.append(case)

    def check_allowance(self, case):
        allowance = self.team.allowances[case.row["outcome"]["grantId"]]
        allowance["left"] -= case.eur
        assert self.is_owner(allowance["by"]) and allowance["left"] >= 0, case
        assert case.needed == 1 and not case.author and not case.dangerous, case
        self.reached["allowance"] += 1

    async def approve(self, case):
        team, by, eur = self.team, self.anyone(), case.eur
        response = {"actionId": "approve"}
        if "editable" in case.row["payload"]:
            eur = self.draw.choice(AMOUNTS) if self.draw.random() < 0.3 else eur
            response["data"] = {"eur": eur}
        reply = await self.gateway.answer(case.row, response, by=by)
        if not self.is_taken(case, reply):
            return

        what = (by, eur, case, team)
        assert by in team.people, what
        absent = set() if by in team.away else set(team.away)
        is_pinned = case.reassigned and not case.may_have_moved_on
        asked_now = case.reassigned[-1] if is_pinned else case.everyone_named(team)
        places = case.places_of(by, absent, asked_now, team)
        assert places, what
        if eur != case.eur:
            rule = team.rule_for(eur)
            assert not (rule and rule.denies), what
            case.eur, case.approvals, case.pairs = eur, {}, set()
            case.judge(rule, team)
            case.history.add("edited")
        case.add_approval(by, absent, team)
        if by not in places:
            case.history.add("backup")
        if reply.json()["approved"]:
            assert reply.json()["payload"]["call"]["arguments"] == {"eur": case.eur}, what
            assert case.has_enough(team), what
            self.reached.update(["approved", *case.history, f"needed {case.needed}"])
            self.reached["no owner"] += not any(map(self.is_owner, case.approvals))

    def is_taken(self, case, reply):
        assert reply.status_code in (200, 202, 401, 403, 409, 410, 422), reply.text
        is_over = reply.status_code in (409, 410) or reply.json().get("outcome")
        if is_over:
            self.cases.remove(case)
        return reply.is_success

    async def reassign(self, case):
        by = self.draw.choice(["ada", self.anyone()])
        to = self.draw.sample([*TARGETS, *(f"person:{name}" for name in self.team.people)], 2)
        path = f"/v1/requests/{case.row['hitlId']}/reassign"
        reply = await self.gateway.call("POST", path, {"to": to, "reason": "Away"}, by=by)
        if self.is_taken(case, reply):
            assert self.is_owner(by) and not reply.json()["approved"], (by, case)
            case.reassigned.append(to)
            case.history.add("reassigned")

    async def pass_on(self, case):
        reply = await escalate(self.gateway, case.row, self.anyone())
        if self.is_taken(case, reply):
            assert not reply.json()["approved"], case

    async def cancel(self, case):
        """This also clears away what a change has left stuck."""
        self.is_taken(case, await self.gateway.cancel(case.row, by="ada"))
        assert case not in self.cases

    async def go_or_return(self, _):
        away = sorted(self.team.away & set(self.team.people))
        name = self.draw.choice(away if len(away) > 2 else [*self.team.people])
        until = None if name in self.team.away else (clock.now() + timedelta(days=1)).isoformat()
        reply = await self.gateway.call("PUT", "/v1/me/settings", {"awayUntil": until}, by=name)
        if reply.is_success:
            self.team.away ^= {name}

    async def give_or_revoke_allowance(self, _):
        allowances, by = self.team.allowances, self.draw.choice(["ada", self.anyone()])
        if len(allowances) > 1:
            grant_id = next(iter(allowances))
            await self.gateway.call("POST", f"/v1/grants/{grant_id}/revoke", {}, by="ada")
            del allowances[grant_id]
        budget = {
            "sum": "call.arguments.eur",
            "atMost": self.draw.choice([450, 4_500]),
            "per": "1d",
        }
        body = {"subject": "key:ci", "when": "true", "lifeHours": 1, "budget": budget}
        reply = await self.gateway.call("POST", "/v1/grants", body, by=by)
        assert reply.is_success == self.is_owner(by), (by, reply.text)
        if reply.is_success:
            allowances[reply.json()["grantId"]] = {"by": by, "left": budget["atMost"]}


async def test_no_sequence_lets_a_machine_the_author_or_too_few_people_approve(new_gateway):
    draw, team, gateway = random.Random(SEED), Team({}, []), new_gateway()
    game = Game(gateway, team, random.Random(SEED))

    # The gateway moves requests up in the background, so no two games are quite the same.
    for number in range(MOST_CONFIGS):
        change(team, draw)
        configure(gateway, team)
        await (gateway.reload() if number else gateway.start())
        for case in game.cases:
            case.history.add("reloaded")
            case.may_have_moved_on |= len(case.tiers(team)) > 1
        for _ in range(MOVES_IN_EACH):
            await game.move()
        if game.reached >= ENOUGH:
            break

    assert game.reached >= ENOUGH
