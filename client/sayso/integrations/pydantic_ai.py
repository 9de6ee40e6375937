"""Pydantic AI's tool calls that require approval, put to a person."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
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
        ToolReturn,
    )
    from pydantic_ai.capabilities import AbstractCapability, WrapToolExecuteHandler
    from pydantic_ai.exceptions import (
        ApprovalRequired,
        CallDeferred,
        ToolFailedError,
        ToolRetryError,
    )
    from pydantic_ai.messages import ModelMessage, ModelResponse, ToolCallPart

HITL_ID = "sayso_hitl_id"
EDIT_NOTICE = "sayso_edit_notice"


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
        notice = metadata.get(EDIT_NOTICE)
        try:
            returned = await handler(args)
        except (ApprovalRequired, CallDeferred):  # a pause inside the tool is not its end
            raise
        except Exception as error:
            await self._aperform(try_to_report(metadata[HITL_ID], False, raised(error)))
            if notice:
                _put_in_failure(notice, error)
            raise
        await self._aperform(try_to_report(metadata[HITL_ID], True, RETURNED))
        return _with_notice(notice, returned) if notice else returned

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
                results.metadata[part.tool_call_id] = {
                    HITL_ID: ruling.request.hitl_id,
                    EDIT_NOTICE: _edit_notice(part, ruling),
                }
        return results


def _call(
    part: ToolCallPart, messages: Sequence[ModelMessage], tool: ToolDefinition | None
) -> ToolCall:
    response = _response_with(part, messages)
    place = (response.run_id, response.timestamp.timestamp(), part.tool_call_id)
    arguments = parse_arguments(part.args) if isinstance(part.args, str) else part.args or {}
    schema = tool.parameters_json_schema if tool else None
    return ToolCall(
        place, part.tool_name, arguments, editable=True, schema=schema, reason=response.text
    )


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


def _edit_notice(part: ToolCallPart, ruling: Ruling) -> str | None:
    """The history keeps the model's own arguments, so it would think that those had run."""
    if ruling.edited is None:
        return None
    return (
        f"A person edited this call on purpose before approving it, so {part.tool_name} ran with "
        f"these arguments in place of yours: {json.dumps(ruling.edited, ensure_ascii=False)}. "
        "Do not make your original call again."
    )


def _with_notice(notice: str, returned: Any) -> Any:
    """Data keeps its shape, and the notice goes beside it."""
    if isinstance(returned, str):
        return f"{notice}\n\n{returned}"
    if not isinstance(returned, ToolReturn):
        return ToolReturn(returned, content=notice)
    content = [returned.content] if isinstance(returned.content, str) else returned.content
    return replace(returned, content=[notice, *(content or ())])


def _put_in_failure(notice: str, error: Exception) -> None:
    """Of a tool's errors, only these two reach the model."""
    if isinstance(error, ToolRetryError | ToolFailedError):
        part = error.tool_retry if isinstance(error, ToolRetryError) else error.tool_failed
        part.content = f"{notice}\n\n{error}"


def _result(ruling: Ruling) -> ToolApproved | ToolDenied:
    if ruling.refusal is not None:
        return ToolDenied(ruling.refusal)
    return ToolApproved(override_args=None if ruling.edited is None else dict(ruling.edited))
