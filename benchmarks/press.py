"""From a press in the simulated Telegram until the waiter is awake."""

import asyncio
from contextlib import ExitStack
from pathlib import Path

import uvloop

from adapters.simulators.telegram.chats import Chat, Message
from adapters.simulators.telegram.simulator import TelegramSimulator
from benchmarks import servers
from benchmarks.comparison import Comparison, in_turns
from benchmarks.effort import Effort
from benchmarks.load import Pair, connected, measure_wakes

_BETWEEN_PRESSES = 0.1  # seconds; a card and its edit must stay under the bot's flood limit
_CARD_SECONDS = 30


class _Owner:
    """Someone who is asked in a new group each time, as one group takes few cards a minute."""

    def __init__(self, telegram: TelegramSimulator) -> None:
        self._telegram = telegram
        self._bot = telegram.add_bot("sayso_bot")
        self._person = telegram.add_person("owner")

    def settings(self) -> dict[str, object]:
        bot = {"name": "tg", "platform": "telegram", "token": self._bot.token}
        return {
            "people": [{"name": "owner", "owner": True, "telegram": str(self._person.user.id)}],
            "bots": [{**bot, "apiUrl": self._telegram.url}],
        }

    async def wake_ms(self, pair: Pair) -> float:
        await asyncio.sleep(_BETWEEN_PRESSES)
        group = self._telegram.add_group("Deploys", [self._bot, self._person])
        path = await pair.create(chat=f"tg:{group.id}")
        card = await _card_in(group)
        (approve,) = [button for button in card.buttons if "Approve" in button.text]

        async def press(_path: str) -> None:
            self._person.press(card, approve.callback_data or "")

        return await pair.wake_ms(path, press)


async def _card_in(group: Chat) -> Message:
    async with asyncio.timeout(_CARD_SECONDS):
        while not group.messages:  # noqa: ASYNC110 (the simulator has nothing to wait on)
            await asyncio.sleep(0.005)
    return group.messages[0]


def compare(folder: Path, effort: Effort) -> list[Comparison]:
    return [uvloop.run(_measure(folder, effort))]


async def _measure(folder: Path, effort: Effort) -> Comparison:
    answers: list[float] = []
    presses: list[float] = []
    async with TelegramSimulator() as telegram:
        owner = _Owner(telegram)
        with servers.floor(folder) as floor, ExitStack() as stack:
            # On a thread, because the gateway is not ready until the simulator has answered it.
            starting = servers.sayso(folder, **owner.settings())
            sayso = await asyncio.to_thread(stack.enter_context, starting)
            async with connected(sayso) as pair:
                await owner.wake_ms(pair)  # to warm up
                for server in in_turns([floor, sayso], effort.rounds):
                    if server is floor:
                        answers += await measure_wakes(floor, effort.calls)
                    else:
                        presses += [await owner.wake_ms(pair) for _ in range(effort.calls)]
            await asyncio.to_thread(stack.close)
    measure = "Telegram press to waiter awake, ms"
    return Comparison(measure, answers, presses, at_most=10, beside="the floor's wake")
