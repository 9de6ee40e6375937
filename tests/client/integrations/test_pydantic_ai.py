import asyncio

import pytest

from sayso import UsageError
from tests.support.frameworks import PydanticAI, on_a_thread
from tests.support.gateway import token_of
from tests.support.manual import run_example
from tests.support.waiting import until


def test_a_paused_run_is_decided_without_an_event_loop(sayso_person):
    from pydantic_ai import DeferredToolRequests

    shop = PydanticAI([[{"order": 1, "amount": 120}, {"order": 2, "amount": 7}]])
    agent, reviewer = shop.agent(), shop.reviewer()
    paused = on_a_thread(lambda: agent.run_sync("Refund.", output_type=[str, DeferredToolRequests]))
    messages = paused.all_messages()
    sayso_person.edits("order: 1", {"amount": 80})
    sayso_person.denies("order: 2", note="No.")

    with pytest.raises(UsageError, match="all_messages"):
        reviewer.decide_sync(paused.output, [])
    results = reviewer.decide_sync(paused.output, messages)
    resumed = {"message_history": messages, "deferred_tool_results": results}
    on_a_thread(lambda: agent.run_sync(**resumed, capabilities=[reviewer]))

    assert shop.refunded == [(1, 80)]
    assert "Not run: ada denied it, and said: No." in shop.told
    assert sayso_person.asked[0].result.ok


@pytest.mark.parametrize("ending", ["data", "rich data", "retry", "failure"])
async def test_the_model_hears_of_an_edit_however_the_tool_ends(ending, sayso_person):
    from pydantic_ai import ModelRetry, ToolReturn, capture_run_messages
    from pydantic_ai.exceptions import ToolFailed

    class Shop(PydanticAI):
        def tool(self):
            def refund(order: int, amount: float):
                if ending in ("retry", "failure"):
                    raise (ModelRetry if ending == "retry" else ToolFailed)("receipt printer")
                data = {"receipt": 7}
                return data if ending == "data" else ToolReturn(data, content="See the receipt.")

            return refund

    sayso_person.edits("refund", {"amount": 12})

    with capture_run_messages() as messages:
        await Shop([[{"order": 1, "amount": 1200}]]).arun()

    told = " ".join(str(part.content) for part in messages[2].parts)
    assert '"amount": 12,' in told
    assert "receipt" in told


async def test_thirty_refunds_are_thirty_rows_that_a_search_tells_apart(gateway, all_rows):
    orders = range(1170, 1200)
    shop = PydanticAI([[{"order": order, "amount": 25} for order in orders]])
    running = asyncio.create_task(shop.arun(url=gateway.url, token=token_of("ci")))

    async def all_are_open():
        return len(await all_rows(gateway, limit=50)) == len(orders)

    await until(all_are_open)
    table = (await gateway.cli("list", "--all", by="ada", COLUMNS="200")).out
    (found,) = await all_rows(gateway, q="1187")

    assert all(f"order={order}" in table for order in orders)
    assert found["payload"]["call"]["arguments"]["order"] == 1187
    running.cancel()
    await asyncio.wait([running])


async def test_a_call_deferred_for_another_reason_is_left_to_the_caller(sayso_person):
    from pydantic_ai import Agent, CallDeferred, DeferredToolRequests
    from pydantic_ai.models.test import TestModel

    def look_up() -> str:
        raise CallDeferred

    agent = Agent(TestModel(), tools=[look_up], capabilities=[PydanticAI([]).reviewer()])
    agent.tool_plain(name="refund", requires_approval=True)(lambda: "refunded")
    sayso_person.approves("refund()")

    result = await agent.run("Go.", output_type=[str, DeferredToolRequests])

    assert [call.tool_name for call in result.output.calls] == ["look_up"]
    assert result.output.approvals == []


def test_the_manuals_examples_run_as_printed(sayso_person):
    from pydantic_ai import Agent, DeferredToolRequests

    first, second = (PydanticAI([[{"order": order, "amount": 7}]]) for order in (1, 2))
    sayso_person.approves("order: 1")
    sayso_person.approves("order: 2")

    names = run_example("how-to/frameworks.md", 5, Agent=Agent, model=first.agent().model)
    names |= {"agent": second.agent(), "DeferredToolRequests": DeferredToolRequests}
    run_example("how-to/frameworks.md", 6, **names)

    assert [request.result.ok for request in sayso_person.asked] == [True, True]
    assert second.refunded == [(2, 7)]
