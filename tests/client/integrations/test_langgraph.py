import operator
from contextlib import suppress
from typing import Annotated, TypedDict

import pytest

from sayso import AlreadyResumedError, GatewayUnreachableError, UsageError
from tests.support.frameworks import LangChain, LangChainPerCall
from tests.support.gateway import free_port
from tests.support.manual import examples_in, run_example

CONFIG = {"configurable": {"thread_id": "1"}}
ONE_CALL = [[{"order": 1, "amount": 120}]]


class State(TypedDict):
    results: Annotated[list, operator.add]


def graph_of(*askers, checkpointer=True):
    """A graph whose nodes run side by side, each keeping what its function returns."""
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, StateGraph

    builder = StateGraph(State)
    for number, ask in enumerate(askers):
        builder.add_node(f"node{number}", lambda state, *, _ask=ask: {"results": _ask()})
        builder.add_edge(START, f"node{number}")
    return builder.compile(checkpointer=InMemorySaver() if checkpointer else None)


@pytest.fixture
def reviewer():
    return LangChain([]).reviewer()


def test_a_plain_interrupt_hears_true_only_if_approved(reviewer, sayso_person):
    from langgraph.types import interrupt

    graph = graph_of(
        lambda: [interrupt("Deploy?"), interrupt("Deploy?")],
        lambda: [interrupt({"drop": "users"})],
        lambda: [interrupt("Restart?", response_schema=bool)],
    )
    sayso_person.approves("Deploy?")
    sayso_person.denies("Deploy?")
    sayso_person.replies("{'drop': 'users'}", "yes")
    sayso_person.approves("Restart?")

    assert reviewer.invoke(graph, {"results": []}, CONFIG) == {
        "results": [True, False, False, True]
    }
    assert [card.result.ok for card in sayso_person.asked if card.approved] == [True, True]


def test_a_node_hears_an_edit_or_the_reason(reviewer, sayso_person):
    from sayso.integrations.langgraph import ask_approval

    def send_three():
        results = [ask_approval("send", {"to": to}, "The newsletter") for to in ("a", "b", "c")]
        return [it.args["to"] if it else it.refusal for it in results]

    sayso_person.approves("The newsletter")
    sayso_person.edits("to: b", {"to": "staff"})
    sayso_person.denies("to: c", note="Not today.")

    results = reviewer.invoke(graph_of(send_three), {"results": []}, CONFIG)["results"]

    assert results == ["a", "staff", "Not run: ada denied it, and said: Not today."]


def test_an_interrupt_that_wants_no_approval_is_left_to_the_caller(reviewer, sayso_person):
    from langgraph.types import interrupt

    graph = graph_of(
        lambda: [interrupt("Your name?", response_schema=str)], lambda: [interrupt("Deploy?")]
    )
    sayso_person.approves("Deploy?")

    output = reviewer.invoke(graph, {"results": []}, CONFIG)

    assert output["results"] == [True]
    assert [it.value for it in output["__interrupt__"]] == ["Your name?"]
    with pytest.raises(UsageError, match="none to decide"):
        reviewer.decide(output["__interrupt__"])


@pytest.mark.parametrize("framework", [LangChain, LangChainPerCall])
def test_a_thread_is_picked_up_at_the_same_card(framework, reviewer, sayso_person):
    shop = framework(ONE_CALL)
    agent, (first, config) = shop.agent(), shop.start
    sayso_person.approves()
    with pytest.raises(GatewayUnreachableError):
        shop.reviewer(url=f"http://127.0.0.1:{free_port()}").invoke(agent, first, config)
    paused_at = agent.get_state(config).interrupts
    assert agent.invoke(None, config)["__interrupt__"][0].id == paused_at[0].id

    reviewer.invoke(agent, None, config)
    reviewer.invoke(agent, None, config)

    assert shop.refunded == [(1, 120)]


