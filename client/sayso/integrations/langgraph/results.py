"""Telling each card how its tool call went, as soon as the tool ends."""

import threading
from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.errors import GraphBubbleUp

from sayso.calls.claiming import RETURNED, raised
from sayso.integrations.reviewing import Ruling, report
from sayso.integrations.tool_calls import ToolCall
from sayso.plans import Plan


class ResultReporter(BaseCallbackHandler):
    """LangChain calls it on a worker thread in an async run, so it may block in either kind."""

    def __init__(
        self, approved: Sequence[tuple[ToolCall, Ruling]], perform: Callable[[Plan[None]], None]
    ) -> None:
        self._waiting = list(approved)
        self._running: dict[UUID, Ruling] = {}
        self._perform = perform
        self._lock = threading.Lock()

    def on_tool_start(
        self, serialized: dict[str, Any], input_str: str, *, run_id: UUID, **details: Any
    ) -> None:
        # A batched interrupt names no call ids, so a call is known by its name and arguments.
        started = serialized.get("name"), details.get("inputs")
        with self._lock:
            for position, (call, ruling) in enumerate(self._waiting):
                arguments = call.arguments if ruling.edited is None else ruling.edited
                if (call.name, arguments) == started:
                    self._running[run_id] = ruling
                    del self._waiting[position]
                    return

    def on_tool_end(self, output: Any, *, run_id: UUID, **details: Any) -> None:
        if getattr(output, "status", None) == "error":
            self._report(run_id, False, "The tool returned an error.")
        else:
            self._report(run_id, True, RETURNED)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **details: Any) -> None:
        if not isinstance(error, GraphBubbleUp):  # a pause inside the tool is not its end
            self._report(run_id, False, raised(error))

    def _report(self, run_id: UUID, ok: bool, summary: str) -> None:
        if ruling := self._running.pop(run_id, None):
            self._perform(report(ruling, ok, summary))
