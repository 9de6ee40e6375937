"""What holds in each framework, with the real one and a real gateway."""

import asyncio
import re
import runpy
from contextlib import suppress
from pathlib import Path

import pytest

from sayso import AlreadyResumedError, GatewayUnreachableError, InvalidInputError, UsageError
from tests.support.frameworks import (
    LangChain,
    LangChainPerCall,
    OpenAIAgents,
    PydanticAI,
    on_a_thread,
)
from tests.support.gateway import free_port, token_of
from tests.support.waiting import until

EXAMPLES = Path(__file__).parents[3] / "examples"
EDITING = [LangChain, LangChainPerCall, PydanticAI]

each_framework = pytest.mark.parametrize("framework", [*EDITING, OpenAIAgents])


def order(number, amount=120, **more):
    return {"order": number, "amount": amount, **more}


def about_order(number):
    return re.compile(rf"order(=|: ){number}\b")


async def two_cards(gateway):
    async def both():
        rows = (await gateway.call("GET", "/v1/requests", status="pending")).json()["items"]
        return len(rows) == 2 and rows

    return await until(both, "both cards, before either is answered")


@each_framework
def test_only_what_is_approved_runs_and_the_model_hears_why(framework, sayso_person):
    shop = framework([[order(1), order(2), order(3)], [order(4), order(5)]])
    note = "Too much. " * 60 + "Offer a voucher."
    sayso_person.approves(about_order(1))
    sayso_person.denies(about_order(2), note=note)
    sayso_person.replies(about_order(3), "yes")
    sayso_person.cancels(about_order(4), reason="Wrong shop.")
    sayso_person.approves(about_order(5))

    shop.run(per_tool={"refund": {"risk": "dangerous"}}, risk="safe", tags=["shop"])

    approved = [card for card in sayso_person.asked if card.approved]
    assert shop.refunded == [(1, 120), (5, 120)]
    told = "\n".join(shop.told)
    assert f"ada denied it, and said: {note}" in told
    assert "ada did not approve it, and replied: yes" in told
    assert "cancelled: Wrong shop." in told
    assert [(it.title, it.risk, it.payload["tags"], it.result.ok) for it in approved] == [
        ("Run refund?", "dangerous", ["shop"], True)
    ] * 2


@each_framework
async def test_what_the_model_said_is_the_cards_reason(framework, sayso_person):
    sayso_person.approves()

    await framework([[order(1)]], says="The parcel was lost. " * 100).arun()

    reason = sayso_person.asked[0].payload["reason"]
    assert reason.startswith("The parcel was lost.")
    assert (len(reason) <= 1000, reason[-1]) == (True, "…")


@pytest.mark.parametrize("framework", [LangChain, PydanticAI, OpenAIAgents])
async def test_a_question_on_any_card_is_answered_while_all_are_open(framework, gateway):
    async def explain(question):
        return f"You asked {question}"

    async def answers():
        comments = [(await gateway.read(row))["comments"] for row in rows]
        return all(len(it) == 2 for it in comments) and [it[1]["text"] for it in comments]

    shop, at = framework([[order(1), order(2)]]), {"url": gateway.url, "token": token_of("ci")}
    running = asyncio.create_task(shop.arun(**at, on_question=explain))
    rows = await two_cards(gateway)
    for row, text in zip(rows, ("why", "when"), strict=True):
        await gateway.comment(row, text)

    assert await until(answers, "both answers") == ["You asked why", "You asked when"]
    second, first = sorted(rows, key=lambda row: -row["payload"]["call"]["arguments"]["order"])
    await gateway.approve(second)
    await gateway.cancel(first)
    await running
    assert shop.refunded == [(2, 120)]


@each_framework
async def test_silence_is_a_refusal(framework, sayso_person):
    shop = framework([[order(1)]])
    sayso_person.ignores("refund")

    await shop.arun(expires_in_ms=1)

    assert shop.refunded == []
    assert "Not run: nobody answered in time" in shop.told[0]


@pytest.mark.parametrize("framework", EDITING)
async def test_an_edit_is_what_runs(framework, sayso_person):
    shop = framework([[order(1)]])
    sayso_person.edits("amount: 120", {"amount": 79.5})

    await shop.arun()

    (card,) = sayso_person.asked
    assert shop.refunded == [(1, 79.5)]
    assert card.result.ok
    assert card.payload["call"] == {"name": "refund", "arguments": order(1, 79.5)}
    assert "120" not in card.payload.get("operation", "") + card.payload.get("message", "")
    assert '"amount": 79.5' in shop.told[0]


@pytest.mark.parametrize("framework", EDITING)
async def test_edits_can_be_switched_off_for_all_tools_or_for_one(framework, sayso_person):
    for _ in range(3):
        sayso_person.approves()

    await framework([[order(1)]]).arun(editable=False)
    await framework([[order(2)]]).arun(per_tool={"refund": {"editable": False}})
    await framework([[order(3)]]).arun(editable=False, per_tool={"refund": {"editable": True}})

    assert ["editable" in card.payload for card in sayso_person.asked] == [False, False, True]
    assert all(card.result.ok for card in sayso_person.asked)


@each_framework
async def test_the_claim_holds_the_call_that_the_card_showed(framework, sayso_person):
    sayso_person.approves()

    await framework([[order(1187)]]).arun()

    (card,) = sayso_person.asked
    assert card.payload["call"] == {"name": "refund", "arguments": order(1187)}
    assert card.claim.state == "claimed"


