"""The rules hold whichever way a request comes in, and each asker is told what they made of it."""

import asyncio

import pytest

from sayso import AsyncClient, InvalidInputError, NotApprovedError
from tests.support.frameworks import PydanticAI
from tests.support.gateway import token_of
from tests.support.hooks import written
from tests.support.mcp import over_http
from tests.support.queue import listing
from tests.support.turns import add_role, asks, begin, ended
from tests.support.waiting import until

REASON = "Tables are dropped by hand."
RULES = [
    {"name": "no-drops", "when": '(title + operation).contains("DROP TABLE")', "deny": REASON},
    {
        "name": "big-refunds",
        "when": 'key == "ci" && call.name == "refund" && call.arguments.eur > 500',
        "to": ["person:cleo", "person:dan"],
        "approvalsNeeded": 2,
    },
    {"name": "frozen", "when": 'call.name == "refund" && call.arguments.eur < 0', "deny": "No."},
    {"name": "deploys", "when": '"production" in tags', "to": ["person:dan"], "risk": "dangerous"},
]


def refund_of(eur):
    return {"name": "refund", "arguments": {"eur": eur}}


@pytest.fixture
async def gateway(new_gateway):
    gateway = new_gateway()
    gateway.config["routes"] = {"small": [{"to": ["person:bob"]}]}
    gateway.config["rules"] = RULES
    return await gateway.start()


async def waiting(gateway):
    async def pending():
        rows = (await listing(gateway))["items"]
        return [row for row in rows if row["requestStatus"] == "pending"]

    (row,) = await until(pending, "a request to wait")
    return row


async def approve_as_finance(gateway, row):
    assert row["rule"] == "big-refunds"
    replies = [await gateway.approve(row, by) for by in ("bob", "cleo", "dan")]
    assert [reply.status_code for reply in replies] == [403, 202, 200]


async def test_a_sub_agent_over_mcp_is_judged_by_the_key_behind_it(gateway):
    parent = await gateway.register("parent")
    child = await gateway.register("child", parentId=parent["agentId"])
    ask = "hitl_request_approval"

    async with over_http(gateway, child) as model:
        big = await model.call(ask, title="Refund?", call=refund_of(5000))
        assert (await gateway.approve(big, by=parent)).status_code == 403
        await approve_as_finance(gateway, big)

        error = await model.error(ask, title="Refund?", call=refund_of("5000"))
        assert (error["code"], error["detail"]) == ("rule_error", {"rule": "big-refunds"})
        assert "call.arguments.eur" in error["message"]

        drop = await model.call(ask, title="Tidy up?", operation="DROP TABLE orders")
        asked = await model.call("AskUserQuestion", questions=[{"question": "DROP TABLE which?"}])
        for denied in (drop, asked):
            assert (denied["approved"], denied["outcome"]["verdict"]) == (False, "denied")
            assert (denied["rule"], denied["outcome"]["quote"]) == ("no-drops", REASON)


async def test_a_guarded_function_runs_only_once_the_rules_people_approve(gateway):
    paid = []
    async with AsyncClient(gateway.url, token_of("ci")) as client:

        @client.requires_approval(route="small")
        async def refund(eur):
            paid.append(eur)

        with pytest.raises(InvalidInputError, match="big-refunds cannot judge"):
            await refund("5000")
        with pytest.raises(NotApprovedError, match="denied by the rule frozen"):
            await refund(-1)
        paying = asyncio.create_task(refund(5000))
        await approve_as_finance(gateway, await waiting(gateway))
        await paying

    assert paid == [5000]


async def test_a_frameworks_model_is_told_of_a_call_that_no_rule_can_judge(gateway):
    shop = PydanticAI([[{"order": 1, "amount": 5000}]])

    await shop.arun(url=gateway.url, token=token_of("ci"))

    (told,) = shop.told
    assert told.startswith("Not run: The rule big-refunds cannot judge") and "`eur`" in told
    assert shop.tries == 0


async def test_sayso_run_starts_nothing_that_the_rules_people_have_not_approved(gateway):
    denied = await gateway.cli("run", "--", "echo", "DROP TABLE orders")
    assert (denied.code, denied.out) == (77, "")
    assert f"denied by the rule no-drops: {REASON}" in denied.err

    laxer = ("--route", "small", "--risk", "safe")
    running = asyncio.create_task(gateway.cli("run", "--tag", "production", *laxer, "--", "echo"))
    row = await waiting(gateway)
    assert (row["rule"], row["risk"]) == ("deploys", "dangerous")
    assert [(await gateway.approve(row, by)).status_code for by in ("bob", "dan")] == [403, 200]
    ran = await running
    assert (ran.code, ran.out) == (0, "\n")


async def test_a_turn_whose_question_is_denied_is_told_why_and_goes_on(new_gateway):
    gateway = new_gateway()
    gateway.config["rules"] = RULES[:1]
    add_role(gateway, "planner", f"{asks('free_text', 'DROP TABLE which?')} > told; echo Done.")
    await gateway.start()

    turn = await ended(gateway, await begin(gateway, "planner"))

    assert turn.output == "Done."
    assert REASON in (await written(gateway, "told"))[0]
    (row,) = (await listing(gateway))["items"]
    assert (row["rule"], row["outcome"]["verdict"]) == ("no-drops", "denied")
