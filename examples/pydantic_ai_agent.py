"""A Pydantic AI agent whose refunds a person approves, edits or denies.

With a gateway running, start `python examples/pydantic_ai_agent.py` and answer its card.
"""

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from sayso.integrations.pydantic_ai import Reviewer


def scripted_model(messages, info):
    """Needs no API key. Use your own model in its place."""
    if len(messages) == 1:
        return ModelResponse([ToolCallPart("refund", {"order": 1187, "amount": 120})])
    return ModelResponse([TextPart(messages[-1].parts[0].content)])


agent = Agent(FunctionModel(scripted_model), capabilities=[Reviewer()])


@agent.tool_plain(requires_approval=True)
def refund(order: int, amount: float) -> str:
    """Refund an order."""
    return f"Refunded {amount:.2f} EUR on order {order}."


print("The model was told:", agent.run_sync("Refund order 1187.").output)
