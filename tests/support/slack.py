"""The simulated Slack, behind the driver that every platform shares."""

import math

from adapters.simulators.slack.modal_state import inputs_of
from adapters.simulators.slack.simulator import SlackSimulator
from adapters.simulators.slack.workspace import BOT_USER
from tests.support.chat import PEOPLE, ChatDriver, Shown
from tests.support.waiting import PATIENCE, until


class SlackDriver(ChatDriver):
    """`sim` is the simulator, and `people` holds its `Person` for each name."""

    platform = "slack"
    bot = "sl"
    hitl_chat = "C0HITL"
    team_chat = "C0TEAM"

    def __init__(self, mode="socket"):
        self.mode = mode
        self.sim = SlackSimulator()
        self.token = self.sim.workspace.bot_token
        self.users = {name: f"U0{name.upper()}" for name in PEOPLE}
        self.people = {name: self.sim.add_person(user, name) for name, user in self.users.items()}
        self.sim.workspace.add_channel(self.hitl_chat, "hitl")
        self.sim.workspace.add_channel(self.team_chat, "team")
        for user in self.users.values():
            self.sim.workspace.dm(user)
        # A busy machine must not miss Slack's three seconds. Tests expire things on demand.
        self.sim.dispatcher.ack_seconds = self.sim.triggers.lifetime = PATIENCE
        self.sim.dispatcher.retry_delays = (0, 0.2, 0.5)
        self._last_actor = None
        self._direct_answers = {name: [] for name in PEOPLE}

    def bot_config(self, gateway_url):
        if self.mode == "http":
            self.sim.dispatcher.request_url = f"{gateway_url}/slack/{self.bot}"
            credential = {"signingSecret": self.sim.workspace.signing_secret}
        else:
            credential = {"appToken": self.sim.workspace.app_token}
        return {
            "name": self.bot,
            "platform": self.platform,
            "token": self.token,
            "mode": self.mode,
            "apiUrl": self.sim.api_url,
            "hitlChat": self.hitl_chat,
            **credential,
        }

    def dm(self, person):
        return self.sim.workspace.dm(self.users[person]).id

    def messages(self, chat=None):
        posted = self.sim.workspace.bot_messages(chat)
        return [_shown(message) for message in posted if not message.files]

    def replies_to(self, card):
        posted = self.sim.workspace.bot_messages(card.chat)
        in_thread = [each for each in posted if each.thread == (card.thread or card.id)]
        return [_shown(each) for each in in_thread if each.subtype == "thread_broadcast"]

    def files(self, chat=None):
        uploaded = self.sim.workspace.files
        return [file.content.decode() for file in uploaded if chat in (None, file.channel)]

    def refuse_files(self, chat):
        self.sim.faults.fail_next("files.completeUploadExternal", "posting_to_channel_denied", 99)

    def notices(self, person):
        ephemerals = [shown.appearance.text for shown in self.people[person].ephemerals]
        return self._direct_answers[person] + ephemerals

    def message(self, card):
        """The simulator's own record of a card."""
        return self.sim.workspace.channels[card.chat].find(card.id)

    async def press(self, card, label=None, *, by, data=None):
        value = card.button(label) if data is None else data
        person = self._actor(by)
        # Slack never retries a press. The person sees an error, and presses again.
        await until(lambda: person.press(self.message(card), value), "the press to be taken")

    async def reply(self, card, text, *, by):
        self._actor(by).say(card.chat, text, thread=card.thread or card.id)

    async def command(self, name, *, by, chat=None):
        person = self._actor(by)
        if chat is not None:
            assert await person.slash(chat, "/sayso", name)
            return person.ephemerals[-1].appearance.text
        earlier = len(self.messages(self.dm(by)))
        person.say(self.dm(by), name)
        answers = await until(lambda: self.messages(self.dm(by))[earlier:], f"an answer to {name}")
        self._direct_answers[by].append(answers[0].text)
        return answers[0].text

    async def modal(self, person):
        """Wait for this person to have a modal open, and return it."""
        return await until(lambda: self.people[person].modal, f"a modal to open for {person}")

    async def submit(self, text, *, by):
        """Fill in and submit the open modal. Returns the error that it then shows, if any."""
        modal = await self.modal(by)
        assert await self._actor(by).submit(text)
        return " ".join(modal.errors.values()) if self.people[by].modal else None

    async def fill_in(self, given, *, by):
        """The same for several inputs, given by label. Returns the errors, by label."""
        modal = await self.modal(by)
        assert await self._actor(by).submit(given)
        labels = {block["block_id"]: label for label, block in inputs_of(modal.view).items()}
        errors = {labels[block]: why for block, why in modal.errors.items()}
        return errors if self.people[by].modal else {}

    async def settled(self):
        await until(lambda: self.sim.dispatcher.idle, "Slack's deliveries to end")

    async def repeat_last_update(self):
        await self.sim.dispatcher.repeat(self._last_actor.last_delivery).ack

    def outage(self, on):
        self.sim.faults.outage = on

    def lose_next_post_response(self):
        self.sim.faults.lose_next_response("chat.postMessage")

    def flood_limit_next_post(self, seconds):
        self.sim.faults.flood_limit_next("chat.postMessage", math.ceil(seconds))

    def remove_bot(self, chat):
        channel = self.sim.workspace.channels[chat]
        channel.private = True  # or the bot would join again
        channel.members.discard(BOT_USER)

    def chat_without_bot(self):
        channel = self.sim.workspace.add_channel(self.sim.workspace.new_id("C"), "book-club")
        channel.members.remove(BOT_USER)
        return channel.id

    async def add_bot(self, chat, *, by):
        self._actor(by).invite_bot(chat)
        await self.settled()

    def has_bot(self, chat):
        return BOT_USER in self.sim.workspace.channels[chat].members

    def _actor(self, name):
        self._last_actor = self.people[name]
        return self._last_actor


async def ask(gateway, slack, question="Which region?", **fields):
    """Ask a question, and return its row and its card once that is delivered."""
    row = await gateway.question(question, **fields)
    await gateway.delivery(row, "delivered")
    return row, await slack.card(question)


async def quote_of(gateway, row):
    return (await gateway.decided(row))["outcome"]["quote"]


def _shown(message):
    seen = message.appearance
    return Shown(
        chat=message.channel,
        id=message.ts,
        thread=message.thread,
        text=seen.text,
        quoted="\n".join(seen.quotes),
        buttons=seen.buttons,
        pings=tuple(seen.pings),
        hidden_links=tuple(seen.hidden_links),
        silent=False,
    )
