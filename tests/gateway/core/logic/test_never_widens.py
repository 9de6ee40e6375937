"""Random routes, requests and actors, against a model that shares no code with the gateway."""

import random
from dataclasses import dataclass, field

from tests.support.grants import listed
from tests.support.routes import add_route, add_supervisors, escalate, pick

SEED = 7
OWNERS = {"ada", "bob"}
PEOPLE = OWNERS | {"cleo", "dan"}
SUPERVISORS = {"wide": "moderate", "timid": "safe"}
MACHINES = {*SUPERVISORS, "ci", "other", "parent", "ada-model"}
RISKS = ["safe", "moderate", "dangerous", "restricted"]
WORDING = {
    "approval": {"title": "Deploy?"},
    "question": {"questions": [{"question": "Deploy?", "options": [{"label": "yes"}]}]},
    "grant_request": {"capabilities": ["email:send"], "reason": "To write"},
}
TARGETS = {
    "owners": OWNERS,
    "person:ada": {"ada"},
    "person:bob": {"bob"},
    "group:oncall": {"cleo", "bob"},
    "supervisor:*": set(SUPERVISORS),
    "supervisor:timid": {"timid"},
    "key:other": {"other"},
    "key:ci": {"ci"},
    "addressee": set(),
}


@dataclass
class Model:
    route: list
    kind: str
    risk: str
    addressee: str | None
    needed: int
    approved_by: set = field(default_factory=set)

    def named(self, tier):
        names = set().union(*(TARGETS[target] for target in self.route[tier]))
        return names | ({self.addressee} if "addressee" in self.route[tier] else set())

    def may(self, actor, move, tier):
        person = actor.removesuffix("-model")
        if actor in OWNERS and move == "cancel":
            return True
        if person not in self.named(tier) or actor == "ci":  # ci asked
            return actor == "ci" and move == "cancel"
        if person in PEOPLE and self.kind != "question" and person not in OWNERS:
            return False
        if actor in PEOPLE or move == "escalate":
            return True
        if person in PEOPLE and move in ("deny", "cancel"):
            return True
        if move == "cancel" or self.kind != "question" or RISKS.index(self.risk) >= 2:
            return False
        return RISKS.index(self.risk) <= RISKS.index(SUPERVISORS.get(actor, "moderate"))


async def play(gateway, row, move, by):
    if move == "escalate":
        return await escalate(gateway, row, by)
    if move == "cancel":
        return await gateway.cancel(row, by=by)
    responses = {"answer": pick("yes"), "reply": {"customReply": "yes"}}
    return await gateway.answer(row, responses.get(move, {"actionId": move}), by=by)


async def test_no_machine_obtains_an_approval_and_no_route_widens_who_may_give_one(new_gateway):
    draw = random.Random(SEED)
    gateway = new_gateway()
    for person in gateway.config["people"]:
        person["groups"] = ["oncall"] if person["name"] in TARGETS["group:oncall"] else []
    for name, most in SUPERVISORS.items():
        add_supervisors(gateway, name, maxRisk=most)
    gateway.add_key("ada-model", person="ada", model=True)
    routes = {}
    for name in map("route{}".format, range(25)):
        tiers = [draw.sample(list(TARGETS), draw.randint(1, 3)) for _ in range(draw.randint(0, 2))]
        routes[name] = [*tiers, ["owners", draw.choice(list(TARGETS))]]
        add_route(gateway, *({"to": list(set(tier))} for tier in routes[name]), name=name)
    gateway.write("constitution/MANIFEST.yaml", "delegation: {parentFirstMs: 0}")
    await gateway.start()
    parent = await gateway.register("parent")
    child = await gateway.register("child", by=parent)
    verdicts, granted = set(), set()

    for _ in range(75):
        name, kind = draw.choice(list(routes)), draw.choice(list(WORDING))
        needed = 1 if kind == "question" else draw.choice([1, 2])
        model = Model(routes[name], kind, draw.choice(RISKS), draw.choice([None, "dan"]), needed)
        rules = {"route": name, "risk": model.risk, "addressee": model.addressee}
        if kind != "question":
            rules["approvalsNeeded"] = needed
        body = {"kind": kind, "agentId": child["agentId"], **WORDING[kind], **rules}
        row = await gateway.open(body)
        while row["requestStatus"] == "pending":
            row = await one_move(gateway, row, model, parent, draw)
        verdicts.add(row["outcome"]["verdict"])
        if kind == "grant_request" and len(model.approved_by) >= needed:
            granted.add(row["outcome"]["grantId"])

    assert granted
    assert {grant["grantId"] for grant in await listed(gateway)} == granted
    assert verdicts == {"approved", "denied", "answered", "replied", "closed"}


async def one_move(gateway, row, model, parent, draw):
    actor = draw.choice(sorted(PEOPLE | MACHINES))
    yes = ["approve"] * 4 + ["deny"] if model.kind != "question" else ["answer"] * 4
    move = draw.choice([*yes, *yes, "reply", "cancel", "escalate", "escalate"])

    reply = await play(gateway, row, move, parent if actor == "parent" else actor)

    what = (model, actor, move, row["tier"], reply.text)
    assert (reply.status_code != 403) == model.may(actor, move, row["tier"]), what
    if not reply.is_success:
        return row
    if move == "approve":
        model.approved_by.add(actor)
        assert actor in OWNERS, what
    verdict = (reply.json()["outcome"] or {}).get("verdict")
    assert (verdict == "approved") == (len(model.approved_by) >= model.needed), what
    return reply.json()
