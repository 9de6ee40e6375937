"""A strict stand-in for the Telegram Bot API, on loopback.

async with TelegramSimulator() as sim:
    bot = sim.add_bot("sayso_bot")  # a client needs `sim.url` and `bot.token`
    ada = sim.add_person("ada")
    group = sim.add_group("Ops", [ada, bot])
    ...
    ada.press(group.messages[-1], "approve")
"""
