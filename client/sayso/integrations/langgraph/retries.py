"""LangGraph keeps a decision with its thread, and would act on it again when a step is retried."""

from langgraph.types import StateSnapshot

from sayso.errors import AlreadyResumedError
from sayso.integrations.langgraph.pauses import read

TOOLS_NODE = "tools"


def refuse_to_repeat(state: StateSnapshot, before: StateSnapshot | None) -> None:
    """Raise if going on from `state` would start decided work for a second time."""
    failed_after_a_pause = any(task.error and task.interrupts for task in state.tasks)
    # A batch is decided one step ahead of its tools, which then run without pausing.
    pauses = filter(None, map(read, before.interrupts if before else ()))
    past_a_batch = TOOLS_NODE in state.next and any(it.shape == "batched" for it in pauses)
    if failed_after_a_pause or past_a_batch:
        raise AlreadyResumedError(None)
