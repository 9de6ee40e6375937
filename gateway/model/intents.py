"""Clarifications: questions that the gateway words, and an asker only names."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator

from gateway.model.wire import Label, Name, Wire, item_limit

SOURCE_CHOICE = "source_choice"
BEST_JUDGMENT = "best_judgment"
STOP_ASKING = "stop_asking"
TAKING_THE_FALLBACK = (BEST_JUDGMENT, STOP_ASKING)


@dataclass(frozen=True)
class Intent:
    title: str
    schema: dict[str, Any]
    fallback: dict[str, Any] | None = None  # the `data` of someone who would rather not say


class Source(Wire):
    id: Name
    label: Label


def _each_once(sources: tuple[Source, ...]) -> tuple[Source, ...]:
    if len({source.id for source in sources}) < len(sources):
        raise ValueError("repeats an id. Each must differ")
    return sources


Sources = Annotated[tuple[Source, ...], item_limit(50), AfterValidator(_each_once)]