@pytest.mark.parametrize("framework", [LangChain, LangChainPerCall])
async def test_a_tool_that_failed_is_not_tried_again_on_its_old_approval(
    framework, reviewer, sayso_person
):
    shop = framework([[{"order": 1, "amount": -5}]])
    agent, (first, config) = shop.agent(), shop.start
    sayso_person.approves()
    with pytest.raises(RuntimeError, match="the bank said no"):
        await reviewer.ainvoke(agent, first, config)

    with pytest.raises(AlreadyResumedError, match="may have taken effect"):
        await reviewer.ainvoke(agent, None, config)
    with pytest.raises(AlreadyResumedError, match="may have taken effect"):
        reviewer.invoke(agent, None, config)


@pytest.mark.parametrize("framework", [LangChain, LangChainPerCall])
@pytest.mark.parametrize("set_up", ["retrying middleware", "RetryPolicy", "middleware", "subgraph"])
def test_no_retry_runs_an_approved_tool_twice(framework, set_up, reviewer, sayso_person):
    from langchain.agents.middleware import ToolRetryMiddleware, after_model
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.types import RetryPolicy

    @after_model
    def audit(state, runtime):
        return None

    shop = framework([[{"order": 1, "amount": -5}]])
    others = {"retrying middleware": [ToolRetryMiddleware(initial_delay=0)], "middleware": [audit]}
    graph = shop.agent(others=others.get(set_up, ()))
    if set_up in ("RetryPolicy", "subgraph"):
        retry = RetryPolicy(initial_interval=0, jitter=False, retry_on=RuntimeError)
        inner = graph.copy({"checkpointer": None})
        builder = StateGraph(MessagesState).add_edge(START, "shop")
        builder.add_node("shop", inner, retry_policy=retry if set_up == "RetryPolicy" else None)
        graph = builder.compile(graph.checkpointer)
    sayso_person.approves()

    for step in (shop.start[0], None):
        with suppress(RuntimeError, AlreadyResumedError):
            reviewer.invoke(graph, step, CONFIG)

    assert (shop.tries, len(sayso_person.asked)) == (1, 1)


async def test_a_thread_left_at_a_retried_pause_is_not_picked_up(reviewer, sayso_person):
    from langchain.agents.middleware import ToolRetryMiddleware

    shop = LangChainPerCall([[{"order": 1, "amount": -5}]])
    agent, (first, config) = shop.agent(others=[ToolRetryMiddleware(initial_delay=0)]), shop.start
    sayso_person.approves()
    decided = await reviewer.adecide((await agent.ainvoke(first, config))["__interrupt__"])
    assert (await agent.ainvoke(decided, config))["__interrupt__"]

    # Any answer to the new pause, a denial too, would start the tool on the old approval.
    with pytest.raises(AlreadyResumedError):
        await shop.reviewer(expires_in_ms=1).ainvoke(agent, None, config)

    assert shop.tries == 1


@pytest.mark.parametrize("framework", [LangChain, LangChainPerCall])
def test_no_replay_of_a_checkpoint_runs_the_tool_on_its_old_approval(
    framework, reviewer, sayso_person
):
    shop = framework(ONE_CALL)
    agent, (first, config) = shop.agent(), shop.start
    sayso_person.approves()
    reviewer.invoke(agent, first, config)
    after_the_model = [
        it for it in agent.get_state_history(config) if len(it.values["messages"]) == 2
    ]

    for checkpoint in after_the_model:
        with suppress(AlreadyResumedError, GatewayUnreachableError):
            shop.reviewer(url=f"http://127.0.0.1:{free_port()}").invoke(
                agent, None, checkpoint.config
            )

    assert after_the_model
    assert shop.refunded == [(1, 120)]


def test_a_replay_from_an_old_checkpoint_is_asked_again(reviewer, sayso_person):
    shop = LangChain(ONE_CALL)
    agent, (first, config) = shop.agent(), shop.start
    sayso_person.approves()
    sayso_person.denies(note="Once is enough.")
    reviewer.invoke(agent, first, config)
    before_the_call = [it for it in agent.get_state_history(config) if it.next == ("model",)][-1]

    reviewer.invoke(agent, None, before_the_call.config)

    assert shop.refunded == [(1, 120)]
    assert "Once is enough." in shop.told[0]


