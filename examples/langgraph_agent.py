"""A LangChain agent whose refunds a person approves, edits or denies.

With a gateway running, start `python examples/langgraph_agent.py` and answer its card.
"""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver

from sayso.integrations.langgraph import Reviewer


def refund(order: int, amount: float) -> str:
    """Refund an order."""
    return f"Refunded {amount:.2f} EUR on order {order}."


class ScriptedModel(GenericFakeChatModel):
    """Needs no API key. Use your own model in its place."""

    def bind_tools(self, tools, **options):
        return self


call = {"id": "call_1", "name": "refund", "args": {"order": 1187, "amount": 120}}
model = ScriptedModel(messages=iter([AIMessage("", tool_calls=[call]), "Done."]))

agent = create_agent(
    model,
    tools=[refund],
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"refund": True})],
    checkpointer=InMemorySaver(),
)
config = {"configurable": {"thread_id": "order-1187"}}
result = Reviewer().invoke(agent, {"messages": ["Refund order 1187."]}, config)

print("The model was told:", result["messages"][-2].text)
