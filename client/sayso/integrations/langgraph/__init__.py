"""LangGraph's interrupts, LangChain's `HumanInTheLoopMiddleware` among them, put to a person."""

from sayso.integrations.extras import needs_extra

with needs_extra("langgraph"):
    from sayso.integrations.langgraph.in_a_node import Reviewed, ask_approval
    from sayso.integrations.langgraph.reviewer import Reviewer

__all__ = ["Reviewed", "Reviewer", "ask_approval"]
