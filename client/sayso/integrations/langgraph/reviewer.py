"""Running a graph to its end, with a person deciding wherever it pauses."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pprint import pformat
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.types import Command, GraphOutput, Interrupt

from sayso.errors import UsageError
from sayso.integrations.langgraph.pauses import Pause, read, with_reasons
from sayso.integrations.langgraph.results import ResultReporter
from sayso.integrations.langgraph.retries import (
    Graph,
    RepeatGuard,
    arefuse_to_repeat,
    refuse_to_repeat,
)
from sayso.integrations.reviewer import BaseReviewer
from sayso.integrations.reviewing import Proposal, Ruling, report, review
from sayso.integrations.tool_calls import ToolCall
from sayso.plans import Plan

LONGEST_TITLE = 300

_NOT_SENT = ("editable", "on_question")


@dataclass
class _Resumption:
    answers: dict[str, Any] = field(default_factory=dict)
    of_tools: list[tuple[ToolCall, Ruling]] = field(default_factory=list)
    of_nodes: list[Ruling] = field(default_factory=list)

    @property
    def command(self) -> Command[Any]:
        return Command(resume=self.answers)

    def report_nodes(self) -> Plan[None]:
        for ruling in self.of_nodes:
            yield from report(ruling, True, "The graph went on.")


class Reviewer(BaseReviewer):
    """Puts a graph's interrupts to a person. The graph needs a checkpointer and a `thread_id`."""

    producer = "langgraph"

    def invoke(self, graph: Graph, input: Any, config: RunnableConfig, **options: Any) -> Any:
        """`graph.invoke`, resumed after each decision. An `input` of None picks a thread up."""
        _check_can_resume(graph, options)
        if input is None:
            refuse_to_repeat(graph, config)
        output, guard = graph.invoke(input, config, **options), RepeatGuard()
        config = _at_the_latest_checkpoint(config)
        while pauses := _pauses_of(output):
            if guard.may_be_a_retry(pauses):
                refuse_to_repeat(graph, config)
            resumption = self._perform(self._settle(pauses))
            watched = self._watched(config, resumption, guard)
            output = graph.invoke(resumption.command, watched, **options)
            self._perform(resumption.report_nodes())
        return output

    async def ainvoke(
        self, graph: Graph, input: Any, config: RunnableConfig, **options: Any
    ) -> Any:
        """The same, for `graph.ainvoke`."""
        _check_can_resume(graph, options)
        if input is None:
            await arefuse_to_repeat(graph, config)
        output, guard = await graph.ainvoke(input, config, **options), RepeatGuard()
        config = _at_the_latest_checkpoint(config)
        while pauses := _pauses_of(output):
            if guard.may_be_a_retry(pauses):
                await arefuse_to_repeat(graph, config)
            resumption = await self._aperform(self._settle(pauses))
            watched = self._watched(config, resumption, guard)
            output = await graph.ainvoke(resumption.command, watched, **options)
            await self._aperform(resumption.report_nodes())
        return output

    def decide(self, interrupts: Iterable[Interrupt[Any]], values: Any = None) -> Command[Any]:
        """For a loop of your own, as when streaming: the command to resume with, at once.

        `values` is the graph's state. With it, each card says what the model said of its call.
        """
        return self._perform(self._settle(_some_pauses_in(interrupts, values))).command

    async def adecide(
        self, interrupts: Iterable[Interrupt[Any]], values: Any = None
    ) -> Command[Any]:
        """The same, awaited."""
        return (await self._aperform(self._settle(_some_pauses_in(interrupts, values)))).command

    def _settle(self, pauses: Sequence[Pause]) -> Plan[_Resumption]:
        cards = [[*map(self._propose, it.calls)] or [self._propose_plain(it)] for it in pauses]
        rulings = iter((yield from review([card for of_one in cards for card in of_one])))
        resumption = _Resumption()
        for pause, of_one in zip(pauses, cards, strict=True):
            own = [next(rulings) for _ in of_one]
            resumption.answers[pause.id] = pause.answer(own)
            if pause.shape in ("node", "plain"):
                resumption.of_nodes += own
            else:
                resumption.of_tools += [it for it in zip(pause.calls, own, strict=True) if it[1]]
        return resumption

    def _propose_plain(self, pause: Pause) -> Proposal:
        value = pause.value
        shown = value if isinstance(value, str) else pformat(value)
        is_a_title = isinstance(value, str) and value.strip() and len(value) <= LONGEST_TITLE
        return Proposal(
            identity=json.dumps([self.producer, pause.id, shown]),
            title=value if is_a_title else "Go on with this?",
            operation=None if is_a_title else shown,
            fields={name: value for name, value in self._fields.items() if name not in _NOT_SENT},
            extras={"producer": self.producer},
            on_question=self._fields.get("on_question"),
        )

    def _watched(
        self, config: RunnableConfig, resumption: _Resumption, guard: RepeatGuard
    ) -> RunnableConfig:
        reporter = ResultReporter(resumption.of_tools, self._perform)
        guard.approved_tools.update(call.name for call, _ in resumption.of_tools)
        return merge_configs(config, {"callbacks": [guard, reporter]})


def _at_the_latest_checkpoint(config: RunnableConfig) -> RunnableConfig:
    """A run that began at an earlier checkpoint goes on from where it paused, not from there."""
    settings = config.get("configurable", {})
    kept = {name: value for name, value in settings.items() if name != "checkpoint_id"}
    return {**config, "configurable": kept}


def _check_can_resume(graph: Graph, options: Mapping[str, Any]) -> None:
    if not graph.checkpointer:
        raise UsageError("A graph can only resume from a checkpoint. Give it a `checkpointer`.")
    if options.get("stream_mode", "values") != "values":
        raise UsageError("To stream, call `decide` on the interrupts in a loop of your own.")


def _pauses_of(output: Any) -> list[Pause]:
    state = output.value if isinstance(output, GraphOutput) else output
    return _pauses_in(_interrupts_of(output), state)


def _interrupts_of(output: Any) -> Sequence[Interrupt[Any]]:
    if isinstance(output, GraphOutput):
        return output.interrupts
    return output.get("__interrupt__", ()) if isinstance(output, Mapping) else ()


def _pauses_in(interrupts: Iterable[Interrupt[Any]], state: Any) -> list[Pause]:
    # A stream repeats a subgraph's interrupt, and the order decides who wins a race to claim.
    by_id = {interrupt.id: interrupt for interrupt in interrupts}
    return [with_reasons(pause, state) for id_ in sorted(by_id) if (pause := read(by_id[id_]))]


def _some_pauses_in(interrupts: Iterable[Interrupt[Any]], state: Any) -> list[Pause]:
    if pauses := _pauses_in(interrupts, state):
        return pauses
    raise UsageError("None of these interrupts asks for an approval, so there is none to decide.")
