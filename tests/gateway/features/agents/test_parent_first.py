"""A sub-agent's question goes to its parent first."""

import asyncio
from datetime import datetime

from tests.support.faults import caught_up
from tests.support.outcomes import TEXT, gist, steps


def hold_seconds(row):
    if row["deliverAt"] is None:
        return None
    held = datetime.fromisoformat(row["deliverAt"]) - datetime.fromisoformat(row["createdAt"])
    return round(held.total_seconds(), -1)


async def family(gateway):
    parent = await gateway.register("planner")
    child = await gateway.register("coder", by=parent)
    return parent, child, f"/v1/agents/{child['agentId']}"


async def test_the_asking_roles_hold_applies_and_only_to_questions_a_parent_may_answer(new_gateway):
    gateway = new_gateway()
    gateway.write("role-slow.md", "---\ndelegation: {parentFirstMs: 600000}\n---\n")
    gateway.write("role-direct.md", "---\ndelegation: {parentFirstMs: 0}\n---\n")
    await gateway.start()
    parent = await gateway.register("planner", role="slow")
    child, slow, direct = [
        await gateway.register(role, role=role, parentId=parent["agentId"])
        for role in ("default", "slow", "direct")
    ]

    holds = [hold_seconds(await gateway.question(by=by)) for by in (child, slow, direct, parent)]

    assert holds == [60, 600, None, None]
    assert hold_seconds(await gateway.approval(by=child)) is None
    assert hold_seconds(await gateway.question(by=child, risk="dangerous")) is None


async def test_no_card_goes_out_for_a_question_answered_during_its_hold(telegram, new_gateway):
    gateway = await new_gateway(telegram).start()
    parent, child, _ = await family(gateway)

    for answerer, responder in ((parent, "agent"), ("ada", "person")):
        row = await gateway.question(by=child)
        assert (await gateway.read(row, by=child))["delivery"]["state"] == "held"
        await gateway.answer(row, TEXT, by=answerer)
        assert (await gateway.decided(row, by=child))["outcome"]["responder"] == responder

    await caught_up(gateway, telegram)
    assert len(telegram.messages()) == 1


async def test_a_parent_waits_for_its_child_to_need_something(gateway):
    parent, child, route = await family(gateway)
    waiter = asyncio.create_task(gateway.call("GET", route, by=parent, wait=300))
    running = (await gateway.call("GET", route, by=parent, wait=0.1)).json()
    assert (running["status"], running["current"]) == ("running", {"pendingHitl": None})

    row = await gateway.question(by=child)

    standing = (await waiter).json()
    assert standing["status"] == "awaiting_input"
    assert standing["current"]["pendingHitl"] == {
        "hitlId": row["hitlId"],
        "kind": "question",
        "questions": row["payload"]["questions"],
        "deliverAt": row["deliverAt"],
    }
    await gateway.cancel(row)
    await gateway.approval(by=child)
    pending = (await gateway.call("GET", route, by=parent)).json()["current"]["pendingHitl"]
    assert (pending["kind"], pending["questions"]) == ("approval", None)


async def test_an_inbox_lists_the_open_questions_below_and_waits_for_a_newer_one(gateway):
    parent, child, _ = await family(gateway)
    leaf = await gateway.register("leaf", by=child)
    inbox = f"/v1/agents/{parent['agentId']}/inbox"
    first = await gateway.question(by=leaf)
    await gateway.question(by=parent)
    await gateway.approval(by=child)

    page = (await gateway.call("GET", inbox, by=parent, wait=300)).json()
    assert [row["hitlId"] for row in page["items"]] == [first["hitlId"]]
    newer = {"by": parent, "after": page["cursor"]}
    waiter = asyncio.create_task(gateway.call("GET", inbox, wait=300, **newer))
    assert (await gateway.call("GET", inbox, wait=0.1, **newer)).json() == page
    second = await gateway.question(by=child)

    assert (await waiter).json()["items"][-1]["hitlId"] == second["hitlId"]


async def test_only_an_ancestor_answers_or_escalates_and_must_say_which(gateway):
    parent, child, route = await family(gateway)
    sibling = await gateway.register("sibling", by=parent)
    first, second = await gateway.question(by=child), await gateway.question(by=child)
    siblings, approval = await gateway.question(by=sibling), await gateway.approval(by=child)

    async def act(verb, by, row=None):
        body = {"answer": "approve"} if verb == "answer" else {"note": "Your call."}
        named = {"hitlId": row["hitlId"]} if row else {}
        return gist(await gateway.call("POST", f"{route}/{verb}", body | named, by=by))

    for verb in ("answer", "escalate"):
        assert (await act(verb, parent)).startswith("409")
        assert await act(verb, sibling, first) == "403 scope"
        assert await act(verb, child, first) == "403 scope"
        assert await act(verb, parent, siblings) == "404 not_found"
    assert await act("answer", parent, approval) == "403 human_only"
    assert await act("answer", parent, first) == "200"
    assert await act("answer", parent, first) == "409 input_not_pending"
    assert await act("escalate", parent) == "200"
    assert await act("answer", parent) == "200"
    assert steps(await gateway.read(second)) == ["requested", "held", "escalated", "answered"]


async def test_a_question_left_alone_is_released_and_an_ancestor_may_still_answer(new_gateway):
    gateway = new_gateway()
    gateway.write("constitution/MANIFEST.yaml", "delegation: {parentFirstMs: 1}")
    await gateway.start()
    parent, child, _ = await family(gateway)
    row = await gateway.question(by=await gateway.register("leaf", by=child))

    await gateway.delivery(row, "inbox_only")

    answered = (await gateway.answer(row, TEXT, by=parent)).json()
    assert answered["respondedBy"] == f"agent:{parent['agentId']}"
