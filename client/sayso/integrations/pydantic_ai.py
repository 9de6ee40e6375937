"""Pydantic AI's tool calls that require approval, put to a person."""

from collections.abc import Mapping, Sequence
from typing import Any

from sayso.calls.claiming import RETURNED, raised, try_to_report
from sayso.errors import UsageError
from sayso.integrations.extras import needs_extra
from sayso.integrations.reviewer import BaseReviewer
from sayso.integrations.reviewing import Ruling, review
from sayso.integrations.tool_calls import ToolCall, parse_arguments
from sayso.plans import Plan

with needs_extra("pydantic-ai"):
    from pydantic_ai import (
        DeferredToolRequests,
        DeferredToolResults,
        RunContext,
        ToolApproved,
        ToolDefinition,
        ToolDenied,
    )
    from pydantic_ai.capabilities import AbstractCapability, WrapToolExecuteHandler
    from pydantic_ai.exceptions import ApprovalRequired, CallDeferred
    from pydantic_ai.messages import ModelMessage, ModelResponse, ToolCallPart

HITL_ID = "sayso_hitl_id"


class Reviewer(BaseReviewer, AbstractCapability[Any]):
    """As one of an agent's `capabilities`, it has a person decide within the run.

    For a run that has ended with `DeferredToolRequests`, call `decide`.
    """

    producer = "pydantic-ai"

    async def decide(
        self, requests: DeferredToolRequests, messages: Sequence[ModelMessage]
    ) -> DeferredToolResults:
        """The `deferred_tool_results` to resume `messages` with, at once."""
        return await self._aperform(self._settle(requests, messages, {}, withdraw=False))

    def decide_sync(
        self, requests: DeferredToolRequests, messages: Sequence[ModelMessage]
    ) -> DeferredToolResults:
        """The same, blocking."""
        return self._perform(self._settle(requests, messages, {}, withdraw=False))

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        if not requests.approvals:
            return None
        # A run that stops here leaves no state behind to come back to its cards.
        return await self._aperform(self._settle(requests, ctx.messages, ctx.tools, withdraw=True))

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
    ) -> Any:
        metadata = ctx.tool_call_metadata
        if not (isinstance(metadata, Mapping) and HITL_ID in metadata):
            return await handler(args)
        try:
            returned = await handler(args)
        except (ApprovalRequired, CallDeferred):  # a pause inside the tool is not its end
            raise
        except Exception as error:
            await self._aperform(try_to_report(metadata[HITL_ID], False, raised(error)))
            raise
        await self._aperform(try_to_report(metadata[HITL_ID], True, RETURNED))
        return returned

    def _settle(
        self,
        requests: DeferredToolRequests,
        messages: Sequence[ModelMessage],
        tools: Mapping[str, ToolDefinition],
        withdraw: bool,
    ) -> Plan[DeferredToolResults]:
        calls = [_call(part, messages, tools.get(part.tool_name)) for part in requests.approvals]
        rulings = yield from review([self._propose(call) for call in calls], withdraw=withdraw)
        results = DeferredToolResults()
        for part, ruling in zip(requests.approvals, rulings, strict=True):
            results.approvals[part.tool_call_id] = _result(ruling)
            if ruling and ruling.request is not None:
                results.metadata[part.tool_call_id] = {HITL_ID: ruling.request.hitl_id}
        return results


def _call(
    part: ToolCallPart, messages: Sequence[ModelMessage], tool: ToolDefinition | None
) -> ToolCall:
    response = _response_with(part, messages)
    place = (response.run_id, response.timestamp.timestamp(), part.tool_call_id)
    arguments = parse_arguments(part.args) if isinstance(part.args, str) else part.args or {}
    schema = tool.parameters_json_schema if tool else None
    return ToolCall(place, part.tool_name, arguments, editable=True, schema=schema)


def _response_with(part: ToolCallPart, messages: Sequence[ModelMessage]) -> ModelResponse:
    for message in reversed(messages):
        if isinstance(message, ModelResponse):
            for made in message.tool_calls:
                if made.tool_call_id == part.tool_call_id:
                    return message
    raise UsageError(
        f"These messages do not have the call of {part.tool_name}. "
        "Pass `all_messages()` of the run that ended with these requests."
    )


def _result(ruling: Ruling) -> ToolApproved | ToolDenied:
    if ruling.refusal is not None:
        return ToolDenied(ruling.refusal)
    return ToolApproved(override_args=None if ruling.edited is None else dict(ruling.edited))
