"""The OpenAI Agents SDK's interruptions, put to a person."""

import hashlib
import json
import re
import secrets
from typing import Any

from sayso.calls.claiming import RETURNED
from sayso.integrations.extras import needs_extra
from sayso.integrations.reviewer import BaseReviewer
from sayso.integrations.reviewing import Ruling, report, review
from sayso.integrations.tool_calls import ToolCall, parse_arguments
from sayso.plans import Plan
from sayso.results import Json

with needs_extra("openai-agents"):
    from agents import (
        Agent,
        Runner,
        RunResult,
        RunState,
        ToolApprovalItem,
        ToolCallOutputItem,
        TResponseInputItem,
    )

Input = str | list[TResponseInputItem] | RunState[Any, Any]
Rulings = list[tuple[ToolApprovalItem, Ruling]]
Outputs = dict[str | None, Any]  # by the id of the call
Reasons = dict[str | None, str]  # likewise

# The SDK hands a tool's failure to the model as its output, and marks it in no other way.
_FAILURE = re.compile(r"An error occurred while running the tool|Tool '.*' timed out after")
_NOT_ARGUMENTS = ("id", "call_id", "type", "status", "name")


class Reviewer(BaseReviewer):
    """Puts the calls of tools with `needs_approval` to a person."""

    producer = "openai-agents"

    async def run(
        self, agent: Agent[Any], input: Input, *, run_id: str | None = None, **options: Any
    ) -> RunResult:
        """`Runner.run`, resumed after each decision. `input` may be a saved state.

        `run_id` is your own name for the run. Under one name, a call is only ever asked once.
        """
        run = _Run(input, run_id)
        while True:
            rulings = await self._aperform(self._settle(run, input))
            try:
                result = await Runner.run(agent, input, **options)
            except Exception:
                await self._aperform(_report(rulings, _outputs_so_far(input)))
                raise
            await self._aperform(_report(rulings, _outputs_of(result)))
            if not result.interruptions:
                return result
            input = result.to_state()

    def run_sync(
        self, agent: Agent[Any], input: Input, *, run_id: str | None = None, **options: Any
    ) -> RunResult:
        """The same, for `Runner.run_sync`."""
        run = _Run(input, run_id)
        while True:
            rulings = self._perform(self._settle(run, input))
            try:
                result = Runner.run_sync(agent, input, **options)
            except Exception:
                self._perform(_report(rulings, _outputs_so_far(input)))
                raise
            self._perform(_report(rulings, _outputs_of(result)))
            if not result.interruptions:
                return result
            input = result.to_state()

    async def decide(self, state: RunState[Any, Any], *, run_id: str | None = None) -> None:
        """For a loop of your own, as when streaming: approve or reject each call in `state`."""
        await self._aperform(self._settle(_Run(state, run_id), state))

    def _settle(self, run: "_Run", state: Input) -> Plan[Rulings]:
        if not isinstance(state, RunState):
            return []
        items, step = state.get_interruptions(), run.next_step()
        reasons = _reasons_in(state)
        calls = [_call((*step, position), item, reasons) for position, item in enumerate(items)]
        proposals = [self._propose(call) for call in calls]
        decided = yield from review(proposals, withdraw=not run.can_come_back)
        rulings = list(zip(items, decided, strict=True))
        for item, ruling in rulings:
            if ruling:
                state.approve(item)
            else:
                state.reject(item, rejection_message=ruling.refusal)
        return rulings


class _Run:
    """Tells one run's steps from another's, as the SDK gives a run no id."""

    def __init__(self, input: Input, run_id: str | None) -> None:
        saved = _fingerprint(input) if isinstance(input, RunState) else None
        self.can_come_back = bool(saved or run_id)
        self._identity = (run_id, saved) if self.can_come_back else (secrets.token_hex(16),)
        self._steps = 0

    def next_step(self) -> tuple[object, ...]:
        self._steps += 1
        return (*self._identity, self._steps)


def _saved(state: RunState[Any, Any]) -> Json:
    return state.to_json(context_serializer=lambda context: {})


def _fingerprint(state: RunState[Any, Any]) -> str:
    """Of what sets this state apart, and stays the same when it is saved and loaded."""
    saved = _saved(state)
    responses = [
        [response.get("response_id"), [item.get("call_id") for item in response["output"]]]
        for response in saved["model_responses"]
    ]
    trace_id = (saved.get("trace") or {}).get("id")
    marks = [trace_id, saved.get("generated_prompt_cache_key"), saved["original_input"], responses]
    return hashlib.sha256(json.dumps(marks, sort_keys=True, default=str).encode()).hexdigest()


def _reasons_in(state: RunState[Any, Any]) -> Reasons:
    """What the model said in the response that made each call."""
    reasons: Reasons = {}
    for response in _saved(state)["model_responses"]:
        messages = [item for item in response["output"] if item.get("type") == "message"]
        said = "\n".join(part.get("text", "") for it in messages for part in it["content"])
        reasons |= {item.get("call_id") or item.get("id"): said for item in response["output"]}
    return reasons


def _call(place: tuple[object, ...], item: ToolApprovalItem, reasons: Reasons) -> ToolCall:
    raw = item.raw_item
    fields: Json = raw if isinstance(raw, dict) else raw.model_dump(mode="json", exclude_none=True)
    name = item.qualified_name or item.name or str(fields.get("type"))
    if server := fields.get("server_label"):
        name = f"{server}.{name}"
    arguments: Json | str
    if isinstance(fields.get("arguments"), str):
        arguments = parse_arguments(fields["arguments"])
    else:  # a shell command or a patch, which each have fields of their own
        arguments = {key: value for key, value in fields.items() if key not in _NOT_ARGUMENTS}
    return ToolCall((*place, item.call_id), name, arguments, reason=reasons.get(item.call_id))


def _outputs_of(result: RunResult) -> Outputs:
    return {it.call_id: it.output for it in result.new_items if isinstance(it, ToolCallOutputItem)}


def _outputs_so_far(state: Input) -> Outputs:
    """A run that raises returns nothing, but it has added to the state that it resumed."""
    if not isinstance(state, RunState):
        return {}
    return {
        item["raw_item"].get("call_id"): item.get("output")
        for item in _saved(state)["generated_items"]
        if item["type"] == "tool_call_output_item"
    }


def _report(rulings: Rulings, outputs: Outputs) -> Plan[None]:
    for item, ruling in rulings:
        if item.call_id in outputs:
            output = outputs[item.call_id]
            failed = isinstance(output, str) and bool(_FAILURE.match(output))
            yield from report(ruling, not failed, output if failed else RETURNED)
