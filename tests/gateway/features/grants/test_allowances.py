"""An owner approves a class of requests in advance."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from sqlalchemy import text

from gateway.features.queue.jobs import prune_requests
from gateway.features.queue.service import statistics_by_day
from gateway.features.restore.service import make_restore_safe
from gateway.model import clock
from gateway.model.actors import PersonActor
from sayso import AsyncClient
from tests.support.allowances import BUDGET, allow, budget_of, passed_by, refund, refund_of
from tests.support.forms import REFUND
from tests.support.gateway import OWNERS, token_of
from tests.support.grants import ask, change, error_of, give, listed, ok, read_grant, with_policy
from tests.support.hooks import add_hook, written
from tests.support.mcp import over_http
from tests.support.waiting import until
from tests.support.widgets import DENY, opening


async def test_matching_approvals_pass_until_the_budget_is_spent(gateway):
    grant = await ok(allow(gateway, budget=BUDGET), 201)
    assert grant["when"] == 'call.name == "refund"'
    assert grant["budget"] == {**BUDGET, "spent": 0, "left": 500}

    row = await refund(gateway, 499.7)

    assert (row["requestStatus"], row["respondedBy"]) == ("answered", "ada")
    assert row["outcome"]["verdict"] == "approved"
    assert (row["outcome"]["responder"], passed_by(row)) == ("allowance", grant["grantId"])
    for odd in (-1, "0.1", True, None, [0.1], 10**400):
        assert not passed_by(await refund(gateway, odd)), odd
    assert not passed_by(await gateway.approval(call={"name": "refund"}))
    assert not passed_by(await gateway.approval(call={"name": "pay", "arguments": {"eur": 0.1}}))
    assert not passed_by(await refund(gateway, 0.1, by="narrow", sessionId="mine-1"))
    # As floats, these three would not make exactly 500.
    passes = [bool(passed_by(await refund(gateway, eur))) for eur in (0.4, 0.1, 0.2, 1e-300)]
    assert passes == [False, True, True, False]
    assert await budget_of(gateway, grant) == (500, 0)
    assert (await read_grant(gateway, grant))["calls"] == 3


async def test_only_an_owner_in_person_gives_or_extends_one(gateway, mailer):
    await ok(give(gateway, "role:mailer", "governance:write"), 201)
    grant = await ok(allow(gateway, maxCalls=1), 201)

    for by in ("ci", "cleo", "ada-model", "bot", mailer):
        await error_of(allow(gateway, by=by), 403)
        await error_of(change(gateway, "extend", grant, by=by, maxCalls=1), 403)
    async with over_http(gateway, mailer) as model:
        terms = {"subject": "role:mailer", "when": "true", "lifeHours": 1}
        assert (await model.error("grant_create", **terms))["code"] == "invalid_input"
        refusal = await model.error("grant_extend", grantId=grant["grantId"], lifeHours=1)
        assert refusal["message"] == "Only an owner can give or extend an allowance."
    await error_of(change(gateway, "extend", grant, when="true"), 422)
    assert await listed(gateway, by="narrow") == []

    assert [bool(passed_by(await refund(gateway, 1))) for _ in range(2)] == [True, False]
    await ok(change(gateway, "extend", grant, maxCalls=5))
    assert passed_by(await refund(gateway, 1))
    await ok(change(gateway, "revoke", grant, by="ada-model"))
    assert not passed_by(await refund(gateway, 1))


async def test_it_passes_what_a_rule_gives_to_others_but_nothing_that_is_guarded(new_gateway):
    gateway = with_policy(new_gateway())
    gateway.config["routes"] = {
        "stricter": [
            {"to": ["person:ada"], "timeout": "10m"},
            {"to": ["owners"], "approvalsNeeded": 2},
        ]
    }
    gives = {
        "others": {"to": ["person:cleo"]},
        "denied": {"deny": "Never."},
        "two": {"approvalsNeeded": 2},
        "later-two": {"route": "stricter"},
        "risky": {"risk": "dangerous"},
    }
    rules = [{"name": name, "when": f'"{name}" in tags', **it} for name, it in gives.items()]
    gateway.config["rules"] = rules
    await gateway.start()
    # A condition sees what redaction hides.
    grant = await ok(allow(gateway, when='!operation.contains("hunter2hunter2")'), 201)
    agent = await gateway.register("Child", role="admin")
    older = await gateway.approval()

    for fields in ({"tags": ["others"]}, {"capability": "crm:write"}):
        assert passed_by(await gateway.approval(**fields)) == grant["grantId"]
    assert (await gateway.approval(tags=["denied"]))["outcome"]["verdict"] == "denied"
    for fields in (
        *({"tags": [name]} for name in ("two", "later-two", "risky")),
        {"approvalsNeeded": 2},
        {"notBy": ["cleo"]},
        {"risk": "dangerous"},
        {"capability": "email:send"},
        {"supersedes": older["hitlId"]},
        {"editable": REFUND},
        {"actions": [opening("ui://engine/form"), DENY], "responseSchema": REFUND["schema"]},
        {"actions": [{"id": name, "label": name, "style": "success"} for name in "ab"]},
        {"operation": "curl https://ada:hunter2hunter2@example.com"},
        {"by": agent},
    ):
        assert (await gateway.approval(**fields))["requestStatus"] == "pending", fields
    assert (await ok(ask(gateway, ["crm:write"]), 201))["requestStatus"] == "pending"
    assert (await read_grant(gateway, grant))["calls"] == 3

    by_role = await ok(allow(gateway, "role:admin", when='agent == "Child"'), 201)
    assert passed_by(await gateway.approval(by=agent)) == by_role["grantId"]


async def test_bad_terms_are_refused_with_their_cause(gateway):
    for fields, param, words in (
        ({"when": "true &&\n  tittle == 'x'"}, "when", "line 2, column 3"),
        ({"when": "title"}, "when", "true or false"),
        ({"when": ""}, "when", "mistake"),
        ({"when": None, "budget": BUDGET}, "when", "needs when"),
        ({"when": None}, "capabilities", "or else when"),
        ({"capabilities": ["a:b"]}, "capabilities", "not both"),
        ({"subject": "key:nobody"}, "subject", "no asking key"),
        ({"subject": "run:r1", "key": "ci"}, "subject", "cannot be revoked"),
        ({"budget": {**BUDGET, "sum": "title"}}, "budget.sum", "a number"),
        ({"budget": {**BUDGET, "atMost": "500"}}, "budget.atMost", "above 0"),
        ({"budget": {**BUDGET, "atMost": 0}}, "budget.atMost", "above 0"),
        ({"budget": {**BUDGET, "per": "daily"}}, "budget.per", "such as 12h"),
        ({"budget": {**BUDGET, "per": "-1d"}}, "budget.per", "from 1 second"),
    ):
        error = await error_of(allow(gateway, **fields), 422)
        assert (error["param"], words in error["message"]) == (param, True), error
    assert await listed(gateway) == []


async def test_no_other_key_can_use_it_by_taking_its_subject_for_a_name(gateway):
    for subject in ("agent:Refunder", "team:billing", "keys:ci"):
        error = await error_of(allow(gateway, subject), 422)
        assert (error["param"], "Any key could" in error["message"]) == ("key", True), error

    await ok(allow(gateway, "agent:Refunder", key="ci"), 201)

    assert passed_by(await refund(gateway, 5, agentId="Refunder"))
    assert not passed_by(await refund(gateway, 5, agentId="Refunder", by="other"))


async def test_only_time_gives_budget_back(database, new_gateway):
    gateway = new_gateway(database=database)
    gateway.add_key("billing", maxPending=1)
    await gateway.start()
    grant = await ok(allow(gateway, "key:billing", budget=BUDGET), 201)

    def send(eur, key):
        body = {"kind": "approval", "title": "Refund?", "call": refund_of(eur)}
        headers = {"Idempotency-Key": key}
        return gateway.call("POST", "/v1/requests", body, by="billing", headers=headers)

    async def hours_go_by(hours):
        earlier = text(f"UPDATE spendings SET at = at - {hours * 3_600_000}")
        await gateway.ctx.write(lambda txn: txn.db.execute(earlier))

    repeats = await asyncio.gather(*(send(300, "first") for _ in range(4)))
    assert sorted(reply.status_code for reply in repeats) == [200, 200, 200, 201]
    await hours_go_by(13)
    assert passed_by(await ok(send(150, "second"), 201))
    waiting = await ok(send(51, "too much"), 201)
    await error_of(send(1, "over maxPending"), 429)
    await gateway.cancel(waiting, by="billing")
    tomorrow = clock.now() + timedelta(days=1)
    assert await gateway.ctx.write(lambda txn: prune_requests(txn, tomorrow)) == 3
    assert await budget_of(gateway, grant) == (450, 50)

    await hours_go_by(13)
    assert await budget_of(gateway, grant) == (150, 350)
    assert passed_by(await ok(send(350, "third"), 201))
    assert await budget_of(gateway, grant) == (500, 0)

    await hours_go_by(25)
    await make_restore_safe(gateway.ctx)
    assert not passed_by(await ok(send(1, "restored"), 201))
    await error_of(change(gateway, "extend", grant, lifeHours=1), 409)


async def test_it_ends_for_good_when_its_giver_is_no_longer_an_owner(gateway):
    adas, bobs = [await ok(allow(gateway, by=by), 201) for by in OWNERS]
    assert passed_by(await refund(gateway, 1)) == adas["grantId"]
    ada, *others = gateway.ctx.config.people

    # As in the moment between a saved config and the ending of the grant.
    demoted = (replace(ada, owner=False), *others)
    gateway.ctx.live_config.set_written(replace(gateway.ctx.config, people=demoted))
    assert passed_by(await refund(gateway, 1)) == bobs["grantId"]

    gateway.config["people"][0]["owner"] = False
    await gateway.reload()
    (ended,) = await until(lambda: listed(gateway, by=OWNERS[1], status="ended"))
    assert ended["grantId"] == adas["grantId"]
    assert ended["history"][-1]["note"] == "ada, who gave it, is no longer an owner."


async def test_it_reads_everywhere_as_passed_by_the_allowance(telegram, new_gateway, visit):
    gateway = new_gateway(telegram)
    add_hook(gateway, "told", "{{responder}} {{respondedBy}} {{grantId}}", sh="cat >> told")
    await gateway.start()
    terms = ("key:ci", "--when", 'call.name == "refund"', "--for", "1d", "--per", "1d")
    budget = ("--sum", "call.arguments.eur", "--at-most", "99.9")
    given = await gateway.cli("grants", "allow", *terms, *budget, by="ada")
    assert "99.9 of 99.9 left per 1d" in given.out

    row = await refund(gateway, 20.1)

    grant_id = passed_by(row)
    assert (await gateway.read(row))["delivery"]["copies"] == []
    assert await written(gateway, "told") == [f"allowance ada {grant_id}"]
    async with AsyncClient(gateway.url, token_of("ada")) as client:
        assert (await client.get_grant(grant_id)).budget.left == Decimal("79.8")
    ada = await visit(gateway)
    for page in (await ada.open(row), await ada.get(view="closed")):
        assert "Passed by an allowance that ada gave" in page.text
        assert "by ada" not in page.text
    shown, export = await asyncio.gather(
        gateway.cli("show", row["hitlId"]), gateway.cli("export", "--format", "csv")
    )
    assert shown.out.count("by an allowance that ada gave") == 2  # its status, and its timeline
    assert "by ada" not in shown.out and grant_id in shown.out
    assert ",ada (allowance)," in export.out and grant_id in export.out
    owner = PersonActor(gateway.ctx.config.listed("ada"), "api")
    today = (await statistics_by_day(gateway.ctx, owner))[-1]
    assert (today.decided, today.median_answer) == (1, None)
