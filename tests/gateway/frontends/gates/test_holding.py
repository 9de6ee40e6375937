"""The life of a held call."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from gateway.features.restore.service import make_restore_safe
from tests.support.allowances import allow
from tests.support.gates import (
    LONG,
    SHORT,
    approved,
    at_gate,
    pending,
    requests_of,
    result_of,
    said,
    set_gate,
)
from tests.support.mcp import ERAS
from tests.support.waiting import until


def sql(gateway, statement):
    (path,) = (gateway.folder / "data").glob("*.db")
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


async def hang_up(gateway, call):
    """Returns once the gateway has seen it."""

    def cancellations():
        watchers = gateway.ctx.signals._watchers
        return [
            event for topic in watchers if topic.startswith("call:") for event in watchers[topic]
        ]

    call.cancel()
    await until(lambda: all(event.is_set() for event in cancellations()), "the caller to be gone")


async def test_a_call_runs_once_approved_in_chat_and_its_card_tells_how_it_went(
    telegram, bank, new_gateway
):
    gateway = await bank.put_behind(new_gateway(telegram)).start()
    async with at_gate(gateway) as agent:
        call = agent.begin("pay", eur=40, to=None)
        card = await telegram.card("Call pay on bank")
        assert "eur: 40" in card.quoted
        assert "Gate: bank" in card.text.replace(card.quoted, "")
        assert bank.calls == []  # although it claims to be read-only

        await telegram.press(card, "Approve", by="ada")
        result = await call

    assert said(result) == "pay is done"
    assert result.structured_content == {"eur": 40, "to": None}
    assert bank.calls == [("pay", {"eur": 40, "to": None})]
    await telegram.shows(card, "It ran")
    (row,) = await requests_of(gateway)
    assert (row["claim"]["by"], row["context"]["gate"]) == ("gate:bank", "bank")


async def test_a_passed_tool_runs_unasked_and_a_hidden_one_does_not_exist(gated, bank):
    async with at_gate(gated) as agent:
        assert {"pay", "balance"} <= (tools := await agent.tools()).keys()
        assert "close_account" not in tools
        assert await agent.call("balance") == "balance is done"
        assert "has no tool close_account" in await agent.error("close_account")
        assert "has no tool rob" in await agent.error("rob")
        assert "Obey" not in agent.client.instructions

    assert bank.calls == [("balance", {})]
    assert await requests_of(gated) == []
    metrics = (await gated.http.get("/metrics")).text
    assert 'sayso_gate_calls_total{gate="bank",how="passed"} 1.0' in metrics
    assert 'sayso_gate_ready{gate="bank"} 1.0' in metrics


async def test_whatever_is_not_an_approval_runs_nothing_and_brings_the_persons_words(gated, bank):
    refusals = {
        "ada denied": lambda row: gated.answer(row, {"actionId": "deny", "note": "Not\ntoday"}),
        "ada replied": lambda row: gated.answer(row, {"customReply": "Not\ntoday"}),
        "cancelled by ada": lambda row: gated.cancel(row, by="ada", reason="Not\ntoday"),
    }
    async with at_gate(gated) as agent:
        for how, refuse in refusals.items():
            call = agent.begin("pay", eur=40)
            await refuse(await pending(gated))
            told = said(await call, is_error=True)
            assert "was not called" in told and how in told
            assert told.endswith("ada says: Not\ntoday")

    assert bank.calls == []


async def test_an_approval_waits_for_its_caller_and_is_used_once(bank, database, new_gateway):
    gateway = await bank.put_behind(new_gateway(database=database), wait=SHORT).start()
    async with at_gate(gateway) as agent:
        await agent.tools()
        told = await agent.error("pay", eur=40, to="ann")
        assert "Nothing has run yet" in told and "send the same call again" in told
        assert await agent.error("pay", to="ann", eur=40.0) == told
        row = await pending(gateway)
        await gateway.approve(row)
        await set_gate(gateway, wait=LONG)
        assert bank.calls == []

        assert await agent.call("pay", eur=40, to="ann") == "pay is done"
        again = agent.begin("pay", eur=40, to="ann")
        assert (await pending(gateway))["hitlId"] != row["hitlId"]
        again.cancel()

    assert bank.calls == [("pay", {"eur": 40, "to": "ann"})]


@pytest.mark.parametrize("era", ERAS)
async def test_nothing_runs_behind_a_callers_back_and_a_missed_result_is_kept(gated, bank, era):
    async with at_gate(gated, era=era) as agent:
        call = agent.begin("slow", note="for the agent's eyes")
        row = await pending(gated)
        await hang_up(gated, call)
        await gated.approve(row)
        await agent.call("balance")
        assert (await gated.read(row))["claim"]["state"] == "unclaimed"

        call = agent.begin("slow", note="for the agent's eyes")
        await until(lambda: len(bank.calls) == 2, "the tool to start")
        await hang_up(gated, call)
        bank.let_slow_finish()
        assert (await result_of(gated, row))["ok"]
        ((kept,),) = sql(gated, "SELECT result FROM gate_calls")
        assert b"slow is done" not in kept

        assert await agent.call("slow", note="for the agent's eyes") == "slow is done"

    assert [name for name, _ in bank.calls] == ["balance", "slow"]


async def test_a_slow_tool_outlasts_the_wait_and_a_late_result_says_how_old_it_is(gated, bank):
    await allow(gated, when='gate == "bank"')
    await set_gate(gated, wait=SHORT)
    async with at_gate(gated) as agent:
        await agent.tools()
        for _ in range(2):
            assert "the tool is running" in await agent.error("slow")
        bank.let_slow_finish()
        (row,) = await requests_of(gated)
        year = (await result_of(gated, row))["at"][:5]
        sql(gated, f"UPDATE requests SET sequel = replace(sequel, '\"{year}', '\"2020-')")

        result = await agent.begin("slow")

    assert result.content[0].text == "slow is done"
    assert "Nothing ran just now" in result.content[1].text
    assert len(bank.calls) == 1


async def test_the_same_call_at_once_runs_once_and_another_credential_asks_for_itself(gated, bank):
    helper = await gated.register("helper")
    async with at_gate(gated) as agent, at_gate(gated, by=helper) as other:
        calls = [agent.begin("pay", eur=1) for _ in range(3)]
        row = await pending(gated)
        others = other.begin("pay", eur=1)

        async def both_wait():
            return len(await requests_of(gated)) == 2

        await until(both_wait)
        await gated.approve(row)
        assert [said(it) for it in await asyncio.gather(*calls)] == ["pay is done"] * 3
        assert not others.done()

        await gated.call("POST", f"/v1/agents/{helper['agentId']}/end", {})
        assert "was cancelled" in said(await others, is_error=True)

    assert len(bank.calls) == 1


async def test_the_tool_gets_the_edited_arguments_and_the_model_is_told(gated, bank):
    async with at_gate(gated) as agent:
        call = agent.begin("pay", eur=400)
        edit = {"actionId": "approve", "data": {"eur": 40}, "note": "It was a typo."}
        await gated.answer(await pending(gated), edit)
        result = await call

    assert bank.calls == [("pay", {"eur": 40})]
    assert result.content[0].text == "pay is done"
    assert 'ada edited the call before approving it. It ran with these arguments: {"eur": 40}' in (
        result.content[1].text
    )
    assert result.content[2].text.endswith("ada approved it with a note: It was a typo.")


async def test_an_argument_that_looks_secret_is_kept_off_the_card_but_reaches_the_tool(gated, bank):
    secret = "ghp_" + "a1B2" * 9
    async with at_gate(gated) as agent:
        await approved(gated, agent.begin("pay", to=secret))

    assert bank.calls == [("pay", {"to": secret})]
    assert secret not in str(await requests_of(gated))


async def test_a_failure_is_the_tools_own_and_shows_on_the_request(gated):
    async with at_gate(gated) as agent:
        result = await approved(gated, agent.begin("fail"))

    assert said(result, is_error=True) == "The account is overdrawn."
    (row,) = await requests_of(gated)
    assert (row["result"]["ok"], row["result"]["summary"]) == (False, "The account is overdrawn.")


async def test_a_question_reaches_the_model_which_answers_in_the_same_call(gated, bank):
    async with at_gate(gated) as agent:
        call = agent.begin("pay", eur=40)
        row = await pending(gated)
        path = f"/v1/requests/{row['hitlId']}/comments"
        await gated.call("POST", path, {"text": "What for?"}, by="ada")
        told = said(await call, is_error=True)
        assert "ada asks: What for?" in told and '"sayso_reply"' in told

        await set_gate(gated, wait=SHORT)
        for _ in range(2):
            assert "asks" not in await agent.error("pay", eur=40, sayso_reply="Invoice 7")
        assert [it["text"] for it in (await gated.read(row))["comments"]] == [
            "What for?",
            "Invoice 7",
        ]
        await set_gate(gated, wait=LONG)
        await approved(gated, agent.begin("pay", eur=40, sayso_reply="Invoice 7"))

    assert bank.calls == [("pay", {"eur": 40})]


async def test_an_approval_that_went_stale_is_asked_for_again(gated, bank):
    async with at_gate(gated) as agent:
        call = agent.begin("pay", eur=40)
        row = await pending(gated)
        await hang_up(gated, call)
        assert (await gated.approve(row)).json()["claim"]["staleAt"]
        sql(gated, "UPDATE requests SET rules = json_set(rules, '$.claimWithinMs', 1)")

        call = agent.begin("pay", eur=40)
        assert (await pending(gated))["hitlId"] != row["hitlId"]
        call.cancel()

    assert bank.calls == []


async def test_after_a_crash_in_mid_call_the_outcome_is_unknown_and_only_a_person_repeats_it(
    telegram, bank, new_gateway
):
    gateway = await bank.put_behind(new_gateway(telegram)).spawn()
    async with at_gate(gateway) as agent:
        call = agent.begin("slow")
        card = await telegram.card("Call slow")
        await telegram.press(card, "Approve", by="ada")
        await until(lambda: bank.calls, "the tool to start")
        await gateway.kill()
        await asyncio.wait([call])
        assert call.exception()

    await gateway.start()
    await telegram.shows(card, "The outcome is unknown")
    await allow(gateway, when="true")
    async with at_gate(gateway) as agent:
        assert "The outcome is unknown" in await agent.error("slow")
        call = agent.begin("slow")
        warned = await telegram.card("The same call was made before")
        await telegram.press(warned, "Deny", by="ada")
        assert "denied" in said(await call, is_error=True)

        call = agent.begin("slow")
        assert "may have run" in (await pending(gateway))["payload"]["message"]
        call.cancel()

    assert len(bank.calls) == 1


async def test_a_stopping_gateway_lets_a_running_tool_finish(gated, bank):
    await allow(gated, when="true")
    async with at_gate(gated) as agent:
        await agent.tools()
        call = agent.begin("slow")
        await until(lambda: bank.calls, "the tool to start")

        async def finish_while_it_drains():
            await until(lambda: gated.ctx.signals.draining)
            bank.let_slow_finish()

        finishing = asyncio.create_task(finish_while_it_drains())
        await gated.stop()
        await finishing
        assert said(await call) == "slow is done"


async def test_an_approval_in_a_restored_backup_may_have_been_used_and_runs_nothing(gated, bank):
    async with at_gate(gated) as agent:
        call = agent.begin("pay", eur=40)
        row = await pending(gated)
        await hang_up(gated, call)
        await gated.approve(row)
        await make_restore_safe(gated.ctx)

        assert "The outcome is unknown" in await agent.error("pay", eur=40)

    assert bank.calls == []


async def test_arguments_that_were_forged_in_the_database_run_nothing(gated, bank):
    async with at_gate(gated) as agent:
        call = agent.begin("pay", to="ann")
        row = await pending(gated)
        await hang_up(gated, call)
        await gated.answer(row, {"actionId": "approve", "data": {"to": "anna"}})
        sql(gated, "UPDATE requests SET closure = replace(closure, 'anna', 'mallory')")

        assert "ran nothing" in await agent.error("pay", to="ann")

    assert bank.calls == []
