import asyncio

import pytest

from sayso import UnauthorizedError


@pytest.fixture
async def family(gateway, connect):
    lead = await connect(gateway).register_agent("lead", task="Ship v2")
    as_lead = connect(gateway, token=lead.token)
    child = await as_lead.register_agent("child", task="Pick a region")
    return lead, as_lead, child, connect(gateway, token=child.token)


async def test_a_parent_finds_and_answers_its_childs_question(family):
    lead, as_lead, child, as_child = family
    asking = asyncio.create_task(as_child.ask_question("Which region?", ["eu", "us"]))

    inbox = await as_lead.agent_inbox(lead, wait=30)
    state = await as_lead.get_agent(child, wait=30)
    await as_lead.answer_agent(child, "eu", hitl_id=inbox.items[0])

    decision = await asking
    assert (decision.text, decision.outcome.responder) == ("eu", "agent")
    assert (state.status, state.pending_hitl.hitl_id) == ("awaiting_input", decision.hitl_id)


async def test_escalating_ends_the_hold(family):
    _, as_lead, child, as_child = family
    request = await as_child.request_question("Which region?")
    assert (await as_child.get(request)).delivery.state == "held"

    await as_lead.escalate_agent(child, "I cannot tell.")

    assert (await as_child.get(request)).delivery.state == "inbox_only"


async def test_ending_a_subtree_revokes_the_childs_token(gateway, connect, family):
    lead, _, child, as_child = family

    await connect(gateway).end_agent(lead, subtree=True)

    with pytest.raises(UnauthorizedError):
        await as_child.request_approval("Still here?")
    assert child.token not in repr(child)


async def test_an_agent_can_wait_for_an_approval(gateway, family, pending_row):
    *_, as_child = family
    asking = asyncio.create_task(as_child.await_approval("Deploy v2?"))

    await gateway.approve(await pending_row(gateway))

    assert await asking
