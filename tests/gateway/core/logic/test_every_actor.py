"""`check_access`, over every actor, verb, kind and risk, at each stage of random routes."""

import random
from dataclasses import replace
from itertools import product
from pathlib import Path

from gateway.core.kinds import KINDS
from gateway.core.logic.access import check_access
from gateway.features.admission.logic import admission_request
from gateway.flows.prepare_request import RequestBuilder
from gateway.infra.text.redaction import Redactor
from gateway.infra.text.wording import Words
from gateway.model import clock
from gateway.model.actors import (
    API,
    Agent,
    AgentActor,
    Ancestor,
    KeyActor,
    PersonActor,
    SupervisorActor,
    WebhookActor,
)
from gateway.model.asks import Ask
from gateway.model.brain import Brain, Role
from gateway.model.chats import Chat
from gateway.model.requests import Verb
from gateway.model.risk import Risk
from gateway.model.routes import Stage
from gateway.model.settings import Config, Key, Person, Supervisor

SEED = 11
PEOPLE = (Person("ada", owner=True), Person("bob", owner=True), Person("cleo"))
ALL_POWERS = frozenset({"*", "hitl:read", "hitl:write", "governance:write"})
ROLE = Role("default", capabilities=ALL_POWERS)
BOSS = Key("boss", "", supervisor=Supervisor(max_risk=Risk.RESTRICTED), capabilities=ALL_POWERS)
CI, OTHER = Key("ci", ""), Key("other", "", capabilities=ALL_POWERS)
PARENT = Agent(id="p", name="p", role="default", owner="ci", tree="p", created_at=clock.now())
CHILD = PARENT.model_copy(
    update={"id": "c", "lineage": (Ancestor(agent_id="p", name="p", role="default"),)}
)
MACHINES = [
    *(KeyActor(key, ROLE, ALL_POWERS) for key in (CI, OTHER)),
    *(AgentActor(agent, ROLE, CI, ALL_POWERS) for agent in (PARENT, CHILD)),
    SupervisorActor(BOSS, BOSS.supervisor),
    WebhookActor("tickets"),
    PersonActor(PEOPLE[0], API, Key("assistant", "", "ada", model=True, capabilities=ALL_POWERS)),
]
HUMANS = [
    PersonActor(person, "inbox", vouched_by=voucher)
    for person in (*PEOPLE, Person("telegram:9"))
    for voucher in (None, "webhook:tickets")
]
TARGETS = ["owners", "addressee", "person:ada", "person:cleo", "supervisor:*"]
TARGETS += ["key:ci", "key:other", "webhook:tickets"]
SECRET = {"type": "object", "properties": {"pin": {"type": "string", "writeOnly": True}}}
# What is asked, and who alone may give it: an owner, a person, or (below `dangerous`) anyone.
ASKS = [
    ({"kind": "approval", "title": "?"}, "owner"),
    ({"kind": "approval", "title": "?", "notBy": ["bob"]}, "owner"),
    ({"kind": "grant_request", "capabilities": ["a:b"], "reason": "?"}, "owner"),
    ({"kind": "sign_in", "service": "Mail", "url": "https://mail.example/"}, "person"),
    ({"kind": "input", "title": "?", "responseSchema": SECRET}, "person"),
    ({"kind": "input", "title": "?", "responseSchema": {"type": "object"}}, "anyone"),
    ({"kind": "question", "questions": [{"question": "?"}]}, "anyone"),
]
GIVING = (Verb.APPROVE, Verb.EDIT, Verb.ANSWER, Verb.REPLY)


def random_route(draw):
    tiers = [draw.sample(TARGETS, draw.randint(1, 4)) for _ in range(draw.randint(0, 2))]
    timed = (Stage(to=tuple(to), lasts_ms=1000, vouches=draw.random() < 0.5) for to in tiers)
    return (*timed, Stage(to=("owners", draw.choice(TARGETS))))


def requests_at_every_stage():
    draw, now = random.Random(SEED), clock.now()
    routes = {f"route{number}": random_route(draw) for number in range(12)}
    config = Config(Path(), Path(), people=PEOPLE, keys=(CI, OTHER, BOSS), routes=routes)
    builder = RequestBuilder(KeyActor(CI, ROLE), CHILD, config, Brain(), Redactor())
    for (fields, needs), risk, route in product(ASKS, Risk, [None, *routes]):
        rules = {"risk": risk, "route": route, "addressee": "cleo", "onTimeout": "escalate"}
        rules["expiresInMs"] = 60_000
        request = builder.build("hitl_1", Ask.model_validate({**fields, **rules}), now)
        dangerous = needs == "anyone" and risk in (Risk.DANGEROUS, Risk.RESTRICTED)
        for stage in range(len(request.rules.stages)):
            yield replace(request, stage=stage), "person" if dangerous else needs
    chat, manifest = Chat("tg", "-1"), Brain().manifest
    say = Words(overrides=dict)
    yield admission_request("hitl_1", chat, None, None, manifest, say, now), "owner"


def test_no_machine_gives_what_needs_a_person_and_nobody_else_what_needs_an_owner():
    kinds, allowed = set(), set()
    for request, needs in requests_at_every_stage():
        kinds.add(request.kind)
        for actor, verb in product([*MACHINES, *HUMANS], GIVING):
            if check_access(request, actor, verb) is not None:
                continue
            who = "machine" if actor in MACHINES else "owner" if actor.person.owner else "person"
            allowed.add((needs, who))
            assert actor.name not in request.rules.not_by

    assert kinds == set(KINDS)
    assert allowed == {
        ("owner", "owner"),
        ("person", "owner"),
        ("person", "person"),
        ("anyone", "owner"),
        ("anyone", "person"),
        ("anyone", "machine"),
    }
