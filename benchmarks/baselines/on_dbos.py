"""An approval as a DBOS workflow that waits in `recv`, and is answered by `send`.

DBOS runs with its defaults: a pool of 20 connections, and LISTEN/NOTIFY.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from dbos import DBOS, WorkflowHandleAsync

from benchmarks.baselines.web import serve


@DBOS.workflow()  # type: ignore[untyped-decorator, unused-ignore]
async def approval(request: dict[str, Any]) -> str:
    return str(await DBOS.recv_async(timeout_seconds=60))


class OnDbos:
    def __init__(self) -> None:
        # The handle from `start_workflow` awaits the task itself. One fetched by id would poll.
        self._handles: dict[str, WorkflowHandleAsync[str]] = {}

    async def create(self, body: dict[str, Any]) -> str:
        handle = await DBOS.start_workflow_async(approval, body)
        self._handles[handle.workflow_id] = handle
        return str(handle.workflow_id)

    async def wait(self, hitl_id: str) -> str:
        return str(await self._handles.pop(hitl_id).get_result())

    async def answer(self, hitl_id: str, action: str) -> None:
        await DBOS.send_async(hitl_id, action)


@asynccontextmanager
async def opened(url: str) -> AsyncIterator[OnDbos]:
    DBOS(config={"name": "approvals", "system_database_url": url})
    DBOS.launch()
    try:
        yield OnDbos()
    finally:
        DBOS.destroy()


if __name__ == "__main__":
    serve(opened)
