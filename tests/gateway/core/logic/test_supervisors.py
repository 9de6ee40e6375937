"""Supervisors vote, advise and escalate, within their scope."""

import asyncio

import pytest

from tests.support.routes import add_route, add_supervisors, escalate, pick, rule_of

OPTIONS = ["yes", "no"]


@pytest.fixture
def supervised(new_gateway):
    async def start(*tiers, database="", **scope):
        gateway = new_gateway(database=database)
        add_supervisors(gateway, "s1", "s2", "s3", **scope)
        if tiers:
            add_route(gateway, *tiers)
        return await gateway.start()

    return start


async def test_with_no_route_a_supervisor_answers_what_its_scope_covers(supervised):
    gateway = await supervised(runs=["deploy-*"], maxRisk="safe")
    covered = await gateway.question(options=OPTIONS, runId="deploy-1")
    elsewhere = await gateway.question(options=OPTIONS, runId="billing-1")
    no_run = await gateway.question(options=OPTIONS)
    too_risky = await gateway.question(options=OPTIONS, runId="deploy-1", risk="moderate")
    approval = await gateway.approval(runId="deploy-1", risk="safe")

    listed = (await gateway.call("GET", "/v1/requests", by="s1")).json()["items"]
    assert {row["hitlId"] for row in listed} == {
        r["hitlId"] for r in (covered, too_risky, approval)
    }
    for row in (elsewhere, no_run, too_risky):
        assert rule_of(await gateway.answer(row, pick("yes"), by="s1")) == "scope"
    hidden = await gateway.call("GET", f"/v1/requests/{elsewhere['hitlId']}", by="s1")
    assert hidden.status_code == 404
    assert rule_of(await gateway.approve(approval, by="s1")) == "human_only"
    assert rule_of(await gateway.cancel(covered, by="s1")) == "tier"
    answered = (await gateway.answer(covered, pick("yes"), by="s1")).json()
    assert (answered["respondedBy"], answered["outcome"]["responder"]) == ("key:s1", "boss")


async def test_a_supervisor_cannot_ask(supervised):
    gateway = await supervised()
    body = {"kind": "approval", "title": "Mine?"}
    assert rule_of(await gateway.call("POST", "/v1/requests", body, by="s1")) == "separation"


@pytest.mark.parametrize(
    ("agree", "votes", "statuses", "ends"),
    [
        ("first", "no", [200], ("answered", 0)),
        (2, "yes yes", [202, 200], ("answered", 0)),
        (2, "yes no no", [202, 202, 200], ("answered", 0)),
        ("all", "yes yes yes", [202, 202, 200], ("answered", 0)),
        ("all", "yes no", [202, 202], ("pending", 1)),
    ],
)
async def test_votes_settle_it_or_move_it_up(supervised, agree, votes, statuses, ends):
    gateway = await supervised({"to": ["supervisor:*"], "agree": agree}, "owners")
    row = await gateway.question(options=OPTIONS)

    cast = enumerate(votes.split(), 1)
    replies = [await gateway.answer(row, pick(vote), by=f"s{n}") for n, vote in cast]

    assert [reply.status_code for reply in replies] == statuses
    last = replies[-1].json()
    assert (last["requestStatus"], last["tier"]) == ends
    assert len(last["votes"]) == len(statuses)


async def test_each_has_one_vote_and_a_malformed_one_does_not_use_it(supervised):
    gateway = await supervised({"to": ["supervisor:*"], "agree": 2}, "owners")
    row = await gateway.question(options=OPTIONS)

    for malformed in (pick("maybe"), pick("yes", confidence=1.5), pick("yes", confidence="high")):
        refused = await gateway.answer(row, malformed, by="s1")
        assert refused.json()["error"]["code"] == "input_response_invalid"
    replies = [await gateway.answer(row, pick(vote), by="s1") for vote in ("yes", "yes", "no")]

    assert [reply.status_code for reply in replies] == [202, 202, 409]
    assert replies[2].json()["error"]["code"] == "already_voted"
    assert len((await gateway.read(row))["votes"]) == 1


async def test_typed_votes_agree_whatever_their_case(supervised):
    gateway = await supervised({"to": ["supervisor:*"], "agree": 2}, "owners")
    row = await gateway.question()
    await gateway.answer(row, {"answers": [{"text": "EU  West"}]}, by="s1")
    agreed = await gateway.answer(row, {"answers": [{"text": "eu west"}]}, by="s2")
    assert agreed.status_code == 200


async def test_unsure_answers_are_advice_and_it_moves_up_when_nobody_is_left(supervised):
    gateway = await supervised({"to": ["supervisor:*"], "minConfidence": 0.8}, "owners")
    row = await gateway.question(options=OPTIONS)
    unsure = [pick("yes"), pick("yes", confidence=0.79), pick("yes", rationale="TOKEN=abc123xyz")]

    rows = [(await gateway.answer(row, r, by=f"s{n}")).json() for n, r in enumerate(unsure, 1)]

    assert [after["tier"] for after in rows] == [0, 0, 1]
    assert rows[-1]["votes"] == []
    assert [advice["by"] for advice in rows[-1]["advice"]] == ["key:s1", "key:s2", "key:s3"]
    assert rows[-1]["advice"][2]["rationale"] == "TOKEN=[redacted]"
    assert rule_of(await gateway.answer(row, pick("yes", confidence=1), by="s1")) == "tier"


