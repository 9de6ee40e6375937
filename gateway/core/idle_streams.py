"""Event streams that have caught up. One reader looks at each new step for them all."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from gateway.model.actors import Actor
from gateway.model.brain import Brain
from gateway.model.events import StepType


@dataclass(eq=False, slots=True)
class IdleStream:
    actor: Actor
    brain: Brain  # which gave the actor its role
    types: Collection[StepType]
    position: int  # no step up to here is left for it
    woken: asyncio.Event
