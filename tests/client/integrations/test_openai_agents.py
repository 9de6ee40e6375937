from functools import partial

import pytest

from sayso import AlreadyResumedError
from tests.support.frameworks import OpenAIAgents
from tests.support.manual import run_example

ONE_CALL = [[{"order": 1, "amount": 120}]]


async def test_a_named_run_that_is_started_again_runs_no_call_twice(sayso_person):
    shop = OpenAIAgents(ONE_CALL)
    sayso_person.approves()

    await shop.reviewer().run(shop.agent(), "Refund.", run_id="job-7")
    with pytest.raises(AlreadyResumedError, match="ran: The call returned"):
        await shop.reviewer().run(shop.agent(), "Refund.", run_id="job-7")

    assert shop.refunded == [(1, 120)]


async def test_a_state_in_memory_and_its_saved_copy_share_one_approval(sayso_person):
    from agents import Runner

    shop = OpenAIAgents(ONE_CALL)
    agent = shop.agent()
    state = (await Runner.run(agent, [{"role": "user", "content": "Refund."}])).to_state()
    saved = state.to_string()
    sayso_person.approves()

    await shop.reviewer().decide(state)
    async for _ in Runner.run_streamed(agent, state).stream_events():
        pass
    with pytest.raises(AlreadyResumedError):
        await shop.resume(saved)

    assert shop.refunded == [(1, 120)]


async def test_a_call_gets_its_result_even_if_the_run_then_raises(sayso_person):
    class ModelGoesDown(OpenAIAgents):
        def calls_after(self, told):
            if told:
                raise ConnectionError("the model is down")
            return super().calls_after(told)

    sayso_person.approves()

    with pytest.raises(ConnectionError):
        await ModelGoesDown(ONE_CALL).arun()

    assert sayso_person.asked[0].result.ok


async def test_a_shell_call_shows_its_commands(sayso_person):
    from agents import ShellTool
    from agents.testing import ScriptedModel, assistant_message

    shop, ran = OpenAIAgents([]), []
    call = {"type": "shell_call", "id": "sh_1", "call_id": "call_1", "status": "completed"}
    model = ScriptedModel(
        [[{**call, "action": {"commands": ["make clean"]}}], [assistant_message("Done.")]]
    )
    shell = ShellTool(executor=lambda request: ran.append(request) or "", needs_approval=True)
    sayso_person.denies("make clean")

    await shop.reviewer().run(shop.agent().clone(model=model, tools=[shell]), "Clean up.")

    assert ran == []


async def test_a_call_inside_an_agent_used_as_a_tool_is_asked_too(sayso_person):
    from agents import Agent
    from agents.testing import ScriptedModel, assistant_message, function_call

    shop = OpenAIAgents(ONE_CALL)
    delegate = function_call("shop", {"input": "Refund."}, call_id="call_outer")
    model = ScriptedModel([[delegate], [assistant_message("Done.")]])
    chief = Agent("chief", model=model, tools=[shop.agent().as_tool("shop", "Refunds")])
    sayso_person.approves("refund(amount=120, order=1)")

    await shop.reviewer().run(chief, "Sort it out.")

    assert shop.refunded == [(1, 120)]


def test_the_manuals_examples_run_as_printed(sayso_person):
    from agents import Agent, Runner, RunState, function_tool

    first, second = OpenAIAgents(ONE_CALL), OpenAIAgents([[{"order": 2, "amount": 7}]])
    scripted_agent = partial(Agent, model=first.agent().model)
    sayso_person.approves("order=1")
    sayso_person.approves("order=2")

    names = run_example(
        "how-to/frameworks.md", 3, Agent=scripted_agent, function_tool=function_tool
    )
    names |= {"agent": second.agent(), "Runner": Runner, "RunState": RunState}
    run_example("how-to/frameworks.md", 4, **names)

    assert [request.result.ok for request in sayso_person.asked] == [True, True]
    assert second.refunded == [(2, 7)]
