"""A bot whose role keeps what each turn was given, and people who talk with it."""

import json

from gateway.frontends.turns.sql import Sessions
from tests.support.telegram import show
from tests.support.turns import add_role
from tests.support.waiting import until

# The turns of one test run one after another, so counting files numbers them.
_KEEPING = """n=$(( $(ls | grep -c '^stdin') + 1 ))
cp "$SAYSO_HISTORY_FILE" history$n; cp "$SAYSO_EVENT_FILE" event$n; cat > stdin$n
case "$(tail -n 1 stdin$n)" in
  %s
  *) echo "Answer $n." ;;
esac
"""


def add_chief(gateway, cases="", **settings):
    """It says "Answer 1." and so on, unless a shell case matches the message's last line."""
    return add_role(gateway, "chief", _KEEPING % cases, **settings)


class Talk:
    def __init__(self, gateway, chat):
        self.gateway = gateway
        self.chat = chat

    def dm(self, text, by="ada"):
        chat, person = self.chat, self.chat.people[by]
        where = person.dm(chat.account) if chat.platform == "telegram" else chat.dm(by)
        return person.say(where, text)

    def repeater(self, of="ada"):
        """Delivers this person's latest update once more, when it is called."""
        chat = self.chat
        is_slack = chat.platform == "slack"
        update = chat.people[of].last_delivery if is_slack else chat.account.updates.last

        async def repeat():
            (chat.sim.dispatcher if is_slack else chat.account.updates).repeat(update)
            await chat.settled()

        return repeat

    def posted(self, where=None):
        """All of the bot's messages. Telegram's driver takes its replies for notices."""
        if self.chat.platform == "slack":
            return self.chat.messages(where)
        sent = self.chat.sim.sent_by(self.chat.account)
        return [show(it) for it in sent if not it.document and where in (None, str(it.chat.id))]

    async def says(self, text, where=None):
        def matching():
            return [shown for shown in self.posted(where) if text in shown.text]

        return (await until(matching, f"the bot to say {text!r}"))[-1]

    async def card(self, title, **fields):
        row = await self.gateway.approval(title, **fields)
        await self.gateway.delivery(row, "delivered")
        return row, await self.chat.card(title)

    def stdin(self, n):
        return (self.gateway.folder / f"stdin{n}").read_text()

    def history(self, n):
        messages = json.loads((self.gateway.folder / f"history{n}").read_text())
        return [message["content"] for message in messages]

    def event(self, n):
        return json.loads((self.gateway.folder / f"event{n}").read_text())

    async def turns(self):
        """How many have been stored, once every update has been taken."""
        await self.chat.settled()
        sessions = await self.gateway.ctx.read(lambda tables: Sessions(tables.db).newest(100))
        return sum(session.turns for session in sessions)