@pytest.mark.parametrize("framework", [LangChainPerCall, PydanticAI])
async def test_an_edit_must_fit_the_tools_own_schema(framework, gateway, pending_row):
    shop = framework([[order(1)]])
    running = asyncio.create_task(shop.arun(url=gateway.url, token=token_of("ci")))
    row = await pending_row(gateway)

    unfit = await gateway.answer(row, {"actionId": "approve", "data": order(1.5)})
    await gateway.answer(row, {"actionId": "approve", "data": order(2, reason="late")})
    await running

    assert unfit.status_code == 422
    assert shop.refunded == [(2, 120)]


@each_framework
async def test_a_failed_tool_is_said_to_have_failed(framework, sayso_person):
    sayso_person.approves()

    with suppress(RuntimeError):  # some frameworks raise it, and some tell the model
        await framework([[order(1, -5)]]).arun()

    assert sayso_person.asked[0].result.ok is False


@each_framework
async def test_a_saved_state_is_asked_once_and_runs_once(framework, gateway, all_rows):
    shop, at = framework([[order(1), order(2)]]), {"url": gateway.url, "token": token_of("ci")}
    saved = await shop.pause()

    with pytest.raises(GatewayUnreachableError):
        await shop.resume(saved, **{**at, "url": f"http://127.0.0.1:{free_port()}"})
    interrupted = asyncio.create_task(shop.resume(saved, **at))
    rows = await two_cards(gateway)
    interrupted.cancel()
    await asyncio.wait([interrupted])
    assert shop.refunded == []
    racing = asyncio.gather(*(shop.resume(saved, **at) for _ in range(3)), return_exceptions=True)
    for row in rows:
        await gateway.approve(row)

    ends = await racing
    assert sorted(type(end).__name__ for end in ends) == [*["AlreadyResumedError"] * 2, "NoneType"]
    with pytest.raises(AlreadyResumedError, match="has been used already"):
        await shop.resume(saved, **at)
    assert sorted(shop.refunded) == [(1, 120), (2, 120)]
    assert len(await all_rows(gateway)) == 2


@each_framework
async def test_runs_with_the_same_call_ids_do_not_share_a_decision(framework, sayso_person):
    shop = framework([[order(1)]])
    for _ in range(4):
        sayso_person.approves()

    for _ in range(2):
        await shop.arun()
        await shop.resume(await shop.pause())

    assert shop.refunded == [(1, 120)] * 4


@pytest.mark.parametrize("framework", [OpenAIAgents, PydanticAI])
async def test_a_run_that_cannot_come_back_withdraws_its_card(framework, gateway, pending_row):
    running = asyncio.create_task(
        framework([[order(1)]]).arun(url=gateway.url, token=token_of("ci"))
    )
    row = await pending_row(gateway)

    running.cancel()

    assert (await gateway.decided(row))["requestStatus"] == "cancelled"
    await asyncio.wait([running])


async def test_arguments_that_cannot_be_edited_are_still_shown_or_else_refused(sayso_person):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    long = "word " * 30_000
    shop = LangChain([[order(1, reason=secret), order(2, float("inf")), order(3, reason=long)]])
    sayso_person.approves("refund(amount=120, order=1, reason='[redacted]')")
    sayso_person.denies("refund(amount='inf', order=2)")

    await shop.arun()

    assert shop.refunded == [(1, 120)]
    assert sayso_person.asked[0].result.ok
    assert "could not be shown to a person" in "".join(shop.told)


async def test_a_models_key_can_ask_but_no_rule_is_dropped_to_let_it(new_gateway, pending_row):
    gateway = new_gateway()
    gateway.add_key("model", model=True)
    await gateway.start()
    shop, at = PydanticAI([[order(1)]]), {"url": gateway.url, "token": token_of("model")}

    with pytest.raises(InvalidInputError, match="may not set approvalsNeeded"):
        await shop.arun(**at, approvals_needed=2)
    running = asyncio.create_task(shop.arun(**at))
    await gateway.answer(await pending_row(gateway), {"actionId": "approve", "data": order(1, 5)})
    await running

    assert shop.refunded == [(1, 5)]


async def test_a_stale_approval_is_a_refusal(gateway):
    shop = PydanticAI([[order(1), order(2)]])
    running = asyncio.create_task(
        shop.arun(url=gateway.url, token=token_of("ci"), claim_within_ms=1)
    )

    async def stale():
        return (await gateway.read(first))["claim"]["state"] == "stale"

    first, second = await two_cards(gateway)
    await gateway.approve(first)
    await until(stale)
    await gateway.answer(second, {"actionId": "deny"})
    await running

    assert shop.refunded == []
    assert "stale" in shop.told[0]


def test_a_reviewer_cannot_be_told_what_to_show():
    with pytest.raises(UsageError, match="takes `operation` from each call"):
        PydanticAI([]).reviewer(per_tool={"refund": {"operation": "nothing much"}})
    with pytest.raises(UsageError, match="`editable` is True or False"):
        PydanticAI([]).reviewer(editable={"schema": {}})


@pytest.mark.parametrize("name", ["langgraph_agent", "openai_agent", "pydantic_ai_agent"])
def test_the_example_refunds_once_approved(name, sayso_person, capsys):
    sayso_person.approves("1187")

    on_a_thread(lambda: runpy.run_path(str(EXAMPLES / f"{name}.py")))

    assert capsys.readouterr().out == "The model was told: Refunded 120.00 EUR on order 1187.\n"
