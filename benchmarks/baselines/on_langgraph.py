"""An approval as a LangGraph graph: one node that calls `interrupt`, on the SQLite saver.

The saver turns on WAL and leaves SQLite's `synchronous=FULL`. A run has saved its state by the
time that it returns, in every durability mode; "exit" is the one that writes least.
"""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypedDict

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from benchmarks.baselines.web import serve


class State(TypedDict, total=False):
    request: dict[str, Any]
    action: str


async def ask(state: State) -> State:
    return {"action": interrupt(state["request"])}


class OnLangGraph:
    def __init__(self, saver: AsyncSqliteSaver) -> None:
        self._graph = StateGraph(State).add_node(ask).add_edge(START, "ask").compile(saver)
        # LangGraph has no way to wait for a resume, so waiting is free: it reads nothing.
        self._actions: dict[str, asyncio.Future[str]] = {}

    async def create(self, body: dict[str, Any]) -> str:
        thread_id = uuid.uuid4().hex
        if "__interrupt__" not in await self._run(thread_id, {"request": body}):
            raise RuntimeError("The graph did not pause.")
        self._actions[thread_id] = asyncio.get_running_loop().create_future()
        return thread_id

    async def wait(self, hitl_id: str) -> str:
        return await self._actions[hitl_id]

    async def answer(self, hitl_id: str, action: str) -> None:
        state = await self._run(hitl_id, Command(resume=action))
        self._actions[hitl_id].set_result(state["action"])

    async def _run(self, thread_id: str, given: Any) -> Any:
        return await self._graph.ainvoke(
            given, {"configurable": {"thread_id": thread_id}}, durability="exit"
        )


@asynccontextmanager
async def opened(path: str) -> AsyncIterator[OnLangGraph]:
    async with AsyncSqliteSaver.from_conn_string(path) as saver:
        yield OnLangGraph(saver)


if __name__ == "__main__":
    serve(opened)
