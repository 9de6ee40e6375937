import pytest

from sayso import UsageError
from tests.support.frameworks import PydanticAI, on_a_thread
from tests.support.manual import run_example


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

    names = run_example("pydantic-ai.md", 0, Agent=Agent, model=first.agent().model)
    names |= {"agent": second.agent(), "DeferredToolRequests": DeferredToolRequests}
    run_example("pydantic-ai.md", 1, **names)

    assert [request.result.ok for request in sayso_person.asked] == [True, True]
    assert second.refunded == [(2, 7)]