async def test_doubt_leaves_it_with_the_tiers_people_and_one_person_settles_it(supervised):
    tier = {"to": ["supervisor:s1", "supervisor:s2", "person:cleo"], "agree": 2}
    gateway = await supervised({**tier, "minConfidence": 0.5}, "owners")
    row = await gateway.question(options=OPTIONS)

    assert (await gateway.answer(row, pick("yes"), by="s1")).json()["tier"] == 0
    assert (await gateway.answer(row, pick("no"), by="cleo")).json()["requestStatus"] == "answered"


async def test_a_deadlock_in_the_last_tier_is_never_an_answer(supervised):
    gateway = await supervised({"to": ["supervisor:*"], "agree": "all"})
    row = await gateway.question(options=OPTIONS)
    await gateway.answer(row, pick("yes"), by="s1")

    last = await gateway.answer(row, pick("no"), by="s2")

    assert (last.status_code, last.json()["outcome"]["verdict"]) == (202, "expired")


async def test_on_an_approval_machines_only_advise_and_escalate(supervised):
    gateway = await supervised("supervisor:*", "owners")
    row = await gateway.approval(risk="restricted")

    assert rule_of(await gateway.approve(row, by="s1")) == "human_only"
    assert rule_of(await gateway.approve(row, by="ada")) == "tier"
    misfit = await escalate(gateway, row, "s1", advice={"actionId": "ship"})
    assert misfit.status_code == 422
    passed = await escalate(gateway, row, "s1", reason="Not mine.", advice={"actionId": "deny"})

    assert (passed.json()["tier"], passed.json()["requestStatus"]) == (1, "pending")
    assert passed.json()["advice"][0]["reason"] == "Not mine."
    assert (await escalate(gateway, row, "ada")).json()["error"]["code"] == "no_next_tier"
    assert len((await gateway.approve(row)).json()["advice"]) == 1


async def test_supervisor_parent_is_the_parent_of_whoever_escalated(new_gateway):
    gateway = new_gateway()
    add_supervisors(gateway, "lead", "other-lead", "orphan")
    add_supervisors(gateway, "triage", parent="lead")
    add_supervisors(gateway, "watcher", parent="other-lead")
    first = {"to": ["supervisor:triage", "supervisor:watcher", "supervisor:orphan"]}
    add_route(gateway, first, "supervisor:parent", "owners")
    await gateway.start()
    row, unparented = await gateway.question(options=OPTIONS), await gateway.question()

    await escalate(gateway, row, "triage")

    assert rule_of(await gateway.answer(row, pick("yes"), by="other-lead")) == "tier"
    assert (await gateway.answer(row, pick("yes"), by="lead")).status_code == 200
    assert (await escalate(gateway, unparented, "orphan")).json()["tier"] == 2


async def test_whoever_started_a_run_never_answers_it_however_deep_the_asker(supervised):
    gateway = await supervised("supervisor:*", "owners")
    gateway.write("constitution/MANIFEST.yaml", "delegation: {parentFirstMs: 0}")
    await gateway.stop()
    await gateway.start()
    root = await gateway.register("root", runId="deploy-1", startedBy="s1")
    grandchild = await gateway.register("deep", by=await gateway.register("child", by=root))
    deep = await gateway.question(options=OPTIONS, by=grandchild)
    same_run = await gateway.question(options=OPTIONS, runId="deploy-1")
    another_keys_run = await gateway.question(options=OPTIONS, runId="deploy-1", by="other")

    for row in (deep, same_run):
        assert rule_of(await gateway.answer(row, pick("yes"), by="s1")) == "separation"
        assert (await gateway.answer(row, pick("yes"), by="s2")).status_code == 200
    assert (await gateway.answer(another_keys_run, pick("yes"), by="s1")).status_code == 200


async def test_a_runs_starter_cannot_answer_what_was_asked_before_it_was_named(supervised):
    gateway = await supervised("supervisor:*", "owners")
    earlier = await gateway.question(options=OPTIONS, runId="deploy-1")

    await gateway.register("root", runId="deploy-1", startedBy="s1")

    assert rule_of(await gateway.answer(earlier, pick("yes"), by="s1")) == "separation"
    assert (await gateway.answer(earlier, pick("yes"), by="s2")).status_code == 200


async def test_a_tier_with_too_few_left_to_agree_is_passed_over(supervised):
    gateway = await supervised({"to": ["supervisor:*"], "agree": 3}, "owners")
    assert (await gateway.question(startedBy="s1"))["tier"] == 1


async def test_of_two_last_votes_one_settles_it(supervised, database):
    gateway = await supervised({"to": ["supervisor:*"], "agree": 2}, "owners", database=database)
    row = await gateway.question(options=OPTIONS)
    await gateway.answer(row, pick("yes"), by="s1")

    replies = await asyncio.gather(*(gateway.answer(row, pick("yes"), by=s) for s in ("s2", "s3")))

    assert sorted(reply.status_code for reply in replies) == [200, 409]
    assert len((await gateway.read(row))["votes"]) == 2
