"""An OpenAI Agents SDK agent whose refunds a person approves or denies.

With a gateway running, start `python examples/openai_agent.py` and answer its card.
"""

from agents import Agent, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

from sayso.integrations.openai_agents import Reviewer


@function_tool(needs_approval=True)
def refund(order: int, amount: float) -> str:
    """Refund an order."""
    return f"Refunded {amount:.2f} EUR on order {order}."


# This model needs no API key. Use your own in its place.
call = function_call("refund", {"order": 1187, "amount": 120}, call_id="call_1")
model = ScriptedModel([[call], [assistant_message("Done.")]])
set_tracing_disabled(True)

agent = Agent(name="support", model=model, tools=[refund])
result = Reviewer().run_sync(agent, "Refund order 1187.")

print("The model was told:", result.new_items[-2].output)
