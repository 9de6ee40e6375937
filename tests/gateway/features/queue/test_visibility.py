"""The queue's SQL against `may_read`, over seeded random requests and readers."""

import random
from collections import Counter
from dataclasses import replace
from fnmatch import fnmatchcase

from gateway.core.logic.access import may_read
from gateway.model import clock
from gateway.model.actors import API, Agent, AgentActor, KeyActor, PersonActor, SupervisorActor
from gateway.model.brain import Role
from gateway.model.capabilities import READ_ALL
from gateway.model.routes import Stage
from gateway.model.settings import Key, Person, Supervisor
from tests.support.queue import closed, every_page, page, pending, store, titles

OWNERS = ["ci", "CI", "other", "hook:mail"]
ADDRESSEES = [None, "cleo", "dan", "telegram:1", "telegram:12", "slack:U1"]
AGENT_PATHS = [(), ("agt_1",), ("agt_1", "agt_2"), ("agt_1", "agt_2", "agt_3"), ("agt_12",)]
TIERS = [
    ("owners",),
    ("owners",),
    ("person:cleo",),
    ("key:other", "person:dan"),
    ("person:ci",),
    ("group:finance",),
    ("group:cleo", "addressee"),
]
GROUPS = [(), (), ("finance",), ("cleo",), ("Finance", "dan")]
SESSIONS = [None, "web-1", "web-12", "WEB-1", "web_1", "web-%", "cron"]
GLOBS = [None, None, None, (), ("*",), ("web-*",), ("web-?", "cron"), ("web_1",), ("web-[!1]",)]


def any_request(chance):
    request = pending(
        chance.choice(["red", "blue"]),
        owner=chance.choice(OWNERS),
        addressee=chance.choice(ADDRESSEES),
        agent_path=chance.choice(AGENT_PATHS),
        session_id=chance.choice(SESSIONS),
        run_id=chance.choice(SESSIONS),
        producer=chance.choice("abc"),
        route=chance.choices(TIERS, k=2),
        owners_only=chance.random() < 0.5,
    )
    reassigned = Stage(to=chance.choice(TIERS), pinned=True)
    rules = {"stages": (*request.rules.stages, reassigned), "routed_by_rule": chance.random() < 0.5}
    request = replace(
        request,
        kind=chance.choice(["approval", "approval", "grant_request"]),
        rules=request.rules.model_copy(update=rules),
        stage=chance.randrange(3),
    )
    return closed(request, clock.now()) if chance.random() < 0.5 else request


def any_person(chance, **more):
    accounts = chance.choice([{}, {"telegram": "1"}, {"telegram": "12", "slack": "U1"}])
    name, is_owner = chance.choice(["cleo", "dan", "ci"]), chance.random() < 0.2
    return Person(name, is_owner, accounts, chance.choice(GROUPS), **more)


def any_actor(chance):
    def capabilities():
        return frozenset(chance.choice([[], [], [], ["*"], ["hitl:write"], [READ_ALL]]))

    name = chance.choice(OWNERS)
    key = Key(name, "token", sessions=chance.choice(GLOBS), capabilities=capabilities())
    role = Role("worker", capabilities())
    absent = tuple(any_person(chance, away=True) for _ in range(chance.randrange(3)))
    person = any_person(chance, stands_in_for=absent)
    agent_id = chance.choice(["agt_1", "agt_2", "agt_3", "agt_4"])
    agent = Agent(id=agent_id, name="a", role="w", owner=name, tree="t", created_at=clock.now())
    some_key = chance.choice([key, None])
    return chance.choice(
        [
            KeyActor(key, role),
            PersonActor(person, API, some_key),
            PersonActor(person, API),
            AgentActor(agent, role, some_key),
            SupervisorActor(key, Supervisor(runs=chance.choice(GLOBS))),
        ]
    )


async def test_lists_facets_and_search_hold_exactly_what_each_actor_may_read(ctx):
    chance = random.Random(3)
    requests = [any_request(chance) for _ in range(120)]
    await store(ctx, *requests)

    for actor in (any_actor(chance) for _ in range(100)):
        readable = [request for request in requests if may_read(request, actor)]
        red = [request for request in readable if request.payload.title == "red"]

        found = await every_page(ctx, actor, sort="oldest", limit=200)
        facets = (await page(ctx, actor, q="red", facets=True, limit=1)).facets

        assert [request.id for request in found] == [request.id for request in readable], actor
        assert facets["producer"] == Counter(request.context.producer for request in red), actor
        assert facets["status"] == Counter(request.status for request in red), actor


async def test_session_globs_match_in_sql_as_they_do_in_python(ctx):
    chance = random.Random(5)
    letters = "abzA-][!^\\.:=&%_$(|é😀"
    pairs = ("".join(chance.choices(letters, k=chance.randint(2, 3))) for _ in range(60))
    sessions = {*letters, *pairs}
    await store(ctx, *(pending(session, session_id=session) for session in sessions))

    def any_piece():
        inside = "".join(chance.choices(letters + "---", k=chance.randint(0, 5)))
        return chance.choice(["*", "?", chance.choice(letters), f"[{inside}]", f"[!{inside}]"])

    tricky = ["[z-a]", "[!z-a]", "[]]", "[!]]", "[!]", "[", "[[:alpha:]]", "[a[.]", "[\\]", "*a*b*"]
    drawn = ("".join(any_piece() for _ in range(chance.randint(1, 2))) for _ in range(250))
    for glob in (*tricky, *drawn):
        actor = KeyActor(Key("ci", "token", sessions=(glob,)), Role("worker"))
        matching = {session for session in sessions if fnmatchcase(session, glob)}
        assert await titles(ctx, actor, limit=200) == matching, glob
