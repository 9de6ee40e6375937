"""The answer rules, against a model of them that shares no code with the gateway."""

import random
from dataclasses import dataclass
from itertools import product

from tests.support.outcomes import APPROVE, DENY, TEXT, gist
from tests.support.responses import add_helper

SEED = 20261225
PARENTS = {"root": None, "child": "root", "leaf": "child", "cousin": "root"}
BOTH = ["hitl:read", "hitl:write"]
KEYS = {
    "ci": {},
    "other": {},
    "janitor": {"capabilities": BOTH},
    "web-janitor": {"capabilities": BOTH, "sessions": ["web-*"]},
    "ada": {"person": "ada"},
    "cleo": {"person": "cleo"},
    "dan": {"person": "dan"},
    "ada-web": {"person": "ada", "sessions": ["web-*"]},
    "ada-model": {"person": "ada", "model": True},
    "cleo-model": {"person": "cleo", "model": True},
}
MOVES = {"approval": ("approve", "deny", "reply", "cancel"), "question": ("answer", "cancel")}
RESPONSES = {"approve": APPROVE, "deny": DENY, "answer": TEXT, "reply": {"customReply": "ok"}}


@dataclass
class Asked:
    by: str
    kind: str
    risk: str
    addressee: str | None
    session: str | None


def ancestors(name):
    parent = PARENTS.get(name)
    return [parent, *ancestors(parent)] if parent else []


def expected(asked, actor, move):
    """The rule that refuses, or None."""
    key = KEYS.get(actor, {})
    stops = move in ("deny", "cancel")
    human_only = asked.kind == "approval" or asked.risk in ("dangerous", "restricted")
    in_session = "sessions" not in key or asked.session == "web-1"
    if in_session and move == "cancel" and actor in (asked.by, "ci"):
        return None
    if in_session and stops and "capabilities" in key:
        return None
    person = key.get("person")
    is_machine = person is None or (key.get("model") and not stops)
    rules = {
        "scope": not in_session or (actor in PARENTS and actor not in ancestors(asked.by)),
        "separation": actor == asked.by,
        "human_only": human_only and is_machine,
        "owner_only": person not in (None, "ada") and asked.kind == "approval",
        "addressee": person not in (None, "ada", asked.addressee),
        "tier": person is None and (actor not in PARENTS or move == "cancel"),
    }
    return next((rule for rule, refuses in rules.items() if refuses), None)


async def ask(gateway, agents, draw):
    kind, by = draw.choice(list(MOVES)), draw.choice(["ci", "ci", "child", "leaf"])
    risk = draw.choice(["safe", "moderate", "dangerous", "restricted"])
    asked = Asked(by, kind, risk, addressee="cleo", session="web-1")
    rules = {}
    if by == "ci":
        asked.addressee = draw.choice([None, "cleo", "ada"])
        asked.session = draw.choice([None, "web-1", "batch"])
        rules = {"addressee": asked.addressee, "sessionId": asked.session}
    return asked, await getattr(gateway, kind)(by=agents.get(by, by), risk=risk, **rules)


async def test_every_attempt_is_judged_as_the_model_says(new_gateway):
    gateway = new_gateway()
    gateway.config["keys"] = []
    for name, settings in KEYS.items():
        gateway.add_key(name, **settings)
    await gateway.start()
    agents = {"root": await gateway.register("root", addressee="cleo", sessionId="web-1")}
    for name, parent in list(PARENTS.items())[1:]:
        agents[name] = await gateway.register(name, by=agents[parent])
    draw, rules_seen = random.Random(SEED), set()

    for _ in range(120):
        asked, row = await ask(gateway, agents, draw)
        rule = "none yet"
        while rule:
            actor, move = draw.choice([*KEYS, *agents]), draw.choice(MOVES[asked.kind])
            by, rule = agents.get(actor, actor), expected(asked, actor, move)
            if move == "cancel":
                reply = await gateway.cancel(row, by=by)
            else:
                reply = await gateway.answer(row, RESPONSES[move], by=by)
            assert gist(reply) == (f"403 {rule}" if rule else "200"), (asked, actor, move)
            rules_seen.add(rule)
        if reply.json()["outcome"]["verdict"] == "approved":
            assert actor in ("ada", "ada-web")

    assert len(rules_seen) == 7


def expected_of_a_front_end(asks, risk, is_model, by_input_response):
    """The rule that refuses the key that began the turn, or None."""
    needs_a_person = asks == "approval" or risk in ("dangerous", "restricted")
    if by_input_response and not is_model and not needs_a_person:
        return None
    return "human_only" if needs_a_person or asks == "secret" else "tier"


async def test_a_front_end_is_judged_as_the_model_says(new_gateway):
    gateway, risks = new_gateway(), ("moderate", "dangerous", "restricted")
    for risk in risks:
        add_helper(gateway, risk, asking={"riskFloor": risk})
    gateway.add_key("assistant", model=True, roles=risks)
    await gateway.start()
    answers = {"free_text": TEXT, "secret": {"data": {"value": "x"}}, "approval": APPROVE}

    for by, risk, asks in product(("ci", "assistant"), risks, answers):
        begun = await gateway.call("POST", "/v1/responses", {"model": risk, "input": asks}, by=by)
        item = begun.json()["output"][0]
        answer = {"type": "input_response", "input_request_id": item["id"], "answer": "approve"}
        follow_up = {"previous_response_id": begun.json()["id"], "input": [answer]}
        replies = {
            False: await gateway.answer({"hitlId": item["hitl_id"]}, answers[asks], by=by),
            True: await gateway.call("POST", "/v1/responses", follow_up, by=by),
        }
        for by_input_response, reply in replies.items():
            rule = expected_of_a_front_end(asks, risk, by == "assistant", by_input_response)
            assert gist(reply) == (f"403 {rule}" if rule else "200"), (by, risk, asks)
        assert item["card_only"] == replies[True].is_error
