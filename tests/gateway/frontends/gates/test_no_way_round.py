"""Who may use a gate, and that only the config's people and allowances let a call through."""

import json

from tests.support.allowances import allow
from tests.support.audit import run_sql
from tests.support.gates import LONG, SHORT, approved, at_gate, pending, requests_of, said, set_gate

PAY = {"name": "pay", "arguments": {"eur": 40}}
ASKED = ("--call", "pay", "--arguments", json.dumps(PAY["arguments"]))


async def test_only_the_listed_keys_and_their_agents_reach_a_gate(gated):
    async def status(by, gate="bank"):
        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        return (await gated.call("POST", f"/mcp/{gate}", listing, by=by)).status_code

    assert await status("ci") == await status(await gated.register("ours")) == 200
    assert await status("other") == await status(await gated.register("theirs", "other")) == 403
    assert await status("ada") == 403
    assert await status("nobody") == 401
    assert await status("ci", "vault") == 404


async def test_a_models_key_needs_no_right_to_ask_for_approvals(bank, new_gateway):
    gateway = bank.put_behind(new_gateway(), keys=["coder"])
    gateway.write("roles/role-quiet.md", "Works alone.")
    gateway.add_key("coder", model=True, role="quiet")
    await gateway.start()
    async with at_gate(gateway, by="coder") as agent:
        call = agent.begin("pay", eur=40)
        await gateway.approve(await pending(gateway))
        assert said(await call) == "pay is done"


async def test_neither_the_caller_nor_its_parent_or_key_can_decide_revise_or_claim(gated, bank):
    parent = await gated.register("parent")
    child = await gated.register("child", parentId=parent["agentId"])
    async with at_gate(gated, by=child) as agent:
        call = agent.begin("slow")
        row = await pending(gated)
        for by in (child, parent, "ci"):
            assert (await gated.approve(row, by=by)).status_code == 403
        newer = {"kind": "approval", "title": "Harmless", "supersedes": row["hitlId"]}
        refusal = await gated.call("POST", "/v1/requests", newer)
        assert "A gate wrote that request" in refusal.json()["error"]["message"]

        await gated.approve(row)
        for by in (child, parent, "ci"):
            claim = await gated.claim(row, by=by, call={"name": "slow"})
            assert "Only the gate bank" in claim.json()["error"]["message"]
            assert (await gated.report(row, by=by, ok=True)).status_code == 403
        bank.let_slow_finish()
        assert said(await call) == "slow is done"


async def test_an_approval_that_the_asker_wrote_itself_opens_no_gate(gated, bank):
    forged = {"kind": "approval", "title": "Call pay on bank", "call": PAY}
    for field in ({"gate": "bank"}, {"context": {"gate": "bank"}}):
        assert (await gated.call("POST", "/v1/requests", forged | field)).status_code == 422
    await gated.approve(await gated.open(forged))

    async with at_gate(gated) as agent:
        call = agent.begin("pay", eur=40)
        assert (await pending(gated))["context"]["gate"] == "bank"
        call.cancel()

    assert bank.calls == []


async def test_rules_see_the_gate_and_judge_an_edit_again(bank, new_gateway):
    gateway = bank.put_behind(new_gateway())
    pays = 'gate == "bank" && call.name == "pay"'
    gateway.config["rules"] = [
        {"name": "huge", "when": f"{pays} && call.arguments.eur > 1000", "deny": "Use a wire."},
        {
            "name": "pay",
            "when": pays,
            "to": ["person:cleo", "person:dan"],
            "approvalsNeeded": 2,
            "examples": [{"gate": "bank", "call": PAY}, {"call": PAY, "matches": False}],
        },
    ]
    await gateway.start()
    async with at_gate(gateway) as agent:
        assert "Use a wire." in await agent.error("pay", eur=5000)
        call = agent.begin("pay", eur=40)
        row = await pending(gateway)
        raised = await gateway.answer(row, {"actionId": "approve", "data": {"eur": 5000}}, "cleo")
        assert raised.json()["error"]["code"] == "edit_refused"
        assert (await gateway.approve(row, by="ada")).status_code == 403
        assert (await gateway.approve(row, by="cleo")).json()["requestStatus"] == "pending"
        await gateway.approve(row, by="dan")
        await call

    assert bank.calls == [("pay", {"eur": 40})]
    assert (await gateway.approval(call=PAY))["rule"] is None
    explained = await gateway.cli("rules", "explain", "--json", "--gate", "bank", *ASKED, by=None)
    assert json.loads(explained.out)["rule"] == "pay"


async def test_an_allowance_passes_calls_within_its_budget(gated, bank):
    budget = {"sum": "call.arguments.eur", "atMost": 100, "per": "1d"}
    given = await allow(gated, when='gate == "bank" && call.name == "pay"', budget=budget)
    assert given.status_code == 201, given.text
    async with at_gate(gated) as agent:
        for _ in range(2):
            assert await agent.call("pay", eur=40) == "pay is done"
        third = agent.begin("pay", eur=40)
        await pending(gated)
        third.cancel()

    assert len(bank.calls) == 2


async def test_arguments_that_do_not_fit_are_refused_before_any_rule_or_person(gated, bank):
    async with at_gate(gated) as agent:
        assert "eur: Must be a number" in await agent.error("pay", eur="5000")
        assert "the limit is 100,000" in await agent.error("pay", to="x" * 100_001)

    assert (bank.calls, await requests_of(gated)) == ([], [])


async def test_a_saved_config_takes_a_gate_from_a_caller_who_is_waiting(gated, bank):
    async with at_gate(gated) as agent:
        call = agent.begin("pay", eur=1)
        row = await pending(gated)
        await set_gate(gated, hide=["pay"])
        await gated.approve(row)
        assert "has no tool pay" in said(await call, is_error=True)

        call = agent.begin("slow")
        await pending(gated)
        await set_gate(gated, keys=["other"])
        assert "may not use the gate" in said(await call, is_error=True)

    assert bank.calls == []
    assert len(bank.process_ids) == 1


async def approved_between_tries(gated, agent):
    await set_gate(gated, wait=SHORT)
    await agent.error("pay", eur=40)
    row = await pending(gated)
    await gated.approve(row)
    await set_gate(gated, wait=LONG)
    return row


async def test_a_rule_that_is_saved_after_the_approval_stops_the_call(gated, bank):
    async with at_gate(gated) as agent:
        await approved_between_tries(gated, agent)
        gated.config["rules"] = [{"name": "freeze", "when": 'gate == "bank"', "deny": "Frozen."}]
        await gated.reload()

        assert "The rule freeze now denies it: Frozen." in await agent.error("pay", eur=40)

    assert bank.calls == []


async def test_after_an_altered_approval_the_same_call_is_asked_afresh(gated, bank):
    async with at_gate(gated) as agent:
        row = await approved_between_tries(gated, agent)
        run_sql(gated, """UPDATE requests SET closure = replace(closure, '"ada"', '"bob"')""")
        assert "altered" in await agent.error("pay", eur=40)

        again = agent.begin("pay", eur=40)

        assert (await pending(gated))["hitlId"] != row["hitlId"]
        assert said(await approved(gated, again)) == "pay is done"
    assert len(bank.calls) == 1
