"""The story as a visitor plays it: their moves, one at a time, and starting again."""

import asyncio
from contextlib import AsyncExitStack
from typing import Literal

from pydantic import BaseModel, Field

from gateway.app.demo.cast import CAST, Player
from gateway.app.demo.rooms import CannotError
from gateway.app.demo.stage import staged
from gateway.app.demo.story import STEPS, Story

MOST_TYPED = 1000


class Move(BaseModel):
    """What one of the page's forms sends."""

    do: Literal["step", "press", "reply", "submit", "dismiss", "deploy", "ask", "restart"]
    player: str
    step: str = ""
    room: Literal["telegram", "slack"] = "slack"
    post: str = ""
    data: str = Field("", max_length=64)
    text: str = Field("", max_length=MOST_TYPED)


class Show:
    story: Story

    def __init__(self) -> None:
        self.take = 0  # how often it has started
        self.turn = asyncio.Lock()  # held to read or move, so that no one meets half a restart
        self._stage = AsyncExitStack()

    async def start(self) -> None:
        """On a new gateway and new chats, with the first card on its way."""
        await self._stage.aclose()
        self.story = Story(await self._stage.enter_async_context(staged()))
        self.take += 1
        await self.story.advance(STEPS[0])

    async def close(self) -> None:
        async with self.turn:
            await self._stage.aclose()

    async def make(self, move: Move) -> None:
        stage, player = self.story.stage, player_named(move.player)
        room = stage.room(move.room)
        match move.do:
            case "step":
                await self._take_step(move.step)
            case "press":
                await room.press(player, move.post, move.data)
            case "reply":
                room.reply(player, move.post, _typed(move))
            case "submit":
                await stage.slack.submit_dialog(player, _typed(move))
            case "dismiss":
                stage.slack.close_dialog(player)
            case "deploy":
                await stage.askers.ask_to_deploy()
            case "ask":
                await stage.askers.ask_as_sub_agent()
            case "restart":
                await self.start()
        await self.story.look()

    async def _take_step(self, name: str) -> None:
        """A second click, or another tab, may name a step that is over."""
        await self.story.look()
        step = self.story.next_step
        if step and step.name == name:
            await self.story.advance(step)


def player_named(name: str) -> Player:
    for player in CAST:
        if player.name == name:
            return player
    raise CannotError("There is no such person in the demo. Reload the page.")


def _typed(move: Move) -> str:
    if not move.text.strip():
        raise CannotError("Type something first.")
    return move.text
