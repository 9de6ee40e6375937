"""Playing the story with no one at the controls."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from gateway.app.demo.evidence import Sights
from gateway.app.demo.rooms import CannotError
from gateway.app.demo.story import STEPS, Step, Story

_LOOK_SECONDS = 0.05


@dataclass(frozen=True)
class Played:
    step: Step
    sights: Sights = field(default_factory=list)
    failure: str | None = None


async def play(story: Story, seconds_a_step: float) -> AsyncIterator[Played]:
    """Each step as it happens, up to the first that does not."""
    for step in STEPS:
        try:
            await _bring_about(story, step, seconds_a_step)
        except CannotError as error:
            yield Played(step, failure=str(error))
            return
        yield Played(step, story.happened[step.name])


async def _bring_about(story: Story, step: Step, seconds: float) -> None:
    try:
        async with asyncio.timeout(seconds):
            await story.advance(step)
            while step.name not in story.happened:
                await asyncio.sleep(_LOOK_SECONDS)
                await story.look()
    except TimeoutError:
        raise CannotError(
            f"There was no sign of it within {seconds:g} s. On a busy machine, raise --timeout."
        ) from None
