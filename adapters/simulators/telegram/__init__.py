"""A strict stand-in for the Telegram Bot API, on loopback.

async with TelegramSimulator() as sim:
    bot = sim.add_bot("sayso_bot")  # a client needs `sim.url` and `bot.token`
    ada = sim.add_person("ada")
    group = sim.add_group("Ops", [ada, bot])
    ...
    ada.press(group.messages[-1], "approve")
"""

from adapters.simulators.telegram.bots import BotAccount, Query
from adapters.simulators.telegram.chats import Chat, Message
from adapters.simulators.telegram.errors import ApiError
from adapters.simulators.telegram.people import Person
from adapters.simulators.telegram.simulator import TelegramSimulator

__all__ = ["ApiError", "BotAccount", "Chat", "Message", "Person", "Query", "TelegramSimulator"]
