"""One way to act in any simulated chat platform, so that one test can run on them all."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from tests.support.waiting import until

# ada and bob are owners. cleo and dan are listed. The stranger is not in the config.
# All five are in both groups, and have opened a DM with the bot.
PEOPLE = ("ada", "bob", "cleo", "dan", "stranger")


@dataclass(frozen=True)
class Shown:
    """A message of the bot's, as people saw it at one moment."""

    chat: str
    id: str
    thread: str | None
    text: str  # all that is visible, with no markup
    quoted: str  # the part of it that is drawn as a quote or as a block of code
    buttons: dict[str, str]  # data by label
    pings: tuple[str, ...]  # whom the platform would notify, such as "@here"
    hidden_links: tuple[str, ...]  # targets of links whose text is not their URL
    silent: bool

    def button(self, label):
        """The data of the one button whose label holds this text. "Deny" is the plain one."""
        matching = [shown for shown in self.buttons if label in shown]
        plain = [shown for shown in matching if not shown.endswith("with reason…")]
        (data,) = [self.buttons[shown] for shown in plain or matching]
        return data


class ChatDriver(ABC):
    """A simulator with one bot, a HITL group, a team group and the people above."""

    sim: object  # the platform's simulator
    platform: str
    bot: str  # its name in the config
    token: str
    hitl_chat: str
    team_chat: str
    users: dict[str, str]  # user id by person

    async def start(self):
        await self.sim.start()

    async def stop(self):
        await self.sim.stop()

    @abstractmethod
    def bot_config(self, gateway_url):
        """The bot's entry in `bots`, with `hitlChat` set."""

    @abstractmethod
    def dm(self, person):
        """The id of the chat between the bot and this person, as `Shown.chat` gives it."""

    @abstractmethod
    def messages(self, chat=None):
        """The bot's messages as they stand, oldest first. Not private notices or files."""

    @abstractmethod
    def replies_to(self, card):
        """The bot's own replies to this card, oldest first."""

    @abstractmethod
    def files(self, chat=None):
        """The text of each file that the bot has sent."""

    @abstractmethod
    def refuse_files(self, chat):
        """From now on the chat takes the bot's messages, but not its files."""

    @abstractmethod
    def notices(self, person):
        """The text of every alert, toast, ephemeral or direct answer this person was shown."""

    @abstractmethod
    async def press(self, card, label=None, *, by, data=None):
        """Press a button of `card`, which may be stale, or send forged `data` from it.

        Returns once the bot has acknowledged the press.
        """

    @abstractmethod
    async def reply(self, card, text, *, by):
        """Reply to the card. Returns at once, also while the gateway is down."""

    @abstractmethod
    async def command(self, name, *, by, chat=None):
        """Send a command such as "id", by default in a DM, and return the text of its answer."""

    @abstractmethod
    async def settled(self):
        """Wait until the bot has acknowledged every update so far."""

    @abstractmethod
    async def repeat_last_update(self):
        """Deliver the last update once more, as a platform may."""

    @abstractmethod
    def outage(self, on):
        """While on, the platform answers every call with a server error."""

    @abstractmethod
    def lose_next_post_response(self):
        """The next message is posted, but the bot is told of a server error."""

    @abstractmethod
    def flood_limit_next_post(self, seconds):
        """The next post is refused with a request to wait this long."""

    @abstractmethod
    def remove_bot(self, chat):
        """From now on the chat refuses the bot for good."""

    @abstractmethod
    def chat_without_bot(self):
        """The id of a new group that has all the people in it."""

    @abstractmethod
    async def add_bot(self, chat, *, by):
        """Returns once the bot has acknowledged it."""

    @abstractmethod
    def has_bot(self, chat): ...

    def pinged(self, card):
        """Whom the message notifies: each of the people by name, and anything else as it is."""
        names = {f"@{user}": person for person, user in self.users.items()}
        return [names.get(ping, ping) for ping in card.pings]

    def address(self, chat):
        return f"{self.bot}:{chat}"

    async def card(self, containing, chat=None):
        """Wait for a message that shows this text, and return the newest such."""

        def matching():
            return [shown for shown in self.messages(chat) if containing in shown.text]

        return (await until(matching, f"a {self.platform} card with {containing!r}"))[-1]

    def now(self, card):
        """The same message, as it stands now."""
        return next(shown for shown in self.messages(card.chat) if shown.id == card.id)

    async def shows(self, card, text):
        await until(lambda: text in self.now(card).text, f"the card to show {text!r}")
        return self.now(card)

    async def closed(self, card):
        await until(lambda: not self.now(card).buttons, "the card to lose its buttons")
        return self.now(card)

    async def told(self, person, containing):
        """Wait for a notice to this person that holds this text."""

        def matching():
            return [notice for notice in self.notices(person) if containing in notice]

        return (await until(matching, f"{person} to be told {containing!r}"))[-1]
