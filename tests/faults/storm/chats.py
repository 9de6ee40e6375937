"""The simulated platforms, with cards found by their request's number among thousands."""

import re
from collections import Counter, defaultdict

from adapters.simulators.slack.workspace import BOT_USER
from tests.faults.storm.plan import CHATS_PER_BOT
from tests.faults.storm.waiting import until
from tests.support.slack import SlackDriver
from tests.support.telegram import TelegramDriver

_TITLE = re.compile(r"Job (\d+)\?")
_LOOKING_FOR_DUPLICATE = "Checking whether this card was posted twice."


def title_of(number):
    return f"Job {number}?"


class _Platform:
    """One bot. The flood limits are off: they would let through few of a storm's cards."""

    def __init__(self, name, driver, histories):
        driver.bot = name
        self.driver = driver
        self.faults = driver.sim.faults
        self.addresses = [driver.address(chat) for chat in histories if chat != driver.hitl_chat]
        self._histories = histories
        self._read = Counter()
        self._cards = defaultdict(list)

    def cards(self, number):
        for chat, history in self._histories.items():
            for message in history[self._read[chat] :]:
                if card := self._card(message):
                    self._cards[int(_TITLE.search(card.text)[1])].append(card)
            self._read[chat] = len(history)
        return self._cards[number]


class Telegram(_Platform):
    def __init__(self, name, mode):
        driver = TelegramDriver(mode)
        driver.account.flood.enforced = False
        for number in range(CHATS_PER_BOT - 1):
            driver.add_group(f"Team {number}")
        super().__init__(name, driver, {id: group.history for id, group in driver.groups.items()})

    def _card(self, message):
        is_card = message.author.is_bot and _TITLE.search(message.text.plain)
        return TelegramCard(self.driver, message) if is_card else None

    @property
    def idle(self):
        return not self.driver.account.updates.pending

    def notes_left(self):
        sent = self.driver.sim.sent_by(self.driver.account)
        return sum(_LOOKING_FOR_DUPLICATE in message.text.plain for message in sent)

    def failed_posts(self):
        calls = self.driver.sim.calls
        return sum(each.method == "sendMessage" and _is_server_error(each.error) for each in calls)

    def outage(self, on):
        self.driver.outage(on)


def _is_server_error(error):
    return error is not None and error.code >= 500


class TelegramCard:
    platform = "telegram"

    def __init__(self, driver, message):
        self.chat = driver.address(message.chat.id)
        # Only a webhook gets updates out of order.
        self.can_be_overtaken = driver.mode == "webhook"
        self._first_buttons = self._buttons_of(message)
        self._people = driver.people
        self._updates = driver.account.updates
        self._message = message

    @staticmethod
    def _buttons_of(message):
        return {button.text: button.callback_data for button in message.buttons}

    @property
    def text(self):
        return self._message.text.plain

    @property
    def is_open(self):
        return bool(self._message.buttons)

    async def press(self, label, by, meanwhile=None):
        """Returns the update once it is acknowledged. `meanwhile` runs while it is held back."""
        query = self._people[by].press(self._message, _data_of(self._first_buttons, label))
        return await self._acknowledged(query.update, meanwhile)

    async def reply(self, text, by, meanwhile=None):
        self._people[by].reply(self._message, text)
        return await self._acknowledged(self._updates.last, meanwhile)

    async def repeat(self, update):
        return await self._acknowledged(self._updates.repeat(update), None)

    async def _acknowledged(self, update, meanwhile):
        if meanwhile:
            self._updates.withhold(update)
            await meanwhile()
            self._updates.release(update)
        await until(lambda: update.acknowledged, "an update to be acknowledged")
        return update


class Slack(_Platform):
    def __init__(self, name):
        driver = SlackDriver()
        driver.sim.flood_limits.enforced = False
        driver.sim.dispatcher.ack_seconds = 3
        workspace = driver.sim.workspace
        for number in range(CHATS_PER_BOT - 1):
            workspace.add_channel(f"C0TEAM{number}", f"team{number}")
        channels = [channel for channel in workspace.channels.values() if not channel.is_dm]
        super().__init__(name, driver, {channel.id: channel.messages for channel in channels})

    def _card(self, message):
        is_card = message.user == BOT_USER and _TITLE.search(message.appearance.text)
        return SlackCard(self.driver, message) if is_card else None

    @property
    def idle(self):
        return self.driver.sim.dispatcher.idle

    def notes_left(self):
        return 0

    def failed_posts(self):
        calls = self.driver.sim.calls("chat.postMessage")
        return sum(call.outcome == "server_error" for call in calls)

    def outage(self, on):
        self.driver.outage(on)
        if on:
            self.driver.sim.sockets.cut()


class SlackCard:
    platform = "slack"
    can_be_overtaken = True

    def __init__(self, driver, message):
        self.chat = driver.address(message.channel)
        self._first_buttons = message.appearance.buttons
        self._people = driver.people
        self._dispatcher = driver.sim.dispatcher
        self._message = message

    @property
    def text(self):
        return self._message.appearance.text

    @property
    def is_open(self):
        return bool(self._message.appearance.buttons)

    async def press(self, label, by, meanwhile=None):
        """Slack never retries a press. The person sees an error, and presses again."""
        person, value = self._people[by], _data_of(self._first_buttons, label)

        async def press():
            delivery = person.begin_press(self._message, value)
            return delivery if await delivery.ack is not None else None

        if meanwhile:
            first = await self._held(lambda: person.begin_press(self._message, value), meanwhile)
            if await first.ack is not None:
                return first
        return await until(press, "a press to be acknowledged")

    async def reply(self, text, by, meanwhile=None):
        """No one types a reply again, so it must count whether or not Slack gets it through."""

        def say():
            self._people[by].say(self._message.channel, text, thread=self._message.ts)
            return self._people[by].last_delivery

        return await self._held(say, meanwhile) if meanwhile else say()

    async def repeat(self, delivery):
        async def taken():
            return await self._dispatcher.repeat(delivery).ack is not None

        await until(taken, "a repeat to be acknowledged")

    async def _held(self, act, meanwhile):
        hold = self._dispatcher.hold_next()
        delivery = act()
        await meanwhile()
        hold.release()
        return delivery


def _data_of(buttons, label):
    """A person's screen may still show buttons that the card has lost."""
    return next(data for shown, data in buttons.items() if label in shown)
