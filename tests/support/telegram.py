"""The chat driver for the Telegram simulator."""

from adapters.simulators.telegram.simulator import TelegramSimulator
from tests.support.chat import PEOPLE, ChatDriver, Shown
from tests.support.waiting import until


class TelegramDriver(ChatDriver):
    """For what only Telegram has, use `sim`, the bot's `account`, `people` and `groups`."""

    platform = "telegram"
    bot = "tg"

    def __init__(self, mode="polling"):
        self.mode = mode
        self.sim = TelegramSimulator()
        self.account = self.sim.add_bot("sayso_bot")
        self.token = self.account.token
        self.people = {name: self.sim.add_person(name) for name in PEOPLE}
        self.users = {name: str(person.user.id) for name, person in self.people.items()}
        self.groups = {}
        self.hitl_chat = str(self.add_group("Approvals").id)
        self.team_chat = str(self.add_group("Team").id)
        for person in self.people.values():
            person.dm(self.account)

    def add_group(self, title, **kind):
        """A group with the bot and everyone in it."""
        group = self.sim.add_group(title, [self.account, *self.people.values()], **kind)
        self.groups[str(group.id)] = group
        return group

    def bot_config(self, gateway_url):
        return {
            "name": self.bot,
            "platform": self.platform,
            "token": self.token,
            "hitlChat": self.hitl_chat,
            "mode": self.mode,
            "apiUrl": self.sim.url,
        }

    def dm(self, person):
        return self.users[person]

    def messages(self, chat=None):
        sent = self._sent(chat)
        return [show(message) for message in sent if not (message.document or _told(message))]

    def replies_to(self, card):
        original = self.original(card)
        return [show(each) for each in self._sent(card.chat) if each.reply_to is original]

    def files(self, chat=None):
        return [each.document.content.decode() for each in self._sent(chat) if each.document]

    def refuse_files(self, chat):
        self.groups[chat].takes_files = False

    def notices(self, person):
        user = self.people[person].user
        presses = self.account.queries.values()
        answers = [query.answer for query in presses if query.user == user and query.answer]
        return answers + [each.text.plain for each in self._sent() if _told(each) == user.id]

    def original(self, card):
        """The simulator's own message behind a `Shown`."""
        return next(message for message in self._sent(card.chat) if str(message.id) == card.id)

    async def press(self, card, label=None, *, by, data=None):
        data = card.button(label) if data is None else data
        query = self.people[by].press(self.original(card), data)
        await until(lambda: query.update.acknowledged, "the bot to acknowledge the press")

    async def reply(self, card, text, *, by):
        self.people[by].reply(self.original(card), text)

    async def command(self, name, *, by, chat=None):
        person = self.people[by]
        if chat in (None, self.dm(by)):
            asked = person.say(person.dm(self.account), f"/{name}")
        else:
            asked = person.say(self.groups[chat], f"/{name}@{self.account.user.username}")
        return (await self.answer_to(asked)).text.plain

    async def answer_to(self, asked):
        """Wait for the bot's reply to a person's message."""

        def answers():
            return [message for message in asked.chat.messages if message.reply_to is asked]

        return (await until(answers, f"an answer to {asked.text.plain!r}"))[0]

    async def settled(self):
        await until(lambda: not self.account.updates.pending, "the bot to take every update")

    async def repeat_last_update(self):
        self.account.updates.repeat(self.account.updates.last)

    def outage(self, on):
        self.sim.faults.outage = on

    def lose_next_post_response(self):
        self.sim.faults.lose_next_response("sendMessage")

    def flood_limit_next_post(self, seconds):
        self.sim.faults.flood_limit_next("sendMessage", seconds)

    def remove_bot(self, chat):
        target = self.groups.get(chat) or self.account.dms[int(chat)]
        self.people["ada"].set_status(self.account, target, "kicked")

    def chat_without_bot(self, **kind):
        group = self.sim.add_group("Book club", list(self.people.values()), **kind)
        self.groups[str(group.id)] = group
        return str(group.id)

    async def add_bot(self, chat, *, by):
        self.people[by].set_status(self.account, self.groups[chat], "member")
        await self.settled()

    def has_bot(self, chat):
        return self.groups[chat].has(self.account.user)

    def _sent(self, chat=None):
        sent = self.sim.sent_by(self.account)
        return [message for message in sent if chat in (None, str(message.chat.id))]


def _told(message):
    """Whom a message of the bot's is a notice to. A notice is a reply, or a protected DM."""
    if message.reply_to:
        return message.reply_to.author.id
    return message.chat.id if message.protected else None


def show(message):
    text = message.text
    links = [entity for entity in text.entities if entity.url]
    return Shown(
        chat=str(message.chat.id),
        id=str(message.id),
        thread=str(message.topic) if message.topic else None,
        text=text.plain,
        quoted="\n".join(text.covered_by("blockquote", "pre")),
        buttons={button.text: button.callback_data for button in message.buttons},
        pings=(*text.covered_by("mention"), *(f"@{it.user}" for it in text.entities if it.user)),
        hidden_links=tuple(
            link.url for link in links if link.url != text.plain[link.start : link.end]
        ),
        silent=message.silent,
    )


async def until_readyz(gateway, status, saying):
    async def says_so():
        response = await gateway.call("GET", "/readyz", by="ada")
        return response.status_code == status and saying in response.text

    await until(says_so, f"/readyz to say {saying!r}")