@pytest.mark.parametrize("framework", [LangChain, LangChainPerCall])
def test_the_middlewares_settings_shape_the_card(framework, reviewer, sayso_person):
    shop = framework(ONE_CALL)
    no_edits = {"allowed_decisions": ["approve", "reject"], "description": "Money leaves."}
    sayso_person.approves("Money leaves.\nrefund(amount=120, order=1)")

    reviewer.invoke(shop.agent(no_edits), *shop.start)
    with pytest.raises(UsageError, match='must have "approve" and "reject"'):
        reviewer.invoke(shop.agent({"allowed_decisions": ["approve"]}), *shop.start)

    assert "editable" not in sayso_person.asked[0].payload


def test_a_graph_that_cannot_resume_is_refused_before_it_runs(reviewer):
    with pytest.raises(UsageError, match="checkpointer"):
        reviewer.invoke(graph_of(list, checkpointer=False), {"results": []}, CONFIG)
    with pytest.raises(UsageError, match="To stream"):
        reviewer.invoke(graph_of(list), {"results": []}, CONFIG, stream_mode="updates")


@pytest.mark.parametrize("framework", [LangChain, LangChainPerCall])
def test_the_manuals_streaming_loop_runs_as_printed(framework, reviewer, sayso_person):
    shop = framework(ONE_CALL, says="The parcel was lost.")
    sayso_person.approves()

    exec(
        examples_in("how-to/frameworks.md")[2],
        {"agent": shop.agent(), "config": CONFIG, "Reviewer": type(reviewer)},
    )

    assert shop.refunded == [(1, 120)]
    assert sayso_person.asked[0].payload["reason"] == "The parcel was lost."


def test_the_manuals_agent_runs_as_printed(sayso_person):
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langgraph.checkpoint.memory import InMemorySaver

    shop = LangChain(ONE_CALL)
    imported = {it.__name__: it for it in (create_agent, HumanInTheLoopMiddleware, InMemorySaver)}
    sayso_person.approves()

    run_example("how-to/frameworks.md", 0, model=shop.model(), refund=shop.tool(), **imported)

    assert shop.refunded == [(1, 120)]


def test_the_manuals_node_sends_what_was_approved(reviewer, sayso_person):
    sent = []
    send = run_example("how-to/frameworks.md", 1, send_email=lambda **email: sent.append(email))[
        "send"
    ]
    graph = graph_of(lambda: [send({"to": "cleo", "draft": "Hi"})])
    sayso_person.edits("send_email", {"body": "Hello"})

    reviewer.invoke(graph, {"results": []}, CONFIG)

    assert sent == [{"to": "cleo", "body": "Hello"}]


def test_the_manuals_settings_for_one_tool_reach_its_card(reviewer, sayso_person):
    shop, reviewer_class = LangChain(ONE_CALL), type(reviewer)
    # The test gateway has no chats.
    printed = examples_in("how-to/frameworks.md")[-1].replace('chat="ops", ', "")
    sayso_person.approves(by=["ada", "bob"])

    eval(printed, {"Reviewer": reviewer_class}).invoke(shop.agent(), *shop.start)

    assert sayso_person.asked[0].raw["risk"] == "dangerous"
    assert shop.refunded == [(1, 120)]


def test_an_approved_tool_may_pause_and_go_on(reviewer, sayso_person):
    from langgraph.types import interrupt

    class Careful(LangChainPerCall):
        def tool(self):
            def refund(order: int, amount: float) -> str:
                """Refund an order."""
                return f"sure: {interrupt('Sure?')}"

            return refund

    shop = Careful(ONE_CALL)
    sayso_person.approves("Run refund?")
    sayso_person.approves("Sure?")

    reviewer.invoke(shop.agent(), *shop.start)

    assert shop.told == ["sure: True"]


def test_a_call_in_a_subgraph_is_asked_and_gets_its_result(reviewer, sayso_person):
    shop = LangChainPerCall(ONE_CALL)
    agent = shop.agent().copy({"checkpointer": None})
    graph = graph_of(lambda: [agent.invoke({"messages": ["Refund."]})["messages"][-2].text])
    sayso_person.edits("refund", {"amount": 5})

    reviewer.invoke(graph, {"results": []}, CONFIG)

    assert shop.refunded == [(1, 5)]
    assert sayso_person.asked[0].result.ok
